"""Quicker calls to kernels that take a whole model's arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from numba import typeof, types
from numba.experimental import structref
from numba.extending import intrinsic

from asrhmm.compiled import compiled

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


def bind_tables(kernel: Any, tables: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`kernel` with its first argument bound to an object whose `contents` are `tables`.

    One object passes into compiled code faster than many arrays. The other arguments must always
    be of the types of `examples`.
    """
    bundle = _bundle(tables)
    return partial(kernel.compile(tuple(map(typeof, (bundle, *examples)))), bundle)


@structref.register
class _BundleType(types.StructRef):
    """numba's type for `_Bundle`."""


class _Bundle(structref.StructRefProxy):
    """A tuple that stays in compiled code's form between calls."""


structref.define_proxy(_Bundle, _BundleType, ["contents", "owner"])


def _borrow(typing_context: Any, arrays: Any) -> Any:
    """The same nested tuple, with arrays that do not own their memory.

    Kernels then count no references to them, which takes an atomic operation for each at each call.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def disown(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                place = context.data_model_manager[kind].get_field_position("meminfo")
                return builder.insert_value(value, value.type.elements[place](None), place)
            members: Any = kind if isinstance(kind, types.BaseTuple) else ()
            for place, member in enumerate(members):
                part = disown(member, builder.extract_value(value, place))
                value = builder.insert_value(value, part, place)
            return value

        return disown(arrays, arguments[0])

    return arrays(arrays), generate


_borrowed: Any = intrinsic(_borrow)


@compiled
def _bundle(contents: tuple[Any, ...]) -> _Bundle:
    """Called from Python, the constructor would be compiled anew in every process."""
    return _Bundle(_borrowed(contents), contents)
