import numpy as np

import fastfuzzy as ff


def tipper(shift=0.0):
    inputs = [ff.Variable.partition(name, (0, 10), ["poor", "good"]) for name in ("service", "food")]
    tip = ff.Variable.partition("tip", (shift, shift + 30), ["low", "high"])
    rules = "if service is poor or food is poor then tip is low\nif service is good then tip is high"
    return ff.System(inputs, [tip], rules)


def patchy(hold=False):
    """Two outputs. No rule fires for most of the range, and the second output depends on the first."""
    x = ff.Variable("x", (0, 10), {"rare": ff.Triangle(0, 0.1, 0.2)})
    z = ff.Variable("z", (0, 10), {"low": ff.Ramp(11, -1)})
    first = ff.Variable("first", (0, 5), {"line": ff.Linear([1, 1], 0)}, hold=hold, default=2.0, clamp=True)
    second = ff.Variable("second", (0, 99), {"more": ff.Formula("first + z")}, hold=hold)
    rules = "if x is rare then first is line\nif z is low and x is rare then second is more"
    return ff.System([x, z], [first, second], rules)


def rows(count=1000):
    X = np.random.default_rng(0).uniform(0, 10, (count, 2))
    X[9::10, 1] = np.nan
    return X


def cognitive_map(n_concepts=12, density=0.3, **options):
    rng = np.random.default_rng(0)
    shape = n_concepts, n_concepts
    weights = rng.uniform(-1, 1, shape) * (rng.random(shape) < density)
    weights[:, 0] = 0
    return ff.maps.CognitiveMap(weights, **options)
