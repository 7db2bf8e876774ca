"""How hot loops are compiled. Every use of numba's cache goes through here."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])
# A kernel's scalars. Their widths matter to numba, and mypy cannot follow them.
Cost: TypeAlias = Any
Index: TypeAlias = Any

# Vectorising a sum needs reassociation. Full fastmath would also assume away infinite costs.
_VECTORISABLE = {"reassoc", "contract", "nsz", "arcp"}
_BARE: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: F, **options: Any) -> F:
    """numba notices only changes to a function's own file, not to the kernels that it calls.

    It names cache files after the function, so a digest in the name retires them on any upgrade.
    """
    function.__qualname__ += f"_{_DIGEST:08x}"
    return njit(cache=True, nogil=True, **options)(function)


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


def _kernel_digest() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if b"asrhmm.compiled" in source))


_DIGEST = _kernel_digest()
