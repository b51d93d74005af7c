"""Seeded random systems, and comparisons by answers."""

from dataclasses import replace

import numpy as np

import fastfuzzy as ff
from fastfuzzy.inference.operators import S_NORMS, T_NORMS
from fastfuzzy.inference.rules import Conclusion, Hedged, Is, Join

ODD_NAMES = [
    *[
        "two words",
        "qualité",
        "温度",
        "is",
        "very",
        "min",
        "x",
        "TERM",
        "1st",
        "a-b",
        "a_b",
        "a.b",
        "it's",
        '"',
    ],
    *["#x", "%x", "a//b", "(*", "[Rules]", "a:b=c", "one\ntwo", " ", "');system('ls", "<b>", "END_VAR", "\\"],
]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def rows(system, count=40, seed=0, margin=0.0):
    """Random rows in the ranges widened by `margin`, after the two corners."""
    low, high = np.array([variable.range for variable in system.inputs]).T
    fractions = np.random.default_rng(seed).uniform(-margin, 1 + margin, (count, len(low)))
    return np.vstack([low, high, low + fractions * (high - low)])


def answers(system, X):
    return system.evaluate(X).reshape(len(X), -1)


def sampled(system, points, scheme):
    outputs = [replace(output, sampling=ff.Sampling(points, scheme)) for output in system.outputs]
    return ff.System(system.inputs, outputs, system.blocks)


def widths(system):
    return np.array([output.range[1] - output.range[0] for output in system.outputs])


def assert_close(system, actual, expected, tolerance):
    """Compare to a fraction of each output's range."""
    np.testing.assert_allclose(actual / widths(system), expected / widths(system), rtol=1e-9, atol=tolerance)


def assert_same_answers(system, other, margin=0.0, tolerance=3e-5):
    X = rows(system, margin=margin)
    assert_close(system, answers(other, X), answers(system, X), tolerance)


def every_shape(rng):
    a, b, c, d = np.sort(rng.uniform(-1, 11, 4)).tolist()
    width, slope = rng.uniform(1, 4, 2).tolist()
    return [
        ff.Triangle(a, b, d),
        ff.Triangle(a, a, d),
        ff.Trapezoid(a, b, c, d),
        ff.Trapezoid(0, 0, 10, 10),
        ff.Ramp(a, d),
        ff.Ramp(d, a),
        ff.Rectangle(a, d),
        ff.Step(b),
        ff.Step(c, rising=False),
        ff.Gaussian(b, width),
        ff.TwoSidedGaussian(b, width, c, slope),
        ff.Bell(b, width, 2),
        ff.Sigmoid(b, -slope),
        ff.SigmoidDifference(a, slope, d, slope),
        # Those above are common to all the formats.
        ff.SigmoidProduct(a, slope, d, -width),
        ff.SShape(a, d),
        ff.ZShape(a, d),
        ff.PiShape(a, b, c, d),
        ff.Cosine(b, 3 * width),
        ff.Spike(b, 5 * width),
        ff.Concave(a, c),
        ff.Arc(d, a),
        ff.SemiEllipse(a, d),
        ff.Points([(a, 0.25), (b, 1), (b, 0.5), (d, 0.125)]),
        ff.Triangle(a, c, d, height=0.75),
        ff.Formula(f"1 - 1e-1 * (x - {b})^2"),
    ]


def random_system(seed, daring):
    """A small system that takes each feature beyond the plainest with the chance `daring`."""
    rng = np.random.default_rng(seed)

    def dare():
        return rng.random() < daring

    def names(prefix, count):
        odd = rng.permutation(ODD_NAMES)
        return [str(odd[index]) if rng.random() < 0.3 else f"{prefix}{index}" for index in range(count)]

    def sets():
        return {name: pick(rng, every_shape(rng)[: None if dare() else 14]) for name in names("t", 3)}

    def values():
        kinds = [lambda: ff.Constant(rng.uniform(0, 10)), lambda: ff.Linear(rng.normal(size=3), rng.normal())]
        return {name: pick(rng, kinds)() for name in names("t", 3)}

    def hedges():
        return (
            pick(rng, ["not", "not", "very", "somewhat", "extremely", "intensely", "seldom", 4.0]),
        ) * dare()

    def claim(variable):
        term = None if dare() and dare() else pick(rng, list(variable.terms))
        return Is(variable.name, term, ("not",) * (rng.random() < 0.2) + hedges())

    def condition(depth=0):
        chosen = rng.permutation(3)[: rng.integers(1, 4)]
        parts = [condition(1) if not depth and dare() else claim(inputs[index]) for index in chosen]
        joined = Join(pick(rng, ["and", "or"]), tuple(parts)) if len(parts) > 1 else parts[0]
        return Hedged(outer, joined) if (outer := hedges()) else joined

    def rule():
        concluded = [output for output in outputs if rng.random() < 0.7] or outputs[:1]
        parts = [
            Conclusion(output.name, pick(rng, list(output.terms)), hedges() * dare(), hedges() * dare())
            for output in concluded
        ]
        return ff.Rule(condition(), tuple(parts), pick(rng, [1.0, 1.0, rng.random()]))

    titles = names("v", 5)
    inputs = [
        ff.Variable(name, (0, 10), sets(), clamp=dare(), description=name * dare()) for name in titles[:3]
    ]
    is_sugeno = rng.random() < 0.5
    outputs = [ff.Variable(name, (0, 10), values() if is_sugeno != dare() else sets()) for name in titles[3:]]
    if dare():
        outputs[0] = replace(
            outputs[0], **pick(rng, [{"default": 5}, {"default": 1}, {"hold": True}, {"clamp": True}])
        )
    if dare():
        outputs[1] = replace(outputs[1], aggregation=pick(rng, S_NORMS))
    rules = [rule() for _ in range(rng.integers(2, 6))]
    if dare():
        rules.append(ff.Rule(None, (Conclusion(outputs[0].name, next(iter(outputs[0].terms))),)))
    if dare():
        method = pick(rng, ["first", "last", "highest", "lowest", "threshold", "proportional"])
        activation = ff.Activation(method, **{"threshold": 0.3} if method in ("first", "threshold") else {})
        rules.append(
            ff.RuleBlock([rule(), rule()], name="more", conjunction="product", activation=activation)
        )
    conjunction, disjunction = pick(rng, [("min", "max"), ("min", "max"), ("product", "probor")])
    return ff.System(
        inputs,
        outputs,
        rules,
        conjunction=pick(rng, T_NORMS) if dare() else conjunction,
        disjunction=pick(rng, S_NORMS[:2] + S_NORMS[3:]) if dare() else disjunction,
        implication=pick(rng, T_NORMS[:3] if dare() else T_NORMS[:2]),
        aggregation=pick(rng, ["max", "max", "sum"]),
        name=names("system", 1)[0],
        description=pick(rng, ODD_NAMES) * dare(),
    )


def written(format, count, daring):
    """The first `count` random systems that a format can say, with their texts."""
    pairs = []
    for seed in range(50 * count):
        system = random_system(seed, daring)
        try:
            pairs.append((system, ff.formats.dumps(system, format)))
        except ff.FuzzyError as error:
            if not str(error).startswith(f"the .{format} format cannot say"):
                raise
        if len(pairs) == count:
            return pairs
    raise AssertionError(f"the {format} writer refuses nearly everything")
