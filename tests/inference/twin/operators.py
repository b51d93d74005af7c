"""Norms and hedges, as the textbooks give them."""

import numpy as np


def _ratio(above, below, if_zero):
    return np.where(below == 0, if_zero, above / np.where(below == 0, 1, below))


T_NORMS = {
    "min": np.minimum,
    "product": np.multiply,
    "bounded": lambda a, b: np.maximum(np.minimum(a, b) - (1 - np.maximum(a, b)), 0),
    "drastic": lambda a, b: np.where(np.maximum(a, b) == 1, np.minimum(a, b), 0.0),
    "einstein": lambda a, b: a * b / (1 + (1 - a) * (1 - b)),
    "hamacher": lambda a, b: a * _ratio(b, b + a * (1 - b), 0.0),
    "nilpotent": lambda a, b: np.where(np.minimum(a, b) > 1 - np.maximum(a, b), np.minimum(a, b), 0.0),
}
S_NORMS = {
    "max": np.maximum,
    "probor": lambda a, b: np.maximum(a, b) + np.minimum(a, b) * (1 - np.maximum(a, b)),
    "sum": np.add,
    "bounded": lambda a, b: np.minimum(a + b, 1),
    "drastic": lambda a, b: np.where(np.minimum(a, b) == 0, np.maximum(a, b), 1.0),
    "einstein": lambda a, b: (a + b) / (1 + a * b),
    "hamacher": lambda a, b: _ratio(a * (1 - b) + b * (1 - a), (1 - a) + a * (1 - b), 1.0),
    "nilpotent": lambda a, b: np.where(a + b < 1, np.maximum(a, b), 1.0),
}
HEDGES = {
    "not": lambda m: 1 - m,
    "somewhat": np.sqrt,
    "very": lambda m: m**2,
    "extremely": lambda m: m**3,
    "intensely": lambda m: np.where(m <= 0.5, 2 * m**2, 1 - 2 * (1 - m) ** 2),
    "seldom": lambda m: np.where(m <= 0.5, np.sqrt(m / 2), 1 - np.sqrt(np.abs(1 - m) / 2)),
}


def hedged(hedges, degrees):
    """`degrees` has the bounds, one or two, on its first axis. Complementing an interval swaps its ends."""
    for hedge in reversed(hedges):
        degrees = HEDGES[hedge](degrees) if isinstance(hedge, str) else degrees**hedge
        if hedge == "not":
            degrees = degrees[::-1]
    return degrees
