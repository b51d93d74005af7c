"""Slow, obvious versions of the regression methods, and data to try them on."""

from itertools import product

import numpy as np
from scipy.optimize import linprog, lsq_linear, nnls

from fastfuzzy.regression import from_spreads


def crisp_problem(seed, n=40, p=3):
    """Inputs of both signs, and lopsided observations whose spreads grow with the first."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=p)
    mode = X @ rng.normal(size=p) + rng.normal(size=n)
    return X, from_spreads(mode, rng.random(n) + np.maximum(X[:, 0], 0), 0.1 + rng.random(n))


def fuzzy_problem(seed, n=40, p=4):
    """Correlated inputs and a wide target, which give many patterns of signs a local minimum."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n, 1)) + 0.5 * rng.normal(size=(n, p))
    X = from_spreads(centres, *rng.uniform(0.1, 2, (2, n, p)))
    sides = rng.uniform(0.5, 3, p) @ np.stack([X[..., 1] - X[..., 0], X[..., 2] - X[..., 1]]).swapaxes(1, 2)
    return X, from_spreads(centres @ rng.normal(size=p) + rng.normal(size=n), *sides + rng.random((2, n)))


def predict(coefs, X):
    """Interval arithmetic, a term at a time."""
    result = np.tile(coefs[0], (len(X), 1))
    for row, values in zip(result, X, strict=True):
        for coef, x in zip(coefs[1:], values, strict=True):
            ends = np.outer(coef, np.broadcast_to(x, 3))
            row += ends.min(), ends[1, 1], ends.max()
    return result


def coefs_of(model):
    return np.vstack([model.intercept_, model.coef_])


def cuts(triangles, alpha):
    return (triangles[..., end] + alpha * (triangles[..., 1] - triangles[..., end]) for end in (0, 2))


def enumerate_signs(X, y, fuzzy_intercept):
    """The least alpha-cut error, by non-negative least squares on the cuts' ends for all the signs."""
    (n, p), lowest = X.shape[:2], np.inf
    for signs in map(np.array, product((1, -1), repeat=p)):
        rows, targets = [], []
        for alpha in 0.5 + np.array([-1, 1]) / 12**0.5:  # Gauss's rule, which is exact for a quadratic
            (low, high), spread = cuts(X, alpha), np.full(n, (1 - alpha) * fuzzy_intercept)
            rows.append(np.column_stack([np.ones(n), -spread, np.where(signs > 0, low, -high)]))
            rows.append(np.column_stack([np.ones(n), spread, np.where(signs > 0, high, -low)]))
            targets += cuts(y, alpha)
        matrix = np.vstack(rows)
        error = nnls(np.column_stack([matrix, -matrix[:, 0]]), np.concatenate(targets))[1]
        lowest = min(lowest, error**2 / (4 * n))
    return lowest


def vertex_matrix(X):
    """Takes (centres, left spreads, right spreads) to the flattened predictions."""
    units = np.eye(3 * (1 + X.shape[1])).reshape(-1, 3, 1 + X.shape[1])
    return np.column_stack([predict(from_spreads(*unit), X).ravel() for unit in units])


def diamond(X, y):
    least = np.repeat([-np.inf, 0, 0], 1 + X.shape[1])
    return 2 * lsq_linear(vertex_matrix(X), y.ravel(), (least, np.inf), method="bvls", tol=1e-14).cost


def tanaka(X, y, h):
    """The full linear programme."""
    terms, (low, high) = np.column_stack([np.ones(len(X)), X]), cuts(y, h)
    reach, width = (1 - h) * np.abs(terms), terms.shape[1]
    return linprog(
        np.r_[np.zeros(width), np.abs(terms).sum(axis=0)],
        np.block([[terms, -reach], [-terms, -reach]]),
        np.r_[low, -high],
        bounds=[(None, None)] * width + [(0, None)] * width,
    ).fun


def sakawa_yano(X, y, h):
    """The best of the programmes for all 3^p kinds of coefficient, on positive inputs. The variables are the
    coefficients' lows and then their highs."""
    (n, p), (low, high), lowest = X.shape[:2], cuts(y, h), np.inf
    X = np.concatenate([np.ones((n, 1, 3)), X], axis=1)
    middle, none, order = np.hstack([X[..., 1]] * 2) / 2, np.zeros((n, 1 + p)), np.eye(1 + p)
    for kinds in product([(1, 1), (-1, 1), (-1, -1)], repeat=p):
        signs = np.array([(0, 0), *kinds]).T
        floor = np.hstack([np.where(signs[0] > 0, X[..., 0], X[..., 2]), none])
        ceiling = np.hstack([none, np.where(signs[1] > 0, X[..., 2], X[..., 0])])
        matrix = [h * middle + (1 - h) * floor, -h * middle - (1 - h) * ceiling, np.hstack([order, -order])]
        bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs.ravel()]
        limits = np.r_[low, -high, np.zeros(1 + p)]
        lowest = min(
            lowest, linprog((ceiling - floor).sum(0) / 2, np.vstack(matrix), limits, bounds=bounds).fun
        )
    return lowest


def area_errors(observed, predicted):
    """Each row's TEF, on a grid."""
    errors = []
    for one, other in zip(observed, predicted, strict=True):
        x = np.linspace(min(one[0], other[0]), max(one[2], other[2]), 100_001)
        seen, said = np.interp(x, one, [0, 1, 0]), np.interp(x, other, [0, 1, 0])
        errors.append(np.abs(seen - said).sum() / seen.sum())
    return np.array(errors)
