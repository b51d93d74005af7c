"""Checked training data, with the names and ranges that its variables will have."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastfuzzy.inference.graph import Floats

Indices = NDArray[np.intp]

_MOST_MERGED_REPEATS = 5


class Examples(NamedTuple):
    """Finite (n, inputs) `X` and (n, outputs) `Y`, and (n,) `weights` that are positive with a mean of 1.

    For classes, `Y` has a column of 0 and 1 for each class, and `class_counts` has the number of classes of
    each target. For regression it is empty.
    """

    X: Floats
    Y: Floats
    weights: Floats
    input_names: list[str]
    output_names: list[str]
    class_counts: tuple[int, ...] = ()

    def take(self, rows: Indices | NDArray[np.bool_] | slice) -> Self:
        weights = self.weights[rows]
        return self._replace(X=self.X[rows], Y=self.Y[rows], weights=weights / weights.mean())

    def canonical(self) -> Self:
        """The rows sorted, and equal rows made one, so that neither order nor repetition affects a fit.

        A repeated row then cannot be both trained on and held out. Where rows repeat many times over, the
        data are discrete and the repeats are evidence, so they stay.
        """
        order = np.lexsort([*self.Y.T, *self.X.T[::-1]])
        X, Y, weights = self.X[order], self.Y[order], self.weights[order]
        is_new = (X[1:] != X[:-1]).any(axis=1) | (Y[1:] != Y[:-1]).any(axis=1)
        firsts = np.flatnonzero(np.concatenate([[True], is_new]))
        if len(firsts) < len(X) < _MOST_MERGED_REPEATS * len(firsts):
            X, Y, weights = X[firsts], Y[firsts], np.add.reduceat(weights, firsts)
        # Rounding hides the order in which the weights were summed.
        weights = np.maximum((weights / weights.mean()).astype(np.float32), 1e-30).astype(np.float64)
        return self._replace(X=X, Y=Y, weights=weights)


def column_ranges(table: Floats) -> list[tuple[float, float]]:
    """Each column's least and greatest value, moved apart if they are equal, as a `Variable` needs."""
    low, high = table.min(axis=0), table.max(axis=0)
    margin = np.where(high - low > 1e-290, 0.0, np.maximum(np.abs(low), 1.0) / 2)
    return list(zip((low - margin).tolist(), (high + margin).tolist(), strict=True))


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with underscores added to those that are empty or taken."""
    taken = {"": None}
    for name in map(str, names):
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)[1:]
