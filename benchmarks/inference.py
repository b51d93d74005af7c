"""The inference engine under ASV. One-thread cases use CPU time, which a busy machine disturbs least."""

import time

import numpy as np

import fastfuzzy as ff

from .systems import FIRST_ANSWER, SYSTEMS, grid_definition, rows


class Evaluate:
    params = tuple(SYSTEMS)
    param_names = ("system",)
    timer = time.process_time

    def setup(self, name):
        self.system = SYSTEMS[name]()
        self.X = rows(self.system, 100_000)
        self.system.evaluate(self.X[:1])

    def time_evaluate(self, name):
        self.system.evaluate(self.X, threads=1)


class Stages:
    params = ("triangles49", "gaussians", "sugeno")
    param_names = ("system",)
    timer = time.process_time

    def setup(self, name):
        self.system = SYSTEMS[name]()
        self.X = rows(self.system, 10_000)
        self.strengths = self.system.fire(self.X)
        self.system.fuzzify(self.X[:1])
        self.system.defuzzify(self.strengths[:1], self.X[:1])

    def time_fuzzify(self, name):
        self.system.fuzzify(self.X, threads=1)

    def time_fire(self, name):
        self.system.fire(self.X, threads=1)

    def time_defuzzify(self, name):
        self.system.defuzzify(self.strengths, self.X, threads=1)


class Layouts:
    params = ("float32", "fortran", "mapping")
    param_names = ("layout",)
    timer = time.process_time

    def setup(self, layout):
        self.system = SYSTEMS["triangles49"]()
        X = np.asfortranarray(rows(self.system, 100_000))
        forms = {
            "float32": X.astype(np.float32, "C"),
            "fortran": X,
            "mapping": {"x0": X[:, 0], "x1": X[:, 1]},
        }
        self.X = forms[layout]
        self.system.evaluate(X[:1])

    def time_evaluate(self, layout):
        self.system.evaluate(self.X, threads=1)


class OneRow:
    timer = time.process_time

    def setup(self):
        self.system = SYSTEMS["triangles49"]()
        self.X = rows(self.system, 1)
        self.system(0.3, 0.6)

    def time_by_position(self):
        self.system(0.3, 0.6)

    def time_by_name(self):
        self.system(x0=0.3, x1=0.6)

    def time_as_array(self):
        self.system.evaluate(self.X)


class Build:
    params = (2, 4, 6)
    param_names = ("inputs",)
    timer = time.process_time

    def setup(self, n_inputs):
        self.definition = grid_definition(n_inputs, 5)

    def time_text_to_first_answer(self, n_inputs):
        ff.System(*self.definition)(*[0.5] * n_inputs)


class TenMillionRows:
    params = (1, 2)
    param_names = ("threads",)

    def setup(self, threads):
        self.system = SYSTEMS["triangles49"]()
        self.X = np.random.default_rng(0).random((10_000_000, 2), dtype=np.float32)

    def time_evaluate(self, threads):
        self.system.evaluate(self.X, threads=threads)

    def peakmem_evaluate(self, threads):
        self.system.evaluate(self.X, threads=threads)


class Import:
    def timeraw_import(self):
        return "import fastfuzzy"

    def timeraw_first_answer(self):
        return FIRST_ANSWER


class Accuracy:
    """A faster integrator must not be a rougher one. The reference's own error is about 1e-10."""

    params = ("triangles49", "trapezoids", "gaussians")
    param_names = ("system",)
    unit = "share of the range"

    def track_centroid_error(self, name):
        system = SYSTEMS[name]()
        X, y = rows(system, 50), (np.arange(100_000) + 0.5) / 100_000
        terms = system.outputs[0].terms
        concluded = np.array([rule.conclusions[0].term for rule in system.rules])
        strengths, union = system.fire(X), 0.0
        for term, shape in terms.items():
            heights = strengths[:, concluded == term].max(axis=1, initial=0.0)
            union = np.maximum(union, np.minimum(heights[:, None], shape(y)))
        return float(np.abs(system.evaluate(X) - union @ y / union.sum(axis=1)).max())
