"""Rule discovery, genetic tuning and the drift monitor under ASV."""

import time

import numpy as np

import fastfuzzy as ff


def table(n_rows, n_inputs=4):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_inputs))
    return X, np.sin(6 * X[:, 0] * X[:, 1]) + 4 * (X[:, 2] - 0.5) ** 2 + X[:, 3] + rng.normal(0, 0.1, n_rows)


def generation(X, y, shape, size):
    """What `GeneticRegressor` scores: five folds with a trend, and five sets on every input."""
    from fastfuzzy.learn import chromosomes, discovery, examples, splits

    rows = examples.Examples(X, y[:, None], np.ones(len(X)), [], [])
    genome = chromosomes.Genome(X.shape[1], X.shape[1], 5, [shape], trend=True)
    population = genome.plain([range(X.shape[1])] * size)
    population[:, chromosomes.N_SETS : -3 : chromosomes.GENES_PER_INPUT] = 5
    scorer = discovery.Discovery(*splits.folds(rows, 5, np.random.default_rng(0)), trend=True)
    return lambda max_rules, threads=1: scorer.score(genome.decode(population), max_rules, threads)


def require(name):
    if not hasattr(getattr(ff, "learn", None), name):
        raise NotImplementedError


class Fitness:
    params = (("triangle", "bell"), (1000, 10_000))
    param_names = ("shape", "rows")
    timer = time.process_time

    def setup(self, shape, n_rows):
        require("GeneticRegressor")
        self.score = generation(*table(n_rows), shape, 40)

    def time_generation(self, shape, n_rows):
        self.score(100)


class Fit:
    params = (4, 50)
    param_names = ("inputs",)
    timer = time.process_time

    def setup(self, n_inputs):
        require("GeneticRegressor")
        self.X, self.y = table(3000, n_inputs)

    def time_genetic(self, n_inputs):
        ff.learn.GeneticRegressor(generations=10, random_state=0).fit(self.X, self.y)

    def time_wang_mendel(self, n_inputs):
        ff.learn.WangMendelRegressor(max_inputs=None).fit(self.X, self.y)


class Stream:
    params = (10, 10_000)
    param_names = ("batch",)
    timer = time.process_time

    def setup(self, batch):
        require("AdaptiveRegressor")
        self.model = ff.learn.AdaptiveRegressor(ff.learn.WangMendelRegressor(3)).fit(*table(2000))
        self.X, self.y = table(batch)
        self.model.partial_fit(*table(1000))

    def time_partial_fit(self, batch):
        self.model.partial_fit(self.X, self.y)
