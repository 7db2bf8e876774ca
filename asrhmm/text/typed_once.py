"""Quicker calls to kernels that take a whole model's arrays."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import typeof

F = TypeVar("F", bound=Callable[..., Any])


def typed_once(kernel: F) -> F:
    """`kernel`, for Python callers whose arguments are always contiguous and of the same types.

    numba otherwise finds the type of every array at every call, which for a short sentence takes
    longer than the work.
    """
    entry: Any = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = cast(Any, kernel).compile(tuple(map(typeof, arguments)))
        return entry(*arguments)

    return cast(F, call)
