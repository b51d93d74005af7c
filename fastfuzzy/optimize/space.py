"""Where a swarm may go: bounds, integer variables and ordered groups."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds

from fastfuzzy.errors import FuzzyError, whole
from fastfuzzy.optimize.flight import Array, Indices


class Space(NamedTuple):
    low: Array
    high: Array
    integers: Indices
    chains: Indices

    def starts(self, x0: Any, n_particles: int) -> Array:
        """`x0` as rows, checked against the bounds."""
        points = np.atleast_2d(_numbers("x0", x0))
        if points.ndim != 2 or points.shape[1] != len(self.low) or len(points) > n_particles:
            raise FuzzyError(
                f"x0 must be a point of {len(self.low)} variables, or up to {n_particles} rows of them; "
                f"got shape {np.shape(x0)}"
            )
        for row, j in np.argwhere(~((self.low <= points) & (points <= self.high)))[:1]:
            raise FuzzyError(
                f"x0 has {points[row, j]:g} for variable {j}, outside {self.low[j]:g} to {self.high[j]:g}"
            )
        return points


def search_space(bounds: Any, integrality: Any, ordered: Iterable[Sequence[int]]) -> Space:
    """Check the arguments, and narrow the bounds until rounding and sorting cannot leave them."""
    if isinstance(bounds, Bounds):
        bounds = np.column_stack([bounds.lb, bounds.ub])
    pairs = _numbers("bounds", bounds)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise FuzzyError(f"bounds must be a (low, high) pair for each variable, got shape {pairs.shape}")
    low, high = pairs.T.copy()
    for j in np.flatnonzero(~((low >= -1e300) & (low <= high) & (high <= 1e300)))[:1]:
        raise FuzzyError(f"bounds must be finite with low <= high; variable {j} has {low[j]:g}, {high[j]:g}")

    flags = _numbers("integrality", False if integrality is None else integrality)
    if flags.shape not in ((), low.shape) or ((flags != 0) & (flags != 1)).any():
        raise FuzzyError(f"integrality must be True or False for each of the {len(low)} variables")
    is_integer = np.broadcast_to(flags == 1, low.shape)
    low[is_integer], high[is_integer] = np.ceil(low[is_integer]), np.floor(high[is_integer])

    groups = _groups(ordered, len(low))
    for group in groups:
        if len(set(is_integer[group])) > 1:
            raise FuzzyError(f"the ordered group {group} mixes integer and real variables")
        low[group] = np.maximum.accumulate(low[group])
        high[group[::-1]] = np.minimum.accumulate(high[group[::-1]])
    for j in np.flatnonzero(low > high)[:1]:
        raise FuzzyError(f"variable {j} has no value within its bounds that is whole or in order, as asked")
    chains = np.array([link for group in groups for link in pairwise(group)], np.intp).reshape(-1, 2)
    return Space(low, high, np.flatnonzero(is_integer), chains)


def _groups(ordered: Iterable[Sequence[int]], n_variables: int) -> list[list[int]]:
    try:
        groups = [[whole("an index in ordered", j, 0, n_variables - 1) for j in group] for group in ordered]
    except TypeError:
        raise FuzzyError(
            f"ordered must list groups of indices, as [[0, 1, 2]] does; got {ordered!r}"
        ) from None
    members = [j for group in groups for j in group]
    if len(set(members)) < len(members):
        raise FuzzyError(f"a variable may appear in ordered only once, got {groups}")
    return groups


def _numbers(what: str, values: Any) -> Array:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise FuzzyError(f"{what} must be an array of numbers, got {values!r:.200}") from None
