"""Process-wide arrangements for the numerical libraries: threads, telemetry, numba's cache."""

import gc
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

# These libraries read their limits as they load. Jobs are our parallelism; theirs only competes.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def stay_offline() -> None:
    """Unless told before it loads, onnxruntime stores a device id and uploads usage events."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@contextmanager
def loading_for_good() -> Iterator[None]:
    """For a command's libraries, whose many objects live to the end.

    Searching them for garbage, while loading and again at exit, takes a fifth of a short run.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_numba_without_scipy() -> None:
    """For a command whose kernels use no linear algebra.

    numba imports scipy.linalg before it loads any kernel, only to learn whether `np.correlate` may
    use BLAS. That takes an eighth of a short run. A None in `sys.modules` makes the import fail.
    """
    blas = "scipy.linalg.cython_blas"
    if blas in sys.modules:
        return
    sys.modules[blas] = None  # type: ignore[assignment]
    try:
        with suppress(ImportError):  # another numba may keep the check elsewhere
            import_module("numba.np.arraymath")
    finally:
        del sys.modules[blas]


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111


def provide_numba_cache() -> None:
    """Give numba a folder when neither the package nor the user's cache can be written.

    Call it before importing numba, which would refuse to load our kernels at all.
    """
    if "NUMBA_CACHE_DIR" in os.environ or os.name != "posix":
        return
    home = user_cache()
    nearest = next(path for path in (home, *home.parents) if os.access(path, os.F_OK))
    if os.access(Path(__file__).parent, os.W_OK) or os.access(nearest, os.W_OK):
        return
    folder = Path(tempfile.gettempdir()) / f"asrhmm-numba-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    # The cache is code, so a folder that another user could have filled is not used.
    if folder.lstat().st_uid != os.getuid() or folder.lstat().st_mode & 0o077:
        folder = Path(tempfile.mkdtemp(prefix="asrhmm-numba-"))
    os.environ["NUMBA_CACHE_DIR"] = str(folder)


@cache
def announce_compilation() -> None:
    """Say on standard error, once, when numba starts on a kernel that is not in its cache."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, compilation: event.Event) -> None:
            module = compilation.data["dispatcher"].py_func.__module__ or ""
            if not self.given and module.startswith("asrhmm"):
                self.given = True
                print("asrhmm: compiling for this machine, on first use only...", file=sys.stderr)

        def on_end(self, compilation: event.Event) -> None:
            pass

    event.register("numba:compile", Notice())
