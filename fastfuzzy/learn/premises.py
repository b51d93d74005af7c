"""The conditions that ANFIS starts from: clusters of the rows, or a grid."""

import math
from itertools import product

import numpy as np
from scipy.cluster.vq import kmeans
from sklearn.cluster import kmeans_plusplus

from fastfuzzy.errors import FuzzyError
from fastfuzzy.inference.graph import Floats
from fastfuzzy.learn.examples import Examples, Indices
from fastfuzzy.learn.network import BELL, EXPONENT, MAX_RULES, Conditions
from fastfuzzy.learn.partitions import HALF_HEIGHT

_MOST_CLUSTERED_ROWS = 4096
_TARGET_EMPHASIS = 0.5  # of the targets beside all the inputs, in the distance between rows
_REACH = 0.7  # from a centre to a membership of 1/2, for one input
_BELL_SLOPE = 2.0


def clustered(
    examples: Examples, n_rules: int, shape: str, rng: np.random.RandomState
) -> tuple[Conditions, Floats]:
    """A rule at the centre of each cluster, with a term of its own on each input that varies."""
    rows, used = rng.permutation(len(examples.X))[:_MOST_CLUSTERED_ROWS], _varying(examples)
    if not len(used):
        return _terms(used, np.zeros(0), 1.0, [[]], shape)
    X = examples.X[rows][:, used]
    size = math.sqrt(np.square(X).sum() / len(X))
    points = np.hstack([X, examples.Y[rows] * _TARGET_EMPHASIS * size])
    seeds, _ = kmeans_plusplus(
        points, min(n_rules, max(len(rows) // 2, 1)), random_state=rng, n_local_trials=2
    )
    centers = kmeans(points, seeds, thresh=1e-2)[0][:, : len(used)]
    # Distances grow with the number of inputs, and wider terms keep the rules overlapping.
    reach = _REACH * math.sqrt(max(size, 1.0))
    rules = np.arange(centers.size).reshape(centers.shape).tolist()
    return _terms(np.tile(used, len(centers)), centers.ravel(), reach, rules, shape)


def gridded(examples: Examples, n_terms: int, shape: str) -> tuple[Conditions, Floats]:
    """A rule for each combination of `n_terms` evenly spaced terms on each input that varies."""
    used = _varying(examples)
    if n_terms ** len(used) > MAX_RULES:
        raise FuzzyError(
            f"a grid of {n_terms} terms on each of {len(used)} inputs has more than {MAX_RULES:,} rules; "
            "use fewer terms or inputs, or init='cluster'"
        )
    low, high = examples.X.min(axis=0)[used], examples.X.max(axis=0)[used]
    centers = np.linspace(low, high, n_terms).T
    reaches = np.repeat((high - low) / (2 * (n_terms - 1)), n_terms)
    rules = product(*(range(first, first + n_terms) for first in range(0, centers.size, n_terms)))
    return _terms(np.repeat(used, n_terms), centers.ravel(), reaches, list(map(list, rules)), shape)


def _varying(examples: Examples) -> Indices:
    return np.flatnonzero(examples.X.any(axis=0))


def _terms(
    inputs: Indices, centers: Floats, reaches: Floats | float, rules: list[list[int]], shape: str
) -> tuple[Conditions, Floats]:
    """Terms whose memberships are 1/2 at `reaches` from their centres."""
    shapes = np.zeros((len(centers), 4))
    shapes[:, 0] = centers
    shapes[:, 1] = (1.0 if shape == "bell" else HALF_HEIGHT) / reaches
    shapes[:, 2] = math.log(_BELL_SLOPE) if shape == "bell" else 0.0
    kinds = np.full(len(centers), BELL if shape == "bell" else EXPONENT)
    return Conditions(kinds, inputs, [[2 * term for term in rule] for rule in rules]), shapes
