"""Running the kernel: the choice of layout, chunks, threads and Ctrl-C."""

from functools import cached_property
from typing import Any

import numpy as np

from fastfuzzy.inference.columns import Array
from fastfuzzy.maps.edges import Edges
from fastfuzzy.maps.kernels import (
    N_GAUGES,
    N_PLANES,
    UNFINISHED,
    Controls,
    Dynamics,
    Stopping,
    iterate,
    plane_rows,
)
from fastfuzzy.maps.lanes import ALIGNMENT, LANE_BYTES
from fastfuzzy.maps.rules import Rule
from fastfuzzy.maps.squashing import squash_loop
from fastfuzzy.maps.wiring import Wiring, pack_panels, wire
from fastfuzzy.threads import count_threads, run_in_chunks, run_interruptibly

# Work is counted in multiplications. A squashing costs about ten.
_CHUNK_WORK = 1 << 24
_UNINTERRUPTED_WORK = 1 << 28
_USUAL_STEPS = 16
_DENSE = 0.4  # the share of edges above which a tile is faster with the whole matrix
_LARGE = 256  # rows of a tile
_CACHED_TILE_BYTES = 1 << 22
_MOST_TILE_BYTES = 1 << 25
_NO_CONCEPTS = np.empty(0, np.intp)
_NO_OUTCOMES = np.empty((2, 0), np.int64)
_NEVER = np.zeros(1, np.uint8)


class Runner:
    """One map in one precision."""

    def __init__(self, edges: Edges, rule: Rule, drivers: Array, dtype: Any) -> None:
        self.edges, self.dtype = edges, np.dtype(dtype)
        self.width: int = LANE_BYTES // self.dtype.itemsize
        self.wiring = wire(edges, dtype)
        self._loop = squash_loop(rule.squash, self.dtype)
        real = self.dtype.type
        self.dynamics = Dynamics(
            real(rule.memory), rule.is_rescaled, real(rule.share), real(rule.steepness), self._loop.address
        )
        self._free = Controls(drivers, np.full(len(drivers), np.nan, dtype), _NO_CONCEPTS, np.empty(0, dtype))
        self._closeness = 1e-6 if self.dtype == np.float64 else 1e-5
        self._no_weights = np.empty((0, 0), dtype)
        n_concepts, n_edges = edges.n_concepts, len(edges.weights)
        self._density = n_edges / n_concepts**2 if n_concepts >= 32 else 0
        self._step_work = n_edges + 10 * n_concepts

    def controls(self, clamps: dict[int, float], pushes: dict[int, float]) -> Controls:
        """The drivers that are held, with `clamps` and `pushes` by position."""
        if not clamps and not pushes:
            return self._free
        held = {at: np.nan for at in self._free.held.tolist() if at not in pushes} | clamps
        return Controls(
            np.array(list(held), np.intp),
            np.array(list(held.values()), self.dtype),
            np.array(list(pushes), np.intp),
            np.array(list(pushes.values()), self.dtype),
        )

    def step(
        self, states: Array, weights: Array | None, controls: Controls, steps: int, threads: Any
    ) -> Array:
        out = np.empty(states.shape, self.dtype)
        stopping = Stopping(steps, -1.0, 0.0, _NO_CONCEPTS)
        self._run(states, weights, controls, stopping, threads, out, _NO_OUTCOMES)
        return out

    def record(
        self, states: Array, weights: Array | None, controls: Controls, steps: int, threads: Any
    ) -> Array:
        """The states after each number of steps from 0, on a new first axis."""
        out = np.empty((steps + 1, *states.shape), self.dtype)
        stopping = Stopping(steps, -1.0, 0.0, _NO_CONCEPTS)
        self._run(states, weights, controls, stopping, threads, out, _NO_OUTCOMES)
        return out

    def settle(
        self,
        states: Array,
        weights: Array | None,
        controls: Controls,
        max_steps: int,
        tol: float,
        watched: Array,
        threads: Any,
    ) -> tuple[Array, Array]:
        """The last states, and their steps and periods as two rows."""
        out, outcomes = np.empty(states.shape, self.dtype), np.empty((2, len(states)), np.int64)
        stopping = Stopping(max_steps, tol, self._closeness, watched)
        if self._run(states, weights, controls, stopping, threads, out, outcomes):
            slow = np.flatnonzero(outcomes[1] == UNFINISHED)
            own = None if weights is None else weights[slow]
            out[slow], outcomes[:, slow] = self.settle(
                states[slow], own, controls, max_steps, tol, watched, threads
            )
        return out, outcomes

    def wiring_for(self, width: int, has_own_weights: bool) -> Wiring:
        is_packed = not has_own_weights and self._density > (_DENSE if width > 1 else 0.1)
        return self._packed if is_packed else self.wiring

    @cached_property
    def _packed(self) -> Wiring:
        return self.wiring._replace(panels=pack_panels(self.edges, self.dtype))

    def _tile_width(self, n_states: int, n_rows: int, is_dense: bool) -> int:
        """Each width costs a compilation, so only large maps, where spare lanes matter, have a middle one."""
        line = self.width * ALIGNMENT // LANE_BYTES
        if is_dense and n_states > 1 and n_rows >= _LARGE:  # The product skips spare lanes.
            return line if n_states <= line else self.width
        if n_rows < _LARGE:
            return self.width if 5 * n_states > self.width else 1
        if 3 * n_states > 2 * self.width and n_rows * LANE_BYTES <= _CACHED_TILE_BYTES:
            return self.width
        fits_a_line = n_states > 2 and n_rows * ALIGNMENT <= _MOST_TILE_BYTES
        return line if fits_a_line else 1

    def _run(
        self,
        states: Array,
        weights: Array | None,
        controls: Controls,
        stopping: Stopping,
        threads: Any,
        out: Array,
        outcomes: Array,
    ) -> int:
        """Fill `out` and `outcomes`, and return the number of unfinished states."""
        n_states, n_concepts = states.shape
        n_own = 0 if weights is None else weights.shape[1]
        width = self._tile_width(n_states, n_concepts + n_own, weights is None and self._density > _DENSE)
        wiring, task = self.wiring_for(width, weights is not None), (self.dynamics, controls, stopping)
        n_rows = N_PLANES * plane_rows(n_concepts, width) + N_GAUGES + n_own
        shape: Any = n_rows + ALIGNMENT if width == 1 else (n_rows + 1, width, 1)[: 2 + (width < self.width)]

        def call(states: Array, weights: Array | None, interrupt: Array, out: Array, outcomes: Array) -> int:
            own = self._no_weights if weights is None else self._plain(weights)
            scratch = np.empty(shape, self.dtype)
            return int(iterate(wiring, *task, self._plain(states), own, scratch, interrupt, out, outcomes))

        steps = stopping.max_steps if stopping.tol < 0 else min(stopping.max_steps, _USUAL_STEPS)
        chunk = width * max(1, _CHUNK_WORK // (self._step_work * (steps + 1) * width))
        is_long = min(chunk, n_states) * self._step_work * stopping.max_steps > _UNINTERRUPTED_WORK
        if n_states <= chunk and not is_long:
            return call(states, weights, _NEVER, out.reshape(-1, n_concepts), outcomes)
        interrupt, n_unfinished = np.zeros(1, np.uint8), []

        def work(start: int, stop: int) -> None:
            if interrupt[0]:
                raise KeyboardInterrupt
            target = out[..., start:stop, :]
            part = target if out.ndim == 2 else np.empty(target.shape, self.dtype)
            found = np.empty(outcomes[:, start:stop].shape, np.int64)
            own = None if weights is None else weights[start:stop]
            n_unfinished.append(call(states[start:stop], own, interrupt, part.reshape(-1, n_concepts), found))
            outcomes[:, start:stop] = found
            if part is not target:
                target[...] = part

        if is_long:
            count = count_threads(threads)  # The default depends on the thread that asks.
            run_interruptibly(lambda: run_in_chunks(work, n_states, chunk, count), interrupt)
        else:
            run_in_chunks(work, n_states, chunk, threads)
        return sum(n_unfinished)

    def _plain(self, array: Array) -> Array:
        """`array` in the one layout that the kernel is compiled for."""
        if array.flags.carray and array.dtype == self.dtype:
            return array
        return np.array(array, self.dtype, order="C")
