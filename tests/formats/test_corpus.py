"""Other people's models against other programs' answers."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import fastfuzzy as ff
from fastfuzzy.formats import FORMATS, dumps, loads
from tests.formats.models import answers, assert_close, assert_same_answers, sampled

MODELS = Path(os.environ.get("FASTFUZZY_CORPUS", "no corpus"), "models")

FRAGMENTS = ["membershipFunctionsDemo", "scarledOLD", "junit4", "on_line_variable"]
FRAGMENTS += [f"junit_{kind}" for kind in ("cosine", "dsigm", "gauss", "gbell", "piecewise_linear")]
FRAGMENTS += [f"junit_{kind}" for kind in ("sigmoid", "singletons", "trape", "triang")]
BROKEN = {
    **{f"{name}.fcl": "has no output" for name in FRAGMENTS},
    "container_crane.fcl": "'power' has no term 'pos_big'",
    "membershipWithVariables.fcl": "term 'low' of 'out' depends on the input 'low'",
    "noRules.fcl": "has no input",
}


def models(*formats, table=None):
    paths = [path for format in formats for path in sorted(MODELS.glob(f"{format}/**/*.{format}"))]
    paths = [path for path in paths if path.name not in BROKEN]
    paths = [path for path in paths if table is None or path.with_suffix(table).exists()]
    skip = pytest.param(None, marks=pytest.mark.skip(reason="set FASTFUZZY_CORPUS to the conformance files"))
    cases = [pytest.param(path, id=path.relative_to(MODELS).as_posix()) for path in paths]
    return pytest.mark.parametrize("path", cases or [skip])


def columns(path):
    header = path.read_text().partition("\n")[0].strip().split(",")
    return dict(zip(header, np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T, strict=True))


@models("fll", table=".fld")
def test_fll_meets_its_table(path):
    system = ff.load(path)
    X, expected = np.hsplit(np.loadtxt(path.with_suffix(".fld"), skiprows=1), [len(system.inputs)])
    assert_close(system, answers(system, X), expected, 1e-3 if path.stem == "laundry" else 1e-4)
    coarse = answers(ff.load(path, exact=False), X)
    np.testing.assert_allclose(coarse, expected, rtol=0, atol=1e-4 if path.stem == "discrete" else 1e-6)


@models("fis", table=".csv")
def test_fis_meets_its_table(path):
    system, table = ff.load(path), columns(path.with_suffix(".csv"))
    X = np.column_stack([table[f"in{n + 1}"] for n in range(len(system.inputs))])
    names = [f"out{n + 1}" for n in range(len(system.outputs))]
    assert_close(system, answers(system, X), np.column_stack([table[name] for name in names]), 2e-4)
    if not ("out1:sampled" in table or system.outputs[0].defuzzifier == "weighted_average"):
        return
    coarse = np.column_stack([table.get(f"{name}:sampled", table[name]) for name in names])
    coarse = np.where(np.isnan(coarse), [sum(output.range) / 2 for output in system.outputs], coarse)
    np.testing.assert_allclose(answers(ff.load(path, exact=False), X), coarse, rtol=1e-12, atol=1e-9)


@models("fcl", table=".csv")
def test_fcl_meets_its_table(path):
    system, table = ff.load(path), columns(path.with_suffix(".csv"))
    X = np.column_stack([table[variable.name] for variable in system.inputs])
    expected = np.column_stack([table[f"{output.name}:sampled"] for output in system.outputs])
    # The output sets of these two are only five and ten of jFuzzyLogic's samples wide. Its sampling is the
    # whole difference: the same samples give its table, below, and finer ones give our answers.
    is_coarse = path.stem in ("ip", "block")
    assert_close(system, answers(system, X), expected, 5e-2 if is_coarse else 5e-3)
    if is_coarse:
        assert_close(system, answers(system, X), answers(sampled(system, 100_000, "left"), X), 1e-4)
    # jFuzzyLogic misses this one's vertical edges by a rounding error, as the next test shows.
    tolerance = 1e-3 if path.stem == "junit_shashankrao" else 1e-8
    assert_close(system, answers(ff.load(path, exact=False), X), expected, tolerance)


def test_jfuzzylogic_drifts_off_an_edge_by_adding_up_its_steps(corpus):
    (path,) = corpus.glob("models/**/junit_shashankrao.fcl")
    system, table = ff.load(path), columns(path.with_suffix(".csv"))
    y, terms = np.cumsum([-1] + [0.002] * 999), system.outputs[0].terms
    assert 0 < y[500] < 1e-15
    sets = np.array([terms[rule.conclusions[0].term](y) for rule in system.rules])
    union = np.minimum(system.fire(table)[:, :, None], sets).max(axis=1)
    centroids = union @ y / np.maximum(union.sum(axis=1), 1e-300)
    np.testing.assert_allclose(centroids, table["ta:sampled"], rtol=0, atol=1e-12)


@models("fll", "fis", "fcl")
def test_conversions_keep_the_answers_or_are_refused(path):
    system = ff.load(path)
    assert loads(dumps(system, "json"), "json") == system
    for format in FORMATS[1:]:
        try:
            text = dumps(system, format)
        except ff.FuzzyError as error:
            assert f".{format} format cannot say" in str(error)  # noqa: PT017
        else:
            assert_same_answers(system, loads(text, format))


@models("fll", "fis", "fcl")
def test_the_last_line_need_not_end(path):
    text = path.read_text(errors="backslashreplace")
    assert loads(text.rstrip(), path.suffix[1:]) == loads(text, path.suffix[1:])


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_gets_its_line_and_cause(corpus, name):
    (path,) = corpus.glob(f"models/**/{name}")
    with pytest.raises(ff.FuzzyError, match=rf"line \d+: .*{re.escape(BROKEN[name])}"):
        ff.load(path)
