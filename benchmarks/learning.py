"""ANFIS, additive models and fuzzy trees under ASV."""

import time

import numpy as np

import fastfuzzy as ff

LEARNERS = tuple(
    kind + task for kind in ("ANFIS", "Additive", "FuzzyTree") for task in ("Regressor", "Classifier")
)


def friedman(n_rows, name="Regressor", seed=0):
    """Friedman's first problem: five inputs that matter and five that do not. Classes are its thirds."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 10))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    y += rng.normal(size=n_rows)
    return X, np.digitize(y, [12, 16.5]) if name.endswith("Classifier") else y


def learner(name):
    if not hasattr(getattr(ff, "learn", None), name):
        raise NotImplementedError
    return getattr(ff.learn, name)()


class Fit:
    params = LEARNERS, (500, 10_000)
    param_names = ("learner", "rows")
    timer = time.process_time

    def setup(self, name, n_rows):
        self.learner, self.data = learner(name), friedman(n_rows, name)

    def time_fit(self, name, n_rows):
        self.learner.fit(*self.data)


class Fitted:
    params = LEARNERS
    param_names = ("learner",)
    timer = time.process_time

    def setup(self, name):
        self.learner = learner(name).fit(*friedman(2_000, name))
        self.X, self.y = friedman(100_000, name, seed=1)
        self.learner.predict(self.X[:1])

    def time_predict(self, name):
        self.learner.predict(self.X)

    def track_error(self, name):
        """The share of the variance left unexplained, or of the labels missed."""
        return 1 - self.learner.score(self.X, self.y)


class Fuzzify:
    params = ("quantile", "c-means")
    param_names = ("method",)
    timer = time.process_time

    def setup(self, method):
        self.fuzzifier, self.X = learner("Fuzzifier").set_params(method=method), friedman(100_000)[0]

    def time_fit_transform(self, method):
        self.fuzzifier.fit_transform(self.X)
