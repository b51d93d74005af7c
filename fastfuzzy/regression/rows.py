"""Checked training data, and the small triangular factor that stands in for all its rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dgeqrt

from fastfuzzy.regression.triangles import Floats, blocks, modes, with_ones


class Rows(NamedTuple):
    X: Floats  # (n, p), or (n, p, 3) if any input is fuzzy
    y: Floats  # (n, 3)
    weights: Floats  # (n,), all positive

    def take(self, which: Any) -> "Rows":
        return Rows(self.X[which], self.y[which], self.weights[which])

    def distinct(self) -> "Rows":
        """The rows in an order of their own, with repeats merged into weights.

        A random method then gives one answer however the rows were listed, and no row validates its twin.
        """
        table = np.column_stack([self.X.reshape(len(self.y), -1), self.y])
        table += 0.0  # -0.0 has other bytes than 0.0
        mixers = np.random.default_rng(0).integers(2**63, size=table.shape[1], dtype=np.uint64) * 2 + 1
        bits = table.view(np.uint64)
        order = np.argsort((bits ^ (bits >> 32)) @ mixers)
        table = table[order]
        firsts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(axis=1)])
        return self.take(order[firsts])._replace(weights=np.add.reduceat(self.weights[order], firsts))

    def condense(self, columns: Callable[["Rows"], list[Floats]]) -> Floats:
        """An upper triangle R such that ``|R z|^2`` is the weighted sum of ``(table z)^2`` over the rows.

        `columns` gives the table for a block of rows. QR keeps the digits that normal equations lose.
        """
        return self.condense_each(lambda block: [np.column_stack(columns(block))])[0]

    def condense_each(self, tables: Callable[["Rows"], list[Floats]]) -> list[Floats]:
        """The same for several tables, in one pass."""
        factors: list[Floats] = []
        for block in map(self.take, blocks(len(self.y))):
            parts, roots = tables(block), np.sqrt(block.weights)[:, None]
            factors = factors or [np.zeros((part.shape[1],) * 2) for part in parts]
            factors = [triangle(top, part * roots) for top, part in zip(factors, parts, strict=True)]
        return factors


def triangle(top: Floats, bottom: Floats) -> Floats:
    """The R of the QR decomposition of `top` over `bottom`."""
    width = top.shape[1]
    stack = np.empty((len(top) + len(bottom), width), order="F")
    stack[: len(top)], stack[len(top) :] = top, bottom
    factor: Floats = np.triu(dgeqrt(min(width, 8), stack, overwrite_a=True)[0][:width])
    return factor


def centred_lengths(factor: Floats) -> Floats:
    """The length of each column but the first, once its mean is taken out; 0 for a constant column."""
    lengths = np.linalg.norm(factor[1:, 1:], axis=0)
    return np.where(lengths > 1e-13 * np.abs(factor[0, 1:]), lengths, 0.0)


def reciprocal(values: Floats) -> Floats:
    """One over each value, and 0 for 0."""
    return np.divide(1.0, values, out=np.zeros_like(values), where=values != 0)


def principal_axes(factor: Floats, scales: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular value decomposition of the centred, scaled columns, less the axes that are only noise.

    `factor` is that of a table whose first column is ones. A column far from zero has the larger error.
    """
    frame, sizes, directions = np.linalg.svd(factor[1:, 1:] * scales, full_matrices=False)
    kept = sizes > 1e-11 + 1e-14 * np.abs(directions) @ np.abs(factor[0, 1:] * scales)
    return frame[:, kept], sizes[kept], directions[kept]


def whitening(factor: Floats) -> tuple[Floats, Floats]:
    """T, and the orthonormal columns ``factor @ T``, for the factor of a table whose first column is ones.

    Collinear inputs leave T with fewer columns, and share their coefficient evenly.
    """
    scales = reciprocal(centred_lengths(factor))
    frame, sizes, directions = principal_axes(factor, scales)
    slopes = scales[:, None] * directions.T / sizes
    basis, span = np.zeros((2, len(factor), 1 + len(sizes)))
    basis[0], basis[1:, 1:] = np.r_[1.0, -factor[0, 1:] @ slopes] / factor[0, 0], slopes
    span[0, 0], span[1:, 1:] = 1.0, frame
    return basis, span


def central_fit(rows: Rows) -> tuple[Floats, Floats]:
    """The least-squares coefficients of the modes, and the directions in which to vary them.

    The directions are uncorrelated, and each moves the predictions by a root mean square of one.
    """
    factor = rows.condense(lambda block: [with_ones(modes(block.X)), block.y[:, 1]])
    basis, span = whitening(factor[:-1, :-1])
    return basis @ (span.T @ factor[:-1, -1]), basis * np.sqrt(rows.weights.sum())
