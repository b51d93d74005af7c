"""Cognitive maps under ASV."""

import time

import numpy as np

import fastfuzzy as ff

from .map_models import FIRST_STEP, dense_weights, small_weights, sparse_weights, states

WORK = {"small": (small_weights, 50_000), "dense": (dense_weights, 256), "sparse": (sparse_weights, 1)}


def _maps():
    if not hasattr(ff, "maps"):
        raise NotImplementedError("this commit has no cognitive maps")
    return ff.maps


class Step:
    params = (tuple(WORK), ("float64", "float32"))
    param_names = ("map", "dtype")
    timer = time.process_time

    def setup(self, name, dtype):
        make, count = WORK[name]
        weights = make()
        self.model, self.states = _maps().CognitiveMap(weights), states(weights, count, dtype)
        self.model.step(self.states)

    def time_ten_steps(self, name, dtype):
        self.model.step(self.states, 10, threads=1)


class SmallMap:
    timer = time.process_time

    def setup(self):
        self.model, self.states = _maps().CognitiveMap(small_weights()), states(small_weights(), 20_000)
        self.ranges = {(cause, effect): (w - 0.1, w + 0.1) for cause, effect, w in self.model.edges}
        self.series = self.model.trajectory(self.states[:50], 4).swapaxes(0, 1)
        self.model.settle(self.states[0])
        ff.maps.from_series(self.series[:2])

    def time_settle_one(self):
        self.model.settle(self.states[0])

    def time_settle_many(self):
        self.model.settle(self.states, threads=1)

    def time_influence_of_pairs(self):
        ff.maps.influence(self.model, "C1", up_to=2)

    def time_monte_carlo(self):
        ff.maps.monte_carlo(self.model, self.ranges, draws=10_000, threads=1)

    def time_learn(self):
        ff.maps.from_series(self.series)


class Neutrosophic:
    timer = time.process_time

    def setup(self):
        weights = small_weights()
        entries = np.where(np.abs(weights) > 0.9, "I", weights.round(2).astype(str))
        self.model = _maps().NeutrosophicMap.from_matrix(entries.tolist(), map(str, range(20)))

    def time_hidden_pattern(self):
        self.model.hidden_pattern(["0", "1"])


class NewProcess:
    def setup(self):
        _maps()
        exec(FIRST_STEP)  # fills the disk cache

    def timeraw_first_step(self):
        return FIRST_STEP
