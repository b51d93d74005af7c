"""Interval type-2 systems against two other libraries, and against answers worked out by hand."""

import math
import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastfuzzy as ff

NAMES = ("low", "middle", "high")
TABLE = [(a, b, NAMES[(i + 2 * j) % 3]) for i, a in enumerate(NAMES) for j, b in enumerate(NAMES)]
RULES = [f"if a is {a} and b is {b} then y is {y}" for a, b, y in TABLE]
TOPS = dict(zip(NAMES, (0.1, 0.45, 0.9), strict=True))
X = np.random.default_rng(0).random((8, 2))


def upper_corners(top):
    return top - 0.6, top, top + 0.5


def lower_corners(top):
    return top - 0.45, top, top + 0.4


def controller(**options):
    terms = {
        name: ff.IntervalType2(ff.Triangle(*upper_corners(top)), ff.Triangle(*lower_corners(top), height=0.7))
        for name, top in TOPS.items()
    }
    a, b, y = (ff.Variable(name, (0, 1), terms) for name in "aby")
    return ff.System([a, b], [y], RULES, **options)


@pytest.fixture(scope="module")
def pyit2fls():
    with warnings.catch_warnings(action="ignore"):
        return pytest.importorskip("pyit2fls")


def footprint(pyit2fls, top):
    upper, lower = [*upper_corners(top), 1.0], [*lower_corners(top), 0.7]
    return pyit2fls.IT2FS(np.linspace(0, 1, 4001), pyit2fls.tri_mf, upper, pyit2fls.tri_mf, lower)


@pytest.mark.parametrize(("norm", "implication"), [("min", "mamdani"), ("product", "larsen")])
def test_mamdani_agrees_with_ferrifuzz(norm, implication):
    ferrifuzz = pytest.importorskip("ferrifuzz")
    peer, mf = ferrifuzz.FuzzySystem(norm, implication=implication, resolution=50_000), ferrifuzz.mf
    for add, name in ((peer.add_input, "a"), (peer.add_input, "b"), (peer.add_output, "y")):
        variable = ferrifuzz.Variable(name, 0, 1)
        for term, top in TOPS.items():
            variable[term] = mf.it2(mf.triangle(*upper_corners(top)), mf.triangle(*lower_corners(top)), 0.7)
        add(variable)
    peer.add_rules(RULES)
    system, rows = controller(conjunction=norm, implication=norm), [{"a": a, "b": b} for a, b in X]
    assert_allclose(system.fire(X), [peer.rule_strengths_interval(row) for row in rows], atol=1e-14)
    assert_allclose(system.interval(X), [peer.compute_interval(row)["y"] for row in rows], atol=2e-5)


@pytest.mark.parametrize("norm", ["min", "product"])
def test_mamdani_agrees_with_pyit2fls(pyit2fls, norm):
    sets = {name: footprint(pyit2fls, top) for name, top in TOPS.items()}
    peer = pyit2fls.IT2Mamdani(getattr(pyit2fls, f"{norm}_t_norm"), pyit2fls.max_s_norm, algorithm="KM")
    peer.add_input_variable("a")
    peer.add_input_variable("b")
    peer.add_output_variable("y")
    for a, b, y in TABLE:
        peer.add_rule([("a", sets[a]), ("b", sets[b])], [("y", sets[y])])
    expected = [peer.evaluate({"a": a, "b": b})[1]["y"] for a, b in X]
    assert_allclose(controller(conjunction=norm, implication=norm).interval(X), expected, atol=2.5e-4)


def test_sugeno_agrees_with_pyit2fls(pyit2fls):
    sets = {name: footprint(pyit2fls, top) for name, top in TOPS.items()}
    peer = pyit2fls.IT2TSK(pyit2fls.product_t_norm, pyit2fls.max_s_norm)
    peer.add_input_variable("a")
    peer.add_input_variable("b")
    peer.add_output_variable("y")
    for a, b, y in TABLE:
        peer.add_rule(
            [("a", sets[a]), ("b", sets[b])], [("y", {"a": TOPS[y], "b": -0.5, "const": 2 * TOPS[y]})]
        )
    y = ff.Variable("y", (0, 3), {name: ff.Linear([top, -0.5], 2 * top) for name, top in TOPS.items()})
    system = ff.System(controller().inputs, [y], RULES, conjunction="product")
    assert_allclose(system.evaluate(X), [peer.evaluate({"a": a, "b": b})["y"] for a, b in X], atol=1e-12)


def always(term, **options):
    x = ff.Variable("x", (0, 1), {"on": ff.Ramp(0, 1)})
    return ff.System([x], [ff.Variable("y", (0, 9), {"t": term}, **options)], "if x is on then y is t")


def test_a_rectangular_footprint():
    # With heights 1 and 1/4, the switch s balances s^2 = (9 - s)^2 / 4.
    system = always(ff.IntervalType2(ff.Rectangle(0, 9), ff.Rectangle(0, 9, height=0.25)))
    assert_allclose(system.interval([1, 0.25]), [[3, 6], [4.5, 4.5]], atol=1e-11)


def test_with_no_lower_set_the_interval_is_the_upper_support():
    system = always(ff.IntervalType2(ff.Triangle(1, 2, 7), ff.Points([(0, 0)])))
    assert_allclose(system.interval([0.5]), [[1, 7]], atol=1e-11)


def test_no_rule_fires():
    term = ff.IntervalType2(ff.Gaussian(4, 2), ff.Gaussian(4, 1))
    assert math.isnan(always(term)(0))
    assert always(term, default=2).interval([0]).tolist() == [[2, 2]]


def test_a_footprint_of_no_width_is_a_type1_system():
    def rebuilt(change):
        a, b, y = (
            replace(one, terms={name: change(term.upper) for name, term in one.terms.items()})
            for one in controller().inputs + controller().outputs
        )
        return ff.System([a, b], [y], RULES)

    plain, doubled = rebuilt(lambda term: term), rebuilt(lambda term: ff.IntervalType2(term, term))
    assert_allclose(doubled.interval(X), plain.interval(X), atol=1e-12)
    assert_allclose(plain.interval(X).T, [plain.evaluate(X)] * 2, atol=1e-15)


def test_what_has_no_type2_meaning_is_refused():
    system = controller()
    with pytest.raises(ff.FuzzyError, match="needs centroid or weighted_average"):
        controller(defuzzifier="mom")
    with pytest.raises(ff.FuzzyError, match="cannot have an activation method"):
        ff.System(system.inputs, system.outputs, ff.RuleBlock(RULES, activation=ff.Activation("first")))
