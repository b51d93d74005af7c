"""Quick timings while working on the engine: ``pytest benchmarks -k gaussians``."""

import pytest

from .systems import SYSTEMS, rows


@pytest.mark.parametrize("name", SYSTEMS)
def test_evaluate(benchmark, name):
    system = SYSTEMS[name]()
    benchmark(system.evaluate, rows(system, 100_000), threads=1)


@pytest.mark.parametrize("stage", ["fuzzify", "fire", "defuzzify"])
def test_stage(benchmark, stage):
    system = SYSTEMS["triangles49"]()
    X = rows(system, 10_000)
    benchmark(getattr(system, stage), system.fire(X) if stage == "defuzzify" else X, threads=1)


@pytest.mark.parametrize("name", SYSTEMS)
def test_one_row(benchmark, name):
    system = SYSTEMS[name]()
    benchmark(system, *rows(system, 1)[0].tolist())
