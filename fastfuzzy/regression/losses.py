"""The swarm's losses, compiled. Rows run along the last axis of every array, so the loops vectorise."""

from typing import NamedTuple

import numpy as np

from fastfuzzy.errors import FuzzyError
from fastfuzzy.jit import compiled
from fastfuzzy.optimize.flight import LATEST, LOWEST, POSITION, Rules, Swarm, advance
from fastfuzzy.regression.rows import Rows
from fastfuzzy.regression.triangles import Floats

Triple = tuple[float, float, float]

LOSSES = ("absolute", "squared", "tef", "trimmed")
_ABSOLUTE, _SQUARED, _TEF, _TRIMMED = range(4)
_TILE = 512
_GROUP = 3  # inputs that are added to the predictions in one pass
_TINY = 1e-300  # keeps 0 / 0 out of branch-free code


class Problem(NamedTuple):
    """The rows in tiles that fit the cache, padded with rows of no weight and inputs of zero."""

    inputs: Floats  # (tiles, inputs, 1 or 3, rows)
    observed: Floats  # (tiles, 3, rows)
    weights: Floats  # (tiles, rows)
    centres: Floats  # (1 + p,)
    basis: Floats  # (1 + p, steps)
    loss: int
    keep: float  # the weight of the rows that trimming keeps


def tiled(rows: Rows, centres: Floats, basis: Floats, loss: str, trim: float) -> Problem:
    """A point of the search is steps from `centres` along `basis`, the left spreads and the right ones."""
    n_tiles = -(-len(rows.y) // _TILE)
    size = -(-len(rows.y) // (8 * n_tiles)) * 8

    def split(values: Floats, *shape: int) -> Floats:
        padded = np.zeros((n_tiles * size, *shape))
        padded[tuple(map(slice, values.shape))] = values
        tiles = np.moveaxis(padded.reshape(n_tiles, size, *shape), 1, -1)
        result = _aligned(tiles.size).reshape(tiles.shape)
        result[:] = tiles
        return result

    X, weights = (
        np.atleast_3d(rows.X),
        rows.weights / observed_areas(rows.y) if loss == "tef" else rows.weights,
    )
    inputs = split(X, -(-X.shape[1] // _GROUP) * _GROUP, X.shape[2])
    keep = float((1 - trim) * rows.weights.sum())
    return Problem(inputs, split(rows.y, 3), split(weights), centres, basis, LOSSES.index(loss), keep)


@compiled(inline=True)
def _aligned(size: int) -> Floats:
    """An array that starts on a cache line, since a vector that straddles two costs double."""
    spare = np.empty(size + 8)
    skip = -np.intp(spare.ctypes.data) // 8 % 8
    return spare[skip : skip + size]


def observed_areas(observed: Floats) -> Floats:
    areas = (observed[:, 2] - observed[:, 0]) / 2
    if not areas.all():
        raise FuzzyError(
            f"TEF divides by each observation's area, but {np.sum(areas == 0):,} of the {len(areas):,} are "
            "crisp; use the squared or the absolute error"
        )
    return areas


@compiled
def fly(problem: Problem, cutoffs: Floats, swarm: Swarm, rules: Rules, first: int, last: int,
        start: int, stop: int, moving: bool) -> int:  # fmt: skip
    """The swarm's `Kernel` for `problem`. `cutoffs` has a number for each particle, at first 0."""
    points, cutoffs = swarm.state[POSITION, start:stop], cutoffs[start:stop]
    to_beat, values = swarm.scores[LOWEST, start:stop], swarm.scores[LATEST, start:stop]
    for step in range(first, last + 1):
        evaluate(problem, points, to_beat, cutoffs, values)
        if moving and advance(swarm, rules, step):
            return step
    return last


@compiled
def evaluate(problem: Problem, points: Floats, to_beat: Floats, cutoffs: Floats, out: Floats) -> None:
    """The loss at each point or, where that is above `to_beat`, perhaps a smaller value that is above it too.

    Capping the errors at any cutoff gives a lower bound on the trimmed loss. The cutoff of a particle's best
    point is nearly right for its next, so most points are dismissed without ranking their errors.
    """
    (n_tiles, size), width = problem.weights.shape, 1 + problem.inputs.shape[1]
    coefs, band = np.zeros((len(points), width, 3)), _aligned(3 * size).reshape(3, size)
    errors = _aligned(n_tiles * size if problem.loss == _TRIMMED else size).reshape(-1, size)
    _evaluate(problem, points, to_beat, cutoffs, coefs, band, errors, out)


@compiled(reorder=True, allocates=False)
def _evaluate(problem: Problem, points: Floats, to_beat: Floats, cutoffs: Floats,
              coefs: Floats, band: Floats, errors: Floats, out: Floats) -> None:  # fmt: skip
    inputs, observed, weights, centres, basis, loss, keep = problem
    for k in range(len(points)):
        _lift(centres, basis, points[k], coefs[k])
        out[k] = cutoffs[k] * keep if loss == _TRIMMED else 0.0
    for t in range(len(weights)):
        for k in range(len(points)):
            _predict(coefs[k], inputs[t], band)
            out[k] += _add_up(loss, band, observed[t], weights[t], cutoffs[k], errors[t % len(errors)])
            if loss == _TRIMMED and t == len(weights) - 1 and out[k] <= to_beat[k]:
                for earlier in range(t):
                    _predict(coefs[k], inputs[earlier], band)
                    _add_up(loss, band, observed[earlier], weights[earlier], 0.0, errors[earlier])
                out[k], cutoff = _sum_of_lowest(errors.reshape(-1), weights.reshape(-1), keep, cutoffs[k])
                cutoffs[k] = cutoff if out[k] <= to_beat[k] else cutoffs[k]


@compiled(inline=True)
def _lift(centres: Floats, basis: Floats, point: Floats, coefs: Floats) -> None:
    """The coefficients that a point stands for. Its sums are too short to gain from vectors."""
    width, n_steps = basis.shape
    for j in range(width):
        mode = centres[j]
        for step in range(n_steps):
            mode += basis[j, step] * point[step]
        left, right = point[np.uintp(n_steps + j)], point[np.uintp(n_steps + width + j)]
        coefs[j, 0], coefs[j, 1], coefs[j, 2] = mode - left, mode, mode + right


@compiled(inline=True)
def _predict(coefs: Floats, inputs: Floats, band: Floats) -> None:
    """`triangles.linear` for one tile."""
    for j in range(0, len(inputs), _GROUP):
        one, two, three = _triple(coefs, j + 1), _triple(coefs, j + 2), _triple(coefs, j + 3)
        intercept = _triple(coefs, 0)
        if inputs.shape[1] == 1:
            for i in range(band.shape[1]):
                total = (band[0, i], band[1, i], band[2, i]) if j else intercept
                total = _add_crisp(total, one, inputs[j, 0, i])
                total = _add_crisp(total, two, inputs[j + 1, 0, i])
                band[0, i], band[1, i], band[2, i] = _add_crisp(total, three, inputs[j + 2, 0, i])
        else:
            for k in range(j, j + _GROUP):  # singly: together they would not vectorise
                coef, x = _triple(coefs, k + 1), inputs[k]
                for i in range(band.shape[1]):
                    total = (band[0, i], band[1, i], band[2, i]) if k else intercept
                    band[0, i], band[1, i], band[2, i] = _add_fuzzy(total, coef, x, i)


@compiled(inline=True)
def _triple(coefs: Floats, j: int) -> Triple:
    return coefs[j, 0], coefs[j, 1], coefs[j, 2]


@compiled(inline=True)
def _add_crisp(total: Triple, coef: Triple, x: float) -> Triple:
    low, high = (coef[2], coef[0]) if x < 0 else (coef[0], coef[2])
    return total[0] + low * x, total[1] + coef[1] * x, total[2] + high * x


@compiled(inline=True)
def _add_fuzzy(total: Triple, coef: Triple, x: Floats, i: int) -> Triple:
    a, b, c, d = coef[0] * x[0, i], coef[0] * x[2, i], coef[2] * x[0, i], coef[2] * x[2, i]
    low, high = min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
    return total[0] + low, total[1] + coef[1] * x[1, i], total[2] + high


@compiled(inline=True, reorder=True)
def _add_up(
    loss: int, band: Floats, observed: Floats, weights: Floats, cutoff: float, errors: Floats
) -> float:
    """The loss of a tile. For the trimmed loss, it is how far the `errors` fall short of the cutoff."""
    total = 0.0
    if loss == _TEF:
        for i in range(len(weights)):
            seen = observed[0, i], observed[1, i], observed[2, i]
            total += weights[i] * _area_between(seen, (band[0, i], band[1, i], band[2, i]))
    elif loss == _ABSOLUTE:
        for i in range(len(weights)):
            a, b, c = band[0, i] - observed[0, i], band[1, i] - observed[1, i], band[2, i] - observed[2, i]
            total += weights[i] * (abs(b) + abs(b - a) + abs(c - b))
    else:
        cap, base = (cutoff, cutoff) if loss == _TRIMMED else (np.inf, 0.0)
        for i in range(len(weights)):
            a, b, c = band[0, i] - observed[0, i], band[1, i] - observed[1, i], band[2, i] - observed[2, i]
            errors[i] = error = a * a + b * b + c * c
            total += weights[i] * (min(error, cap) - base)
    return total


@compiled(inline=True, reorder=True)
def _sum_of_lowest(errors: Floats, weights: Floats, keep: float, pivot: float) -> tuple[float, float]:
    """The weighted sum of the lowest errors, up to a weight of `keep`, and a cutoff that parts them off.

    This is quickselect with nothing moved. Each vector pass splits the errors that are still undecided: first
    at `pivot`, then in growing strides from it, and at their mean once that is nearer.
    """
    floor, ceiling, sum_below, stride, is_mean = -1.0, np.inf, 0.0, 0.0, False
    while pivot < np.inf:
        weight = total = upper_weight = upper_total = 0.0
        for i in range(len(errors)):
            share = weights[i] if (floor < errors[i]) & (errors[i] <= ceiling) else 0.0
            lower, upper = (share, 0.0) if errors[i] <= pivot else (0.0, share)
            weight, total = weight + lower, total + lower * errors[i]
            upper_weight, upper_total = upper_weight + upper, upper_total + upper * errors[i]
        if weight == keep:
            return sum_below + total, pivot
        if is_mean and (weight == 0 or upper_weight == 0):  # the undecided errors are all alike
            return sum_below + keep * pivot, pivot
        stride = 4 * stride or 8 * (abs(keep - weight) / (weight + upper_weight) + 1 / len(errors))
        if weight < keep and upper_weight > 0:
            floor, keep, sum_below = pivot, keep - weight, sum_below + total
            mean, near = upper_total / upper_weight, pivot * (1 + stride)
            is_mean = not 0 < near < mean
        else:
            ceiling, mean, near = pivot, total / weight, pivot / (1 + stride)
            is_mean = not mean < near
        pivot = mean if is_mean else near
    return np.inf, 0.0


@compiled(inline=True)
def _area_between(one: Triple, other: Triple) -> float:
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
