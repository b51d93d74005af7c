"""The swarm's losses, compiled. Rows run along the last axis of every array, so the loops vectorise."""

from typing import NamedTuple

import numpy as np

from fastfuzzy.errors import FuzzyError
from fastfuzzy.jit import compiled
from fastfuzzy.regression.rows import Rows
from fastfuzzy.regression.triangles import Floats

LOSSES = ("absolute", "squared", "tef", "trimmed")
_ABSOLUTE, _SQUARED, _TEF, _TRIMMED = range(4)
_TILE = 256
_TINY = 1e-300  # keeps 0 / 0 out of branch-free code


class Tiles(NamedTuple):
    """The rows in tiles that fit the cache. The last is padded with rows of no weight."""

    inputs: Floats  # (tiles, p, 1 or 3, rows)
    observed: Floats  # (tiles, 3, rows)
    weights: Floats  # (tiles, rows)


def tiled(rows: Rows, loss: str) -> Tiles:
    n_tiles = -(-len(rows.y) // _TILE)
    size = -(-len(rows.y) // (16 * n_tiles)) * 16

    def split(values: Floats) -> Floats:
        padded = np.zeros((n_tiles * size, *values.shape[1:]))
        padded[: len(values)] = values
        return np.moveaxis(padded.reshape(n_tiles, size, *values.shape[1:]), 1, -1).copy()

    weights = rows.weights / observed_areas(rows.y) if loss == "tef" else rows.weights
    return Tiles(split(np.atleast_3d(rows.X)), split(rows.y), split(weights))


def observed_areas(observed: Floats) -> Floats:
    areas = (observed[:, 2] - observed[:, 0]) / 2
    if not areas.all():
        raise FuzzyError(
            f"TEF divides by each observation's area, but {np.sum(areas == 0):,} of the {len(areas):,} are "
            "crisp; use the squared or the absolute error"
        )
    return areas


@compiled(reorder=True)
def evaluate(
    coefs: Floats, inputs: Floats, observed: Floats, weights: Floats, loss: int, keep: float, out: Floats
) -> None:
    """The loss of each set of `coefs`, (sets, 1 + p, 3). The trimmed loss keeps a weight of `keep`."""
    n_tiles, size = weights.shape
    low, mode, high = np.empty(size), np.empty(size), np.empty(size)
    errors = np.empty((len(coefs), n_tiles * size if loss == _TRIMMED else 0))
    for k in range(len(coefs)):
        out[k] = 0.0
    for t in range(n_tiles):
        for k in range(len(coefs)):
            _predict(coefs, k, inputs, t, low, mode, high)
            total = 0.0
            if loss == _TEF:
                for i in range(size):
                    seen = observed[t, 0, i], observed[t, 1, i], observed[t, 2, i]
                    total += weights[t, i] * _area_between(seen, (low[i], mode[i], high[i]))
            elif loss == _ABSOLUTE:
                for i in range(size):
                    a, b, c = (
                        low[i] - observed[t, 0, i],
                        mode[i] - observed[t, 1, i],
                        high[i] - observed[t, 2, i],
                    )
                    total += weights[t, i] * (abs(b) + abs(b - a) + abs(c - b))
            else:
                for i in range(size):
                    a, b, c = (
                        low[i] - observed[t, 0, i],
                        mode[i] - observed[t, 1, i],
                        high[i] - observed[t, 2, i],
                    )
                    low[i] = a * a + b * b + c * c
                    total += weights[t, i] * low[i]
                if loss == _TRIMMED:
                    kept = errors[k, t * size :]
                    for i in range(size):
                        kept[i] = low[i]
            out[k] += total
    if loss == _TRIMMED:
        for k in range(len(coefs)):
            out[k] = _sum_of_lowest(errors[k], weights.reshape(-1), keep)


@compiled(inline=True)
def _predict(coefs: Floats, k: int, inputs: Floats, t: int, low: Floats, mode: Floats, high: Floats) -> None:
    """`triangles.linear` for one tile."""
    a, b, c = coefs[k, 0, 0], coefs[k, 0, 1], coefs[k, 0, 2]
    for i in range(len(mode)):
        low[i], mode[i], high[i] = a, b, c
    for j in range(inputs.shape[1]):
        a, b, c = coefs[k, j + 1, 0], coefs[k, j + 1, 1], coefs[k, j + 1, 2]
        if inputs.shape[2] == 1:
            for i in range(len(mode)):
                x = inputs[t, j, 0, i]
                low[i] += (c if x < 0 else a) * x
                mode[i] += b * x
                high[i] += (a if x < 0 else c) * x
        else:
            for i in range(len(mode)):
                x, z = inputs[t, j, 0, i], inputs[t, j, 2, i]
                low[i] += min(min(a * x, a * z), min(c * x, c * z))
                mode[i] += b * inputs[t, j, 1, i]
                high[i] += max(max(a * x, a * z), max(c * x, c * z))


@compiled(inline=True, reorder=True)
def _sum_of_lowest(errors: Floats, weights: Floats, keep: float) -> float:
    """The weighted sum of the lowest errors, up to a weight of `keep`.

    This is quickselect with nothing moved: each vector pass splits the undecided errors at their mean.
    """
    floor, ceiling, weight_below, sum_below = -1.0, np.inf, 0.0, 0.0
    pivot = np.inf
    while True:
        weight, total = 0.0, 0.0
        upper_weight, upper_total = 0.0, 0.0
        for i in range(len(errors)):
            share = weights[i] if (floor < errors[i]) & (errors[i] <= ceiling) else 0.0
            lower = share if errors[i] <= pivot else 0.0
            weight, total = weight + lower, total + lower * errors[i]
            upper_weight, upper_total = (
                upper_weight + (share - lower),
                upper_total + (share - lower) * errors[i],
            )
        if pivot < np.inf and (weight == 0 or upper_weight == 0):  # the undecided errors are all alike
            return sum_below + (keep - weight_below) * pivot
        if weight_below + weight < keep and upper_weight > 0:
            floor, weight_below, sum_below = pivot, weight_below + weight, sum_below + total
            pivot = upper_total / upper_weight
        else:
            ceiling, pivot = pivot, total / weight
        if not pivot < np.inf:
            return np.inf


@compiled(inline=True)
def _area_between(one: tuple[float, float, float], other: tuple[float, float, float]) -> float:
    """The area between two triangles, level by level: the distances between the cuts' lows and between their
    highs, less twice the gap, if any, between the cuts."""
    shift = other[1] - one[1]
    apart, at_base = abs(shift), other[0] - one[2] if shift > 0 else one[0] - other[2]
    gaps = apart + at_base if at_base >= 0 else apart * (apart / (apart - at_base))
    return _mean_size(other[0] - one[0], shift) + _mean_size(other[2] - one[2], shift) - gaps


@compiled(inline=True)
def _mean_size(start: float, end: float) -> float:
    """The mean absolute value of a straight line."""
    span = abs(start) + abs(end)
    return 0.5 * span + min(start * end, 0.0) / (span + _TINY)


@compiled
def _fill_areas(one: Floats, other: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = _area_between((one[i, 0], one[i, 1], one[i, 2]), (other[i, 0], other[i, 1], other[i, 2]))


def areas_between(one: Floats, other: Floats) -> Floats:
    """The area between the membership functions of each pair of triangles."""
    areas = np.empty(len(one))
    _fill_areas(np.array(one, order="C"), np.array(other, order="C"), areas)
    return areas
