"""Python objects that compiled code holds as one pointer, and calls.

The pointer is a value and no part of the type. So a loop that takes such an object as an argument is compiled
once for all models, and can be cached; and a pickle holds the model, never an address.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.extending import NativeValue, intrinsic, lower_builtin, models, unbox
from numba.extending import register_model as register

# Numba never frees machine code, so what that code points to must never be freed either.
_FROZEN: dict[int, "Handle"] = {}


class Handle:
    """Owns the memory at `_address`."""

    _address: int
    _numba_type_: "HandleType"


class HandleType(types.Type):  # type: ignore[misc]
    """A subclass is passed to `make_callable`, and overloads the method ``__call__``."""


def make_callable(kind: type[HandleType]) -> None:
    register(kind)(models.OpaqueModel)
    lower_builtin(kind, kind, types.VarArg(types.Any))(_call)


def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Numba finds the types of a call through ``__call__``, but not its code."""
    method = context.typing_context.resolve_getattr(signature.args[0], "__call__")
    earlier = set(builder.function.blocks)
    result = context.get_function(method, signature)(builder, values)
    # Numba drops the counting of references to array views only if it knows each way out that raises. It marks
    # a `raise`, but not a callee's error that is passed on, and the counts would take a third of a map's step.
    mark = builder.module.add_metadata([cgutils.true_bit])
    for block in set(builder.function.blocks) - earlier:
        for instruction in block.instructions:
            if instruction.opname == "store" and instruction.operands[1] is builder.function.args[1]:
                instruction.set_metadata("numba_exception_output", mark)
    return result


@unbox(HandleType)  # type: ignore[untyped-decorator]
def _unbox(kind: HandleType, handle: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(handle, "_address")
    pointer = c.pyapi.long_as_voidptr(number)
    c.pyapi.decref(number)
    return NativeValue(pointer)


@lower_constant(HandleType)  # type: ignore[untyped-decorator]
def _freeze(context: Any, builder: Any, kind: HandleType, handle: Handle) -> Any:
    _FROZEN[handle._address] = handle
    return context.add_dynamic_addr(builder, handle._address, info=str(kind))


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def on_stack(typing: Any, count: Any) -> Any:
    """A pointer to `count` doubles, which last until the calling function returns."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def lower(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(types.float64), cgutils.intp_t(count.literal_value))

    return types.CPointer(types.float64)(count), lower


def is_real(kind: Any) -> bool:
    return isinstance(kind, types.Float | types.Integer | types.Boolean)


def is_vector(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and is_real(kind.dtype)
