"""How the recogniser's hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Vectorising a sum needs reassociation. Full fastmath would also assume away infinite costs.
_VECTORISABLE = {"reassoc", "contract", "nsz", "arcp"}
_INNER: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """A loop over arrays that the caller owns. It cannot allocate, so it counts no references."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function)


def routine(function: F) -> F:
    """A piece of a kernel. Python never calls it, which spares compiling a wrapper."""
    return numba.njit(**_INNER)(function)


def inlined(function: F) -> F:
    """A piece of a kernel that is too hot for a call."""
    return numba.njit(**_INNER, forceinline=True)(function)


def vectorised(function: F) -> F:
    """Arithmetic that may allocate, and whose sums may be taken in any order."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_VECTORISABLE)(function)
