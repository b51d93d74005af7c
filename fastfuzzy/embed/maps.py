"""A map's step as a function in Numba.

It calls the kernel of `CognitiveMap.step` by address, so the results have the same bits and the user's loop
does not compile that kernel again. The handle points to the kernel's constant arguments.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload_method

from fastfuzzy.embed.handles import Handle, HandleType, is_vector, make_callable, on_stack
from fastfuzzy.errors import FuzzyError, whole
from fastfuzzy.inference.columns import Array
from fastfuzzy.jit import compiled
from fastfuzzy.maps.kernels import N_GAUGES, N_PLANES, Controls, Dynamics, Stopping, iterate, plane_rows
from fastfuzzy.maps.lanes import ALIGNMENT
from fastfuzzy.maps.model import MOST_STEPS
from fastfuzzy.maps.model import CognitiveMap as CognitiveMap
from fastfuzzy.maps.wiring import Wiring

_ON_STACK = 2048  # doubles: enough for a few hundred concepts


class _Task(NamedTuple):
    kernel: int
    n_concepts: int
    n_edges: int
    n_scratch: int
    wiring: Wiring
    dynamics: Dynamics
    controls: Controls
    stopping: Stopping
    interrupt: Array
    outcomes: Array


class StepFunction(Handle):
    """``f(state, out=None, weights=None)``, in ``@njit`` code or in Python. It computes in float64."""

    def __init__(
        self,
        model: CognitiveMap,
        steps: int,
        clamp: Mapping[Any, float] | None,
        push: Mapping[Any, float] | None,
    ) -> None:
        runner, rows, _, controls, shape = model._prepare(0.0, None, clamp, push, None)
        if len(shape) > 1:
            raise FuzzyError("to_numba takes one value for each clamp, not one for each state")
        self._arguments = model, steps, clamp and dict(clamp), push and dict(push)
        n_concepts, n_edges = rows.shape[1], len(runner.edges.weights)
        n_scratch = N_PLANES * plane_rows(n_concepts, 1) + N_GAUGES + ALIGNMENT
        stopping = Stopping(whole("steps", steps, 0, MOST_STEPS), -1.0, 0.0, np.empty(0, np.intp))
        constants = runner.wiring_for(1, False), runner.dynamics, controls, stopping
        unused = np.zeros(1, np.uint8), np.empty((2, 0), np.int64)
        task = _Task(0, n_concepts, n_edges, n_scratch, *constants, *unused)
        kind, kernel = numba.typeof(task), iterate
        signature = _kernel_arguments(kind)
        kernel.compile(signature)  # type: ignore[attr-defined]
        result = kernel.overloads[signature]  # type: ignore[attr-defined]
        self._task = task._replace(
            kernel=result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        )
        context = cpu_target.target_context
        self._memory = np.empty(context.get_abi_sizeof(context.get_value_type(kind)), np.uint8)
        self._address, self._numba_type_ = self._memory.ctypes.data, _StepType(kind)
        _write_task(self._address, self._task)

    def __call__(self, state: Any, out: Array | None = None, weights: Any = None) -> Array:
        model, steps, clamp, push = self._arguments
        own = None if weights is None else [weights]
        result: Array = model.step(np.array([state], np.float64), steps, clamp, push=push, weights=own)[0]
        if out is None:
            return result
        out[:] = result
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return StepFunction, self._arguments

    def __repr__(self) -> str:
        return f"to_numba({self._arguments[0]!r})"


class _StepType(HandleType):
    def __init__(self, task: Any) -> None:
        self.task = task
        super().__init__("MapStep")

    @property
    def key(self) -> Any:
        return self.task


make_callable(_StepType)


@overload_method(_StepType, "__call__")  # type: ignore[untyped-decorator]
def _step(step: Any, state: Any, out: Any = None, weights: Any = None) -> Any:
    has_out, has_weights = (not isinstance(kind, _ABSENT) for kind in (out, weights))
    if not is_vector(state) or (has_weights and not is_vector(weights)):
        raise TypingError(
            f"a state and its weights must be real arrays of one axis, got {state} and {weights}"
        )
    if has_out and not (is_vector(out) and isinstance(out.dtype, types.Float)):
        raise TypingError(f"out must be a float array of one axis, got {out}")

    def call(step: Any, state: Any, out: Any = None, weights: Any = None) -> Any:
        n_concepts, n_edges, n_scratch = _sizes(step)
        target = np.empty(n_concepts) if out is None else out
        if len(state) != n_concepts or len(target) != n_concepts:
            raise FuzzyError("a state must have one value for each concept")
        if weights is not None and len(weights) != n_edges:
            raise FuzzyError("weights must have one value for each edge")
        n_own = 0 if weights is None else n_edges
        size = n_concepts + 2 * n_own + n_scratch
        memory = np.empty(size) if size > _ON_STACK else numba.carray(on_stack(_ON_STACK), size)
        row = numba.carray(_data(memory), (1, n_concepts))
        own = numba.carray(_data(memory[n_concepts:]), (min(n_own, 1), n_own))
        for concept in range(n_concepts):
            row[0, concept] = state[concept]
        if weights is not None:
            for edge in range(n_edges):
                own[0, edge] = weights[edge]
        _iterate(step, row, own, memory[n_concepts + n_own :])
        for concept in range(n_concepts):
            target[concept] = memory[concept]
        return target

    return call


_ABSENT = (type(None), types.NoneType, types.Omitted)


def _kernel_arguments(task: Any) -> tuple[Any, ...]:
    matrix, vector = types.float64[:, ::1], types.float64[::1]
    return tuple(_in_order(list(task), matrix, matrix, vector))


def _in_order(task: list[Any], row: Any, own: Any, scratch: Any) -> list[Any]:
    """The arguments of `iterate`, which steps `row` in place."""
    *constants, interrupt, outcomes = task[4:]
    return [*constants, row, own, scratch, interrupt, row, outcomes]


def _read_task(context: Any, builder: Any, kind: _StepType, pointer: Any) -> list[Any]:
    task = builder.load(builder.bitcast(pointer, context.get_value_type(kind.task).as_pointer()))
    return list(cgutils.unpack_tuple(builder, task))


@intrinsic  # type: ignore[untyped-decorator]
def _store(typing: Any, address: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], values[1].type.as_pointer()))
        return context.get_dummy_value()

    return types.none(types.intp, value), lower


@compiled(allocates=False)
def _write_task(address: int, task: _Task) -> None:
    """The copy owns none of its arrays. Only the kernel sees them, and it counts no references."""
    _store(address, task)


@intrinsic  # type: ignore[untyped-decorator]
def _data(typing: Any, array: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), lower


@intrinsic  # type: ignore[untyped-decorator]
def _sizes(typing: Any, step: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, _read_task(context, builder, step, values[0])[1:4])

    return types.UniTuple(types.intp, 3)(step), lower


@intrinsic  # type: ignore[untyped-decorator]
def _iterate(typing: Any, step: Any, row: Any, own: Any, scratch: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        task, kinds = _read_task(context, builder, step, values[0]), _kernel_arguments(step.task)
        convention = context.call_conv
        kernel = builder.inttoptr(task[0], convention.get_function_type(types.intp, kinds).as_pointer())
        status, _ = convention.call_function(builder, kernel, types.intp, kinds, _in_order(task, *values[1:]))
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(step, row, own, scratch), lower
