"""The compiled score of a set of apexes: granulate, fit the alpha-cut loss, and measure the numeric error."""

import numpy as np

from fastfuzzy.jit import compiled
from fastfuzzy.regression.screening import add_gram
from fastfuzzy.regression.triangles import Floats

_TILE = 256
_MOST_SWEEPS = 50


@compiled(reorder=True)
def numeric_errors(columns: Floats, borders: Floats, granules: Floats, out: Floats) -> None:
    """The squared error, against the numeric target, of the linear model fitted to each granulation.

    `columns` is (1 + p, n), with the target last.
    `borders`, (sets, 1 + p, k - 1), part each column's granules. `granules`, (sets, 4, 1 + p, k), holds their
    three `cut_parts` and their modes.
    """
    (width, n_rows), p = columns.shape, len(columns) - 1
    # Each table is the inputs, the target and ones. That of the modes has the numeric target.
    tables, grams = np.ones((4, width + 4, _TILE)), np.empty((4, width + 4, width + 4))
    slopes = np.empty(p)
    for s in range(len(out)):
        for value in range(grams.size):
            grams.reshape(-1)[value] = 0.0
        for start in range(0, n_rows, _TILE):
            count = min(_TILE, n_rows - start)
            for j in range(width):
                x = columns[j, start:]
                for part in range(4):
                    column, first = tables[part, j], granules[s, part, j, 0]
                    for i in range(count):
                        column[i] = x[i] if part == 3 and j == p else first
                    for b in range(0 if part == 3 and j == p else borders.shape[2]):
                        border, above = borders[s, j, b], granules[s, part, j, b + 1]
                        for i in range(count):
                            column[i] = above if x[i] > border else column[i]
            for part in range(4):
                add_gram(tables[part], width + 1, count, grams[part])
        for value in range(grams.size):
            grams.reshape(-1)[value] /= n_rows
        _descend(grams, p, slopes)
        # The errors of the modes, as a quadratic form in (slopes, -1, intercept).
        intercept, error = grams[0, width, p], 0.0
        for j in range(p):
            intercept -= grams[0, width, j] * slopes[j]
        for a in range(width + 1):
            for b in range(a + 1):
                one = slopes[a] if a < p else -1.0 if a == p else intercept
                other = slopes[b] if b < p else -1.0 if b == p else intercept
                error += (1.0 if a == b else 2.0) * one * other * grams[3, a, b]
        out[s] = error


@compiled(inline=True)
def _descend(grams: Floats, p: int, slopes: Floats) -> None:
    """A local minimum of the alpha-cut loss, one slope at a time. The exact one would take too long here."""
    mid, radius, ones = grams[1], grams[2], p + 1
    for a in range(p + 1):
        for b in range(a + 1):
            mid[a, b] += grams[0, a, b] - grams[0, ones, a] * grams[0, ones, b]
            mid[b, a], radius[b, a] = mid[a, b], radius[a, b]
    for j in range(p):
        slopes[j] = 0.0
    spread = 0.0
    for _ in range(_MOST_SWEEPS):
        change, lacking = 0.0, radius[ones, p]
        for j in range(p):
            before, slopes[j] = slopes[j], 0.0
            pull, room = mid[j, p], radius[j, p] - spread * radius[ones, j]
            for other in range(p):
                pull -= mid[j, other] * slopes[other]
                room -= radius[j, other] * abs(slopes[other])
            size = max(abs(pull) + room, 0.0) / (mid[j, j] + radius[j, j] + 1e-12)
            slopes[j] = size if pull >= 0 else -size
            change, lacking = max(change, abs(slopes[j] - before)), lacking - size * radius[ones, j]
        spread = max(lacking, 0.0)
        if change < 1e-5:
            break
