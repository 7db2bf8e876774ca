"""How hot loops are compiled. Every use of numba's cache goes through here."""

import contextlib
import logging
import os
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from llvmlite import ir
from numba import njit, types
from numba.core import caching, cgutils
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
# A kernel's scalars. Their widths matter to numba, and mypy cannot follow them.
Cost: TypeAlias = Any
Index: TypeAlias = Any

# Vectorising a sum needs reassociation. Full fastmath would also assume away infinite costs.
_VECTORISABLE = {"reassoc", "contract", "nsz", "arcp"}
_BARE: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_CHECKSUM_MARK = b"crc32:"


def compiled(function: F, **options: Any) -> F:
    """numba notices only changes to a function's own file, not to the kernels that it calls.

    It names cache files after the function, so a digest in the name retires them on any upgrade.
    """
    function.__qualname__ += f"_{_DIGEST:08x}"
    try:
        return njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # numba could write to none of its folders
        _CacheFile.warn(
            os.environ.get("NUMBA_CACHE_DIR", str(Path(__file__).parent)), "cannot be written"
        )
        return njit(nogil=True, **options)(function)


def vectorised(function: F) -> F:
    """Arithmetic whose sums may be taken in any order."""
    return compiled(function, error_model="numpy", fastmath=_VECTORISABLE)


def kernel(function: F) -> F:
    """A loop over arrays that the caller owns. It cannot allocate, so it counts no references."""
    return compiled(function, **_BARE)


def routine(function: F) -> F:
    """A piece of a kernel. Python never calls it, which spares compiling a wrapper."""
    return njit(**_BARE, **_UNWRAPPED)(function)


def inlined(function: F) -> F:
    """A piece of a kernel that is too hot for a call."""
    return njit(**_BARE, **_UNWRAPPED, forceinline=True)(function)


def spliced(function: F) -> F:
    """Copied into its callers before they are typed. Python may call it too."""
    return compiled(function, inline="always")


def _prefetch(typing_context: Any, array: Any, row: Any) -> Any:
    """Start loading array[row] into the cache. Lookups spend most of their time waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(signature.args[0])(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = cgutils.pointer_add(builder, view.data, offset, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep, data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, keep, data])

    return types.void(array, types.uint64), generate


prefetch: Any = intrinsic(_prefetch)


class _CacheFile(caching.IndexDataCacheFile):
    """A damaged entry is compiled again, and one that cannot be stored is used all the same.

    numba's own class fails on both, and runs whatever machine code it finds.
    """

    _has_warned = False

    @classmethod
    def warn(cls, folder: str, cause: str) -> None:
        if not cls._has_warned:
            cls._has_warned = True
            logging.getLogger(__name__).warning(
                "asrhmm: %s: %s; compiled code is not kept, so each start is slow."
                " Make room, or set NUMBA_CACHE_DIR to another folder",
                *(folder, cause),
            )

    def save(self, key: Any, data: Any) -> None:
        try:
            super().save(key, data)
        except OSError as error:
            self.warn(self._cache_path, error.strerror or str(error))
            with contextlib.suppress(OSError):  # it may now name an older entry's code
                Path(self._index_path).unlink()

    def _dump(self, obj: Any) -> bytes:
        """pickle ignores what follows it, so other programs can still read the file."""
        data = super()._dump(obj)
        return data + _CHECKSUM_MARK + zlib.crc32(data).to_bytes(4)

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except Exception:  # a damaged pickle can raise anything
            return {}

    def _load_data(self, name: str) -> Any:
        with contextlib.suppress(Exception):
            stored = Path(self._data_path(name)).read_bytes()
            data = stored[:-4].removesuffix(_CHECKSUM_MARK)
            is_ours = stored[:-4].endswith(_CHECKSUM_MARK)
            if not is_ours or zlib.crc32(data).to_bytes(4) == stored[-4:]:
                return pickle.loads(stored)
        return None


def _kernel_digest() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if b"asrhmm.compiled" in source))


_DIGEST = _kernel_digest()
# numba has no hook for this, and librosa's kernels share the cache with ours.
caching.IndexDataCacheFile = _CacheFile  # type: ignore[misc]
