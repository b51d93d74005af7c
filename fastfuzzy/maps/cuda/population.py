"""A population whose states stay on the GPU. A tick is one kernel for the actions and one for the maps."""

from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba import cuda

from fastfuzzy.errors import FuzzyError
from fastfuzzy.inference.columns import Array
from fastfuzzy.maps.cuda.device import (
    BLOCK,
    configured,
    download_rows,
    require_gpu,
    resident_blocks,
    upload,
    upload_columns,
)
from fastfuzzy.maps.cuda.running import larger_size
from fastfuzzy.maps.cuda.stepping import blaming_the_squash, inlined, make_step, tables
from fastfuzzy.maps.model import CognitiveMap
from fastfuzzy.maps.population.acting import goal_of, is_chosen, moved, read_action, strength_of
from fastfuzzy.maps.population.agenda import HOLDS, KIND, TARGET, Actions
from fastfuzzy.maps.population.network import Network
from fastfuzzy.maps.population.plan import Plan, Sums

_BLOCKS_PER_PROCESSOR = 12
_LEG_WORK = 1 << 37  # multiplications
_LONGEST_LEG = 64
_SEGMENT = 512  # agents of one group that a thread sums
_ADDERS = 8


class Resident:
    """The engine for a GPU."""

    def __init__(self, plan: Plan, states: Array) -> None:
        if plan.proposers:
            raise FuzzyError('a Decision or a Custom influence cannot run with device="cuda"')
        require_gpu()
        real: Any = states.dtype.type
        model, (n_agents, n_concepts) = plan.model, states.shape
        weights, is_by_group, groups = plan.traits
        self._plan, self._edges = plan, tuple(map(upload, tables(model, real)))
        self._states, self._weights = upload_columns(states, real), upload_columns(weights, real)
        self._columns = upload(groups if is_by_group else groups[:0])
        self._actions = Actions(*map(upload, plan.actions))
        self._network = Network(*map(upload, plan.network))
        self._board = cuda.device_array((len(plan.sources), n_agents), real)
        self._flags: dict[bytes, Any] = {}

        holding = tuple((at, int(code[TARGET])) for at, code in enumerate(plan.actions.codes) if code[HOLDS])
        layout = (tuple(plan.sources.tolist()), tuple(plan.pace.watched.tolist()), holding)
        n_blocks = min(-(-n_agents // BLOCK), resident_blocks(_BLOCKS_PER_PROCESSOR))
        self._think = configured(make_kernel(model, real, len(weights) > 0, *layout), n_blocks * BLOCK)
        self._act = configured(take_actions, n_agents)
        self._tally = _Tally(groups, plan.n_groups, n_concepts)
        work = n_agents * (len(model.edges) + 10 * n_concepts) * (plan.pace.steps + 1)
        self.leg = min(_LEG_WORK // work + 1, _LONGEST_LEG)
        self._partial = cuda.device_array((self.leg, n_concepts, n_blocks))
        self._totals = cuda.device_array((self.leg, n_concepts))
        with blaming_the_squash(model):
            (self.opening,) = self._sums([self._step(0, self._due(()), 0)])

    def advance(self, states: Array, tick: int, keys: list[np.uint64], threads: int | None) -> list[Sums]:
        by_group = []
        for slot, key in enumerate(keys):
            is_due = self._due(due := self._plan.due(tick + 1 + slot))
            if len(due):
                self._act(self._actions, self._network, self._board, is_due, key, self._states)
            by_group.append(self._step(self._plan.pace.steps, is_due, slot))
        return self._sums(by_group)

    def fetch(self, states: Array) -> Array:
        fetched = np.empty_like(states)
        download_rows(self._states, fetched)
        return fetched

    def _due(self, due: Any) -> Any:
        flags = np.isin(np.arange(len(self._plan.ticks)), due).astype(np.uint8)
        if (name := flags.tobytes()) not in self._flags:
            self._flags[name] = upload(flags)
        return self._flags[name]

    def _step(self, steps: int, is_due: Any, slot: int) -> Array:
        pace = (steps, self._states.dtype.type(self._plan.pace.tol))
        traits = (self._edges, self._weights, self._columns, self._actions, is_due)
        self._think(*traits, *pace, self._states, self._board, self._partial, slot)
        return self._tally(self._states)

    def _sums(self, by_group: list[Array]) -> list[Sums]:
        configured(add_blocks, len(by_group) * self._totals.shape[1])(
            self._partial, len(by_group), self._totals
        )
        return list(map(Sums, self._totals.copy_to_host()[: len(by_group)], by_group))


class _Tally:
    """Sums each group in segments of a fixed order. Atomic additions would give other bits in each run."""

    def __init__(self, groups: Array, n_groups: int, n_concepts: int) -> None:
        self._shape = (n_groups, 2, n_concepts)
        if n_groups:
            starts = np.concatenate([[0], np.cumsum(np.bincount(groups))])
            cuts = np.union1d(starts, np.arange(0, len(groups), _SEGMENT))
            self._firsts = np.searchsorted(cuts, starts[:-1])
            self._segments = upload(np.argsort(groups, kind="stable").astype(np.uint32)), upload(cuts)
            self._sums = cuda.device_array((len(cuts) - 1, 2, n_concepts))

    def __call__(self, states: Any) -> Array:
        if not self._shape[0]:
            return np.empty(self._shape)
        configured(add_segments, self._sums.size // 2)(states, *self._segments, self._sums)
        return np.add.reduceat(self._sums.copy_to_host(), self._firsts)


@cuda.jit  # type: ignore[untyped-decorator]
def take_actions(actions: Any, network: Any, board: Any, is_due: Any, key: Any, states: Any) -> None:
    agent = np.uint64(cuda.grid(1))
    if agent < states.shape[1]:
        for number in range(len(is_due)):
            if is_due[number]:
                action, values = read_action(actions, number), states[actions.codes[number, TARGET]]
                kind = actions.codes[number, KIND]
                goal = goal_of(kind, action, actions, network, board, 0, key, agent)
                values[agent] = moved(kind, values[agent], goal, strength_of(kind, action, actions, agent))


@cuda.jit  # type: ignore[untyped-decorator]
def add_blocks(partial: Any, n_slots: int, totals: Any) -> None:
    slot, concept = divmod(cuda.grid(1), partial.shape[1])
    if slot < n_slots:
        total = 0.0
        for block in range(partial.shape[2]):
            total += partial[slot, concept, block]
        totals[slot, concept] = total


@cuda.jit  # type: ignore[untyped-decorator]
def add_segments(states: Any, order: Any, cuts: Any, sums: Any) -> None:
    segment, concept = divmod(cuda.grid(1), states.shape[0])
    if segment < sums.shape[0]:
        total = squares = 0.0
        for place in range(cuts[segment], cuts[segment + 1]):
            value = np.float64(states[concept, order[place]])
            total += value
            squares += value * value
        sums[segment, 0, concept], sums[segment, 1, concept] = total, squares


@inlined
def _add_across_block(value: float, shared: Any) -> float:
    """The sum of every thread's `value`, in the first thread."""
    thread, total = cuda.threadIdx.x, 0.0
    shared[thread] = value
    cuda.syncthreads()
    if thread < _ADDERS:
        for index in range(BLOCK // _ADDERS):
            total += shared[thread + index * _ADDERS]
        shared[BLOCK + thread] = total
    cuda.syncthreads()
    if thread == 0:
        for index in range(1, _ADDERS):
            total += shared[BLOCK + index]
    return total


@lru_cache(maxsize=32)
def make_kernel(
    model: CognitiveMap,
    real: type,
    has_own: bool,
    sources: tuple[int, ...],
    watched: tuple[int, ...],
    holding: tuple[tuple[int, int], ...],
) -> Any:
    """The kernel that steps the agents. `holding` pairs each action that clamps with its concept."""
    step_once, n_concepts = make_step(model, real, has_own), len(model.concepts)
    kind, n_shared = numba.from_dtype(np.dtype(real)), BLOCK + _ADDERS
    is_driver = np.isin(np.arange(n_concepts), model._held_drivers()).astype(np.uint8)
    is_watched = np.isin(np.arange(n_concepts), watched).astype(np.uint8)
    rows = np.array([sources.index(at) if at in sources else -1 for at in range(n_concepts)])
    # Adding -0.0 changes nothing, so the compiler drops it. A constant array cannot be empty.
    pushes: Array = np.full(n_concepts, -0.0, real)
    holders = np.array([*holding, (0, 0)])
    n_holders, is_settling = len(holding), len(watched) > 0

    @cuda.jit  # type: ignore[untyped-decorator]
    def think(
        edges: Any,
        weights: Any,
        columns: Any,
        actions: Any,
        is_due: Any,
        steps: int,
        tol: float,
        states: Any,
        board: Any,
        partial: Any,
        slot: int,
    ) -> None:
        old, new = cuda.local.array(n_concepts, kind), cuda.local.array(n_concepts, kind)
        origin, sums = cuda.local.array(n_concepts, kind), cuda.local.array(n_concepts, kind)
        is_held = cuda.local.array(n_concepts, numba.uint8)
        for concept in range(n_concepts):
            sums[concept] = 0
        for index in range(cuda.grid(1), states.shape[1], cuda.gridsize(1)):
            agent = np.uint64(index)
            for concept in range(n_concepts):
                old[concept] = origin[concept] = states[concept, agent]
                is_held[concept] = is_driver[concept]
            for holder in range(n_holders):
                if is_due[holders[holder, 0]] and is_chosen(actions, holders[holder, 0], agent):
                    is_held[holders[holder, 1]] = 1
            own = weights[:, np.uint64(columns[agent]) if len(columns) else agent] if has_own else pushes
            for _ in range(steps):
                step_once(edges, own, pushes, is_held, origin, old, new)
                move = real(0)
                for concept in range(n_concepts):
                    if is_watched[concept]:
                        move = larger_size(move, new[concept] - old[concept])
                    old[concept] = new[concept]
                if is_settling and not move > tol:
                    break
            for concept in range(n_concepts):
                states[concept, agent] = old[concept]
                sums[concept] += old[concept]
                if rows[concept] >= 0:
                    board[rows[concept], agent] = old[concept]
        shared = cuda.shared.array(n_shared, numba.float64)
        for concept in range(n_concepts):
            new[concept] = sums[concept]
        for concept in range(n_concepts):
            total = _add_across_block(np.float64(new[concept]), shared)
            if cuda.threadIdx.x == 0:
                partial[slot, concept, cuda.blockIdx.x] = total

    return think
