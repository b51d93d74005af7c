"""Exact areas of straight sets over the segments between their knots. See src/segments.pxi."""

from collections.abc import Sequence

import numpy as np

from fastfuzzy.inference.assembly import OPCODES
from fastfuzzy.inference.graph import Integers, Node, linear
from fastfuzzy.inference.lowering.outlines import Sheet

# Every segment is visited for every row. Beyond this, tracing only the sets that fire is faster.
_MOST_WORK = 4_000


def is_affordable(sheet: Sheet, set_indices: Integers, per_pair: bool) -> bool:
    lines = (sheet.values[:, :-1] + sheet.values[:, 1:] > 0).T @ np.bincount(
        set_indices, minlength=len(sheet.values)
    )
    return bool((lines**2 if per_pair else lines).sum() + 4 * len(lines) <= _MOST_WORK)


def with_crossings(sheet: Sheet) -> Sheet:
    """The same sets, with a knot wherever two cross."""
    x, values = sheet
    places = list(map(float, range(len(x))))
    for knot in np.flatnonzero(np.diff(x)).tolist():
        lines = [ends for ends in values[:, knot : knot + 2].tolist() if any(ends)]
        crossings = {(p - r) / (p - r + s - q) for p, q in lines for r, s in lines if p > r and s > q}
        places += [knot + fraction for fraction in crossings if 1e-13 < fraction < 1 - 1e-13]
    ordered, knots = np.sort(places), np.arange(len(x))
    return Sheet(np.interp(ordered, knots, x), np.array([np.interp(ordered, knots, row) for row in values]))


def segment_areas(
    sheet: Sheet, set_indices: Integers, heights: Sequence[Node], implication: str, aggregation: str
) -> list[Node]:
    """For min implication and max aggregation, the sets must not cross between knots."""
    n_segments = len(sheet.x) - 1
    if implication == "min":
        numbers, indices = _lines(sheet, set_indices)
        node = Node("segment_areas", heights, numbers, [OPCODES[aggregation], *indices], n_segments)
        return [node.part(index) for index in range(n_segments)]
    if aggregation == "max":
        return envelope(sheet, set_indices, heights)[1]
    areas = (sheet.values[:, :-1] + sheet.values[:, 1:])[set_indices] * np.diff(sheet.x) / 2
    return [linear(heights, slopes) for slopes in areas.T.tolist()]


def envelope(sheet: Sheet, set_indices: Integers, heights: Sequence[Node]) -> tuple[Node, list[Node]]:
    """For product implication and max aggregation: the moment, and the area of each segment."""
    node = Node("envelope", heights, *_lines(sheet, set_indices), len(sheet.x))
    return node.part(0), [node.part(index) for index in range(1, len(sheet.x))]


def _lines(sheet: Sheet, set_indices: Integers) -> tuple[list[float], list[int]]:
    x, values = sheet.x.tolist(), sheet.values[set_indices].T.tolist()
    numbers: list[float] = []
    indices = [len(x) - 1]
    for left, right, starts, stops in zip(x, x[1:], values, values[1:], strict=False):
        live = [entry for entry, start in enumerate(starts) if left < right and start + stops[entry] > 0]
        live.sort(key=lambda entry: -starts[entry] - stops[entry])
        numbers += [left, right - left, *(end for entry in live for end in (starts[entry], stops[entry]))]
        indices += [len(live), *live]
    return numbers, indices
