"""Membership functions, from the formulas in their docstrings."""

from itertools import pairwise

import numpy as np
from scipy.special import expit

import fastfuzzy as ff

VERTICES = {
    ff.Triangle: lambda t: [(t.left, 0), (t.top, 1), (t.right, 0)],
    ff.Trapezoid: lambda t: [(t.left, 0), (t.top_left, 1), (t.top_right, 1), (t.right, 0)],
    ff.Rectangle: lambda t: [(t.left, 0), (t.left, 1), (t.right, 1), (t.right, 0)],
    ff.Singleton: lambda t: [(t.value, 0), (t.value, 1), (t.value, 0)],
    ff.Ramp: lambda t: sorted([(t.start, 0), (t.end, 1)]),
    ff.Step: lambda t: [(t.edge, 0), (t.edge, 1)] if t.rising else [(t.edge, 1), (t.edge, 0)],
    ff.Points: lambda t: list(t.points),
}


def _polyline(vertices, x):
    y = np.where(x < vertices[0][0], float(vertices[0][1]), 0.0)
    y[x > vertices[-1][0]] = vertices[-1][1]
    for (x0, y0), (x1, y1) in pairwise(vertices):
        inside = (x0 < x) & (x < x1)
        y[inside] = y0 if y0 == y1 else (y0 * (x1 - x[inside]) + y1 * (x[inside] - x0)) / (x1 - x0)
    for x0, y0 in vertices:
        y[x == x0] = np.maximum(y[x == x0], y0)
    return y


def _gaussian(x, mean, sigma):
    return np.exp(-0.5 * ((x - mean) / sigma) ** 2)


def _s_shape(x, left, right):
    t = _polyline([(left, 0), (right, 1)], x)
    return np.where(t <= 0.5, 2 * t**2, 1 - 2 * (1 - t) ** 2)


def _sigmoid_difference(t, x):
    a, b = t.left_slope * (x - t.left), t.right_slope * (x - t.right)
    side = np.where(a + b > 0, -1, 1)  # expit(a) - expit(b) = expit(-b) - expit(-a)
    return np.abs(expit(side * a) - expit(side * b))


def _cosine(t, x):
    inside = (t.center - t.width / 2 < x) & (x < t.center + t.width / 2)
    return np.where(inside, np.cos(np.pi * (x - t.center) / t.width) ** 2, 0.0)


def _concave(t, x):
    still_to_go = np.maximum((t.end - x) / (t.end - t.inflection), 0)
    return 1 / (1 + still_to_go)


def _arc(t, x):
    along = np.clip((x - t.start) / (t.end - t.start), 0, 1)
    return np.sqrt(along * (2 - along))


CURVES = {
    ff.Gaussian: lambda t, x: _gaussian(x, t.mean, t.sigma),
    ff.TwoSidedGaussian: lambda t, x: (
        np.where(x < t.left_mean, _gaussian(x, t.left_mean, t.left_sigma), 1)
        * np.where(x > t.right_mean, _gaussian(x, t.right_mean, t.right_sigma), 1)
    ),
    ff.Bell: lambda t, x: 1 / (1 + np.abs((x - t.center) / t.width) ** (2 * t.slope)),
    ff.Sigmoid: lambda t, x: expit(t.slope * (x - t.inflection)),
    ff.SigmoidDifference: _sigmoid_difference,
    ff.SigmoidProduct: lambda t, x: expit(t.left_slope * (x - t.left)) * expit(t.right_slope * (x - t.right)),
    ff.SShape: lambda t, x: _s_shape(x, t.left, t.right),
    ff.ZShape: lambda t, x: _s_shape(-x, -t.right, -t.left),
    ff.PiShape: lambda t, x: _s_shape(x, t.left, t.top_left) * _s_shape(-x, -t.right, -t.top_right),
    ff.Cosine: _cosine,
    ff.Spike: lambda t, x: np.exp(-np.abs(10 * (x - t.center) / t.width)),
    ff.Concave: _concave,
    ff.Arc: _arc,
    ff.SemiEllipse: lambda t, x: np.minimum(
        2 * np.sqrt(np.maximum((x - t.left) * (t.right - x), 0)) / (t.right - t.left), 1
    ),
}


def formula(text, values):
    """The value of the tests' own formulas, which keep to what Python also reads."""
    functions = {name: getattr(np, name) for name in ("abs", "cos", "exp", "sin", "sqrt", "tanh")}
    return eval(text.replace("^", "**"), {**functions, "max": np.maximum, "min": np.minimum}, dict(values))


def membership(term, x, others=()):
    """`others` holds the values of the names that a formula may use besides ``x``."""
    x = np.asarray(x, dtype=float)
    with np.errstate(all="ignore"):
        if type(term) in VERTICES:
            unit = _polyline(VERTICES[type(term)](term), x)
        elif type(term) in CURVES:
            unit = CURVES[type(term)](term, x)
        else:
            unit = np.clip(formula(term.text, {"x": x, **dict(others)}), 0, 1)
    return np.where(np.isnan(x), np.nan, term.height * unit)


def places(term):
    """Every x where a term may have a jump, a corner or a narrow top."""
    if isinstance(term, ff.IntervalType2):
        return places(term.lower) + places(term.upper)
    if type(term) in VERTICES:
        return [x for x, _ in VERTICES[type(term)](term)]
    if isinstance(term, ff.Cosine):
        return [term.center + side * term.width / 2 for side in (-1, 0, 1)]
    if isinstance(term, ff.SemiEllipse):
        return [term.left, (term.left + term.right) / 2, term.right]
    not_places = ("height", "sigma", "slope", "width", "text", "parsed")
    return [value for name, value in vars(term).items() if not name.endswith(not_places)]


def inverse(term, degrees):
    """Where a term that only rises, or only falls, first reaches `degrees`: by halving an interval."""
    middle, reach = np.mean(places(term)), 2.0**40
    below, above = np.full_like(degrees, middle - reach), np.full_like(degrees, middle + reach)
    if membership(term, below[:1]) > membership(term, above[:1]):
        below, above = above, below
    for _ in range(100):
        halfway = (below + above) / 2
        reached = membership(term, halfway) >= degrees
        below, above = np.where(reached, below, halfway), np.where(reached, halfway, above)
    return above
