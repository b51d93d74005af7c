"""Calling a compiled function by its address. The caller is then compiled, and cached, without it."""

from typing import Any

from numba.core import cgutils


def address_of(function: Any, arguments: tuple[Any, ...]) -> int:
    """Compile `function` for these types of arguments. The code lives as long as `function` does."""
    function.compile(arguments)
    result = function.overloads[arguments]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def call_address(context: Any, builder: Any, address: Any, signature: Any, values: Any) -> Any:
    """In an intrinsic: call the function at `address`, and pass on what it raises."""
    convention, kinds = context.call_conv, (signature.return_type, signature.args)
    function = builder.inttoptr(address, convention.get_function_type(*kinds).as_pointer())
    status, result = convention.call_function(builder, function, *kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result
