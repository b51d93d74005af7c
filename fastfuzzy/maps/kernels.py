"""The iteration. States go through it a tile at a time: one to a lane, with a row for each concept.

A scratch array with one axis makes tiles of a single state. Sums are taken in the same order whatever the
width, and whether or not the matrix is packed, so a state's result does not depend on its company.
"""

from typing import Any, NamedTuple

import numpy as np

from fastfuzzy.inference.columns import Array
from fastfuzzy.jit import compiled
from fastfuzzy.maps.lanes import (
    ALIGNMENT,
    LANE_BYTES,
    apply_in_place,
    larger_size,
    load_rows,
    prefetch_ahead,
    prefetch_part,
    rows_from,
    rows_on_stack,
    store_lane,
    store_rows,
    tile_in,
    widen,
    width_of,
)
from fastfuzzy.maps.update import blend, net_input, rescale

N_PLANES = 5  # of a row for each concept; after them come the gauges, then the states' own weights
N_GAUGES = 4
UNFINISHED = -1

_ROWS_SQUASHED = 256 // LANE_BYTES  # at a time, which is enough to fill the vector units
_CAUSES_IN_CACHE = 64
_CONCEPTS_IN_CACHE = 800  # Past this, a full tile too is faster one panel at a time.
_ZERO, _MOVE, _GAP, _PEAK = range(N_GAUGES)


class Dynamics(NamedTuple):
    """The rule. Its numbers have the states' precision, and `squash` is the address of a `SquashLoop`."""

    memory: Any
    is_rescaled: bool
    nonlinearity: Any
    steepness: Any
    squash: int


class Controls(NamedTuple):
    """Concepts that are `held` at `levels` (NaN: where they start), and `pushed` by `pushes`."""

    held: Array
    levels: Array
    pushed: Array
    pushes: Array


class Stopping(NamedTuple):
    """A negative `tol` takes exactly `max_steps`. `closeness` is how nearly a cycle must close."""

    max_steps: int
    tol: float
    closeness: float
    watched: Array


@compiled(inline=True)
def plane_rows(n_concepts: int, width: int) -> int:
    """The packed products write whole groups of concepts."""
    return (n_concepts + 63) & -64 if width == 1 else (n_concepts + 3) & -4


@compiled(inline=True)
def _sum_edges(
    wiring: Any, weights: Any, slots: Any, memory: Any, signals: Any, totals: Any, coming: Any, n_lines: int
) -> None:
    effects, starts, causes = wiring.effects, wiring.starts, wiring.causes
    for group in range(len(effects)):
        effect, first, last = effects[group], np.uint64(starts[group]), np.uint64(starts[group + 1])
        if coming is not None:
            prefetch_part(coming, group, n_lines)
        # Left to the processor, the edges of a large map arrive late among the scattered reads.
        if slots is None and width_of(totals) == 1:
            prefetch_ahead(wiring.weights, first)
            prefetch_ahead(wiring.weights, np.intp(first) + 8)
            prefetch_ahead(causes, first)
        totals[effect] = net_input(memory * signals[effect], signals, causes, weights, slots, first, last)


@compiled(inline=True)
def _sum_four_lanes(panel: Any, n_concepts: int, signals: Any, totals: Any, n_rows: int, lane: int) -> None:
    """Add one panel's product to four lanes. Here a vector runs across effects, so none of it is spare."""
    sums = rows_on_stack(panel, 4)
    for k in range(4):
        sums[k] = 0
        for row in range(n_rows):
            sums[k, row] = totals[row, lane + k]
    a, b, c, d = sums[0], sums[1], sums[2], sums[3]
    for cause in range(n_concepts):
        weights = panel[cause]
        a += weights * signals[cause, lane]
        b += weights * signals[cause, lane + 1]
        c += weights * signals[cause, lane + 2]
        d += weights * signals[cause, lane + 3]
    sums[0], sums[1], sums[2], sums[3] = a, b, c, d
    for row in range(n_rows):
        for k in range(4):
            totals[row, lane + k] = sums[k, row]


@compiled(inline=True)
def _sum_panels(panels: Any, n_concepts: int, memory: Any, signals: Any, totals: Any, count: int) -> None:
    side = width_of(widen(panels))
    for concept in range(n_concepts):
        totals[concept] = memory * signals[concept]
    for concept in range(n_concepts, plane_rows(n_concepts, width_of(totals))):
        totals[concept] = 0
    if width_of(totals) == 1:
        for panel in range((n_concepts + side - 1) // side):
            total = widen(totals)[panel]
            for cause in range(n_concepts):
                total += widen(panels)[panel * n_concepts + cause] * signals[cause, 0]
            widen(totals)[panel] = total
        return
    if width_of(totals) < side or 8 * count <= 7 * side or n_concepts > _CONCEPTS_IN_CACHE:
        for first in range(0, n_concepts, side):
            packed = rows_from(widen(panels), first // side * n_concepts)
            n_rows = min(side, n_concepts - first)
            for lane in range(0, count, 4):
                _sum_four_lanes(packed, n_concepts, signals, rows_from(totals, first), n_rows, lane)
        return
    for first in range(0, n_concepts, _CAUSES_IN_CACHE):
        for effect in range(0, n_concepts, 4):
            weights = rows_from(panels, effect // side * n_concepts * side + effect % side)
            a, b, c, d = totals[effect], totals[effect + 1], totals[effect + 2], totals[effect + 3]
            for cause in range(first, min(first + _CAUSES_IN_CACHE, n_concepts)):
                signal = signals[cause]
                a += weights[cause * side] * signal
                b += weights[cause * side + 1] * signal
                c += weights[cause * side + 2] * signal
                d += weights[cause * side + 3] * signal
            totals[effect], totals[effect + 1], totals[effect + 2], totals[effect + 3] = a, b, c, d


@compiled(inline=True)
def advance(
    wiring: Any,
    dynamics: Any,
    controls: Any,
    own: Any,
    has_own: bool,
    old: Any,
    new: Any,
    origin: Any,
    spare: Any,
    count: int = LANE_BYTES,
    coming: Any = None,
) -> None:
    """One step of the tile `old` into `new`, by the wiring's weights or by the tile of `own` ones.

    Only the first `count` lanes need come out right. The `coming` rows, such as the next tile's weights, are
    fetched little by little through the sums and the squashing, when memory would otherwise be idle.
    """
    n_lines = 0
    if coming is not None and len(coming):
        n_lines = -(-coming.nbytes // (2 * len(wiring.effects) * ALIGNMENT))
    n_concepts, signals = len(wiring.effects), old
    if dynamics.is_rescaled:
        signals = spare
        for concept in range(n_concepts):
            signals[concept] = rescale(old[concept], np.float32(1))
    if has_own:
        _sum_edges(wiring, own, wiring.slots, dynamics.memory, signals, new, coming, n_lines)
    elif len(wiring.panels):
        _sum_panels(
            tile_in(wiring.panels), n_concepts, dynamics.memory, signals, new, min(count, width_of(new))
        )
    else:
        _sum_edges(wiring, wiring.weights, None, dynamics.memory, signals, new, None, 0)
    for index in range(len(controls.pushed)):
        new[controls.pushed[index]] += controls.pushes[index]
    if coming is not None and n_lines:
        for first in range(0, n_concepts, _ROWS_SQUASHED):
            n_rows = min(_ROWS_SQUASHED, n_concepts - first)
            for concept in range(first, first + n_rows):
                prefetch_part(coming, n_concepts + concept, n_lines)
            apply_in_place(dynamics.squash, rows_from(new, first), n_rows * width_of(new), dynamics.steepness)
    else:
        apply_in_place(dynamics.squash, new, n_concepts * width_of(new), dynamics.steepness)
    if dynamics.nonlinearity != 1:
        for concept in range(n_concepts):
            new[concept] = blend(new[concept], origin[concept], dynamics.nonlinearity)
    for index in range(len(controls.held)):
        new[controls.held[index]] = old[controls.held[index]]


@compiled(inline=True)
def _copy(source: Any, target: Any, n_rows: int) -> None:
    for row in range(n_rows):
        target[row] = source[row]


@compiled(inline=True)
def _gauge(gauges: Any, watched: Any, n_concepts: int, old: Any, new: Any, anchor: Any) -> None:
    """How far each state has moved in this step, and how far it is from its anchor."""
    move = gap = gauges[_ZERO]
    for concept in range(n_concepts):
        move = larger_size(move, new[concept] - old[concept])
        gap = larger_size(gap, new[concept] - anchor[concept])
    if len(watched):
        move = gauges[_ZERO]
        for index in range(len(watched)):
            move = larger_size(move, new[watched[index]] - old[watched[index]])
    gauges[_MOVE], gauges[_GAP] = move, gap


@compiled(inline=True)
def verdict(move: float, gap: float, lag: int, near: int, tol: float, closeness: float) -> tuple[int, int]:
    """The period or UNFINISHED, and the first lag at which the state came `near` its anchor (0: not yet).

    The `gap` is measured against the `move`, or an oscillation that dies slowly would pass for a cycle. A
    spiral into a cycle may close best after several turns, so the period is the first near return.
    """
    if not move > tol:
        return (1 if move <= tol else 0), near
    if near == 0 and gap <= 100 * closeness * move:
        near = lag
    if gap <= closeness * move and gap <= tol:
        return (near if lag % near == 0 else lag), near
    return UNFINISHED, near


@compiled(allocates=False)
def iterate(
    wiring: Any,
    dynamics: Any,
    controls: Any,
    stopping: Any,
    states: Array,
    weights: Array,
    scratch: Array,
    interrupt: Array,
    out: Array,
    outcomes: Array,
) -> int:
    """Step or settle `states`, and return how many are left UNFINISHED, to be run again among themselves.

    `weights` has a row for each state, or none. `out` has one row for each state, or else one for each step
    and state. Settling fills `outcomes` with steps and periods. Setting `interrupt` abandons the work.
    """
    n_states, n_concepts = states.shape
    old = tile_in(scratch)
    width = width_of(old)
    size = plane_rows(n_concepts, width)
    new, origin, spare = rows_from(old, size), rows_from(old, 2 * size), rows_from(old, 3 * size)
    anchor, gauges = rows_from(old, 4 * size), rows_from(old, N_PLANES * size)
    own, has_own = rows_from(gauges, N_GAUGES), len(weights) > 0
    is_settling, is_recording = stopping.tol >= 0, len(out) > n_states
    gauges[_ZERO] = 0
    n_unfinished = 0
    for first in range(0, n_states, width):
        count = min(width, n_states - first)
        load_rows(states, first, count, old)
        if has_own:
            load_rows(weights, first, count, own)
        for index in range(len(controls.held)):
            if controls.levels[index] == controls.levels[index]:
                old[controls.held[index]] = controls.levels[index]
        peak = gauges[_ZERO]
        for concept in range(n_concepts):
            peak = larger_size(peak, old[concept])
        gauges[_PEAK] = peak
        if dynamics.nonlinearity != 1:
            _copy(old, origin, n_concepts)
        n_live, anchored, patience = count, 0, stopping.max_steps
        if is_settling:
            _copy(old, anchor, n_concepts)
            for row in range(first, first + count):
                outcomes[0, row], outcomes[1, row] = 0, UNFINISHED
        step = 0
        while True:
            is_last = step == patience or n_live == 0
            if is_recording or (is_last and not is_settling):
                store_rows(out, first + (step * n_states if is_recording else 0), count, old)
            if is_last:
                break
            if interrupt[0]:
                return 0
            step += 1
            advance(wiring, dynamics, controls, own, has_own, old, new, origin, spare, count)
            old, new = new, old
            if not is_settling:
                continue
            # Brent's method: the anchor moves to the state at each power of two.
            _gauge(gauges, stopping.watched, n_concepts, new, old, anchor)
            is_anchoring = step & (step - 1) == 0
            for lane in range(count):
                at = np.uint64(first + lane)
                if outcomes[1, at] != UNFINISHED:
                    continue
                move, gap = gauges[_MOVE, lane], gauges[_GAP, lane]
                period, near = verdict(
                    move, gap, step - anchored, outcomes[0, at], stopping.tol, stopping.closeness
                )
                if period == UNFINISHED and step < stopping.max_steps:
                    outcomes[0, at] = 0 if is_anchoring else near
                else:
                    outcomes[0, at], outcomes[1, at] = step, max(period, 0)
                    store_lane(out, first + lane, old, lane)
                    n_live -= 1
            if is_anchoring:
                _copy(old, anchor, n_concepts)
                anchored = step
            if 4 * n_live <= count:  # A few slow states must not keep the whole tile busy.
                patience = min(patience, 2 * step + 16)
        n_unfinished += n_live if is_settling else 0
        for lane in range(count):
            if not gauges[_PEAK, lane] < np.inf:
                for row in range(first + lane, len(out), n_states):
                    for concept in range(n_concepts):
                        out[row, concept] = np.nan
                if is_settling:
                    outcomes[0, first + lane] = outcomes[1, first + lane] = 0
    return n_unfinished
