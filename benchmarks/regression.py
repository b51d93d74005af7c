"""The particle swarm and fuzzy regression under ASV, on one thread and by CPU time."""

import time
from functools import partial

import numpy as np

import fastfuzzy as ff

from .problems import FUNCTIONS, curved_table, linear_table, rosenbrock, sign_trap


def regression():
    if not hasattr(ff, "regression"):
        raise NotImplementedError("this commit has no regression")
    return ff.regression


class Swarm:
    params = ("compiled", "vectorised", "plain")
    param_names = ("objective",)
    timer = time.process_time

    def setup(self, kind):
        regression()
        objective = {"compiled": rosenbrock, "vectorised": FUNCTIONS["rosenbrock"][0], "plain": sum}[kind]
        self.run = partial(
            ff.optimize.particle_swarm, objective, [(-2, 2)] * 20, vectorized=kind == "vectorised"
        )
        self.run(iterations=1)

    def time_1000_rounds(self, kind):
        self.run()


_CASES = {
    "tanaka": lambda fr: (fr.PossibilisticRegressor(), linear_table(100_000, 5)),
    "lee_tanaka": lambda fr: (fr.PossibilisticRegressor(method="lee-tanaka"), linear_table(100_000, 5)),
    "diamond": lambda fr: (fr.FuzzyLeastSquares(), linear_table(100_000, 10)),
    "alpha_cuts": lambda fr: (fr.FuzzyLeastSquares(), linear_table(100_000, 15, fuzzy_inputs=True)),
    "sign_trap": lambda fr: (fr.FuzzyLeastSquares(fuzzy_intercept=False), sign_trap(200, 15)),
    "absolute": lambda fr: (fr.SwarmRegressor("absolute"), linear_table(5_000, 5)),
    "tef": lambda fr: (fr.SwarmRegressor("tef"), linear_table(1_000, 5)),
    "trimmed": lambda fr: (fr.SwarmRegressor("trimmed"), linear_table(1_000, 5, fuzzy_inputs=True)),
    "network": lambda fr: (fr.PolynomialNetworkRegressor(), curved_table(5_000, 10)),
    "fuzzy_network": lambda fr: (fr.PolynomialNetworkRegressor(), linear_table(1_000, 5, fuzzy_inputs=True)),
    "granular": lambda fr: (fr.GranularRegressor(), curved_table(2_000, 8)),
}


class Regression:
    params = tuple(_CASES)
    param_names = ("method",)
    timer = time.process_time

    def setup(self, name):
        self.model, (self.X, self.y) = _CASES[name](regression())
        self.model.fit(self.X, self.y)

    def time_fit(self, name):
        self.model.fit(self.X, self.y)

    def time_predict_fuzzy(self, name):
        self.model.predict_fuzzy(self.X)


class Quality:
    """A faster search must not be a poorer one."""

    def setup(self):
        regression()

    def track_nodes_to_a_certificate(self):
        return ff.regression.FuzzyLeastSquares(fuzzy_intercept=False).fit(*sign_trap(200, 15)).n_iter_

    def track_network_error(self):
        X, y = curved_table(4_000, 10)
        return 1 - ff.regression.PolynomialNetworkRegressor().fit(X[::2], y[::2]).score(X[1::2], y[1::2])

    def track_median_of_rosenbrock(self):
        return np.median(
            [ff.optimize.particle_swarm(rosenbrock, [(-2, 2)] * 20, rng=k).fun for k in range(51)]
        )
