"""Ordering points by several objectives, all of which are minimised."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def pareto_front(scores: Floats) -> Indices:
    """The rows that no other beats, by their first objective. Of equal rows, only the earliest is kept."""
    order = np.lexsort(scores.T[::-1])
    ranked = scores[order]
    if scores.shape[1] == 1:
        return order[:1]
    if scores.shape[1] == 2:
        return order[np.r_[True, ranked[1:, 1] < np.minimum.accumulate(ranked[:-1, 1])]]
    no_worse = np.tri(len(ranked), k=-1, dtype=bool)
    for column in ranked.T:
        no_worse &= column <= column[:, None]
    return order[~no_worse.any(axis=1)]


def best_first(scores: Floats, count: int) -> Indices:
    """The `count` best rows: front after front, and within a front the least crowded first (NSGA-II)."""
    if scores.shape[1] == 1:
        return np.argsort(scores[:, 0], kind="stable")[:count]
    chosen: list[Indices] = []
    is_left = np.ones(len(scores), dtype=bool)
    while sum(map(len, chosen)) < count and len(left := np.flatnonzero(is_left)):
        front = left[pareto_front(scores[left])]
        chosen.append(front[_least_crowded_first(scores[front])])
        is_left[front] = False
    return np.concatenate(chosen)[:count]


def _least_crowded_first(scores: Floats) -> Indices:
    room = np.zeros(len(scores))
    for column in np.clip(scores, -1e300, 1e300).T:
        order = np.argsort(column, kind="stable")
        values = column[order]
        if values[-1] > values[0]:
            room[order[1:-1]] += (values[2:] - values[:-2]) / (values[-1] - values[0])
        room[order[[0, -1]]] = np.inf
    return np.argsort(-room, kind="stable")
