"""Weights from time series. A concept's next value depends on its own column, so each is learnt apart."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fastfuzzy.errors import FuzzyError, finite, one_of, whole
from fastfuzzy.inference.columns import Array
from fastfuzzy.maps.model import CognitiveMap
from fastfuzzy.maps.series import RANGES, Transitions, find_transitions, read_matrix, read_series, read_signs
from fastfuzzy.progress import progress

METHODS = ("regression", "swarm", "genetic", "hebbian")

_ALPHAS = np.logspace(-12, 2, 29)


class _Column(NamedTuple):
    """One effect's transitions, bounds and first weights, over the causes that it may have."""

    signals: Array
    own: Array
    targets: Array
    low: Array
    high: Array
    initial: Array
    squash: CognitiveMap  # of one concept that feeds itself, so that a step is just the squashing

    def errors(self, candidates: Array) -> Array:
        """The sum of squared one-step errors for each row of weights."""
        totals = candidates @ self.signals.T + self.own
        predictions = self.squash.step(totals[..., None], threads=1)[..., 0]
        return np.square(predictions - self.targets).sum(axis=1)  # type: ignore[no-any-return]


def from_series(
    series: Any,
    concepts: Iterable[str] | None = None,
    method: str = "regression",
    *,
    signs: Any = None,
    bound: float = 1.0,
    alpha: float | None = None,
    initial: Any = None,
    iterations: int = 500,
    rate: float = 0.2,
    rng: Any = 0,
    **options: Any,
) -> CognitiveMap:
    """The map that best predicts each state of `series` from the one before. `options` go to `CognitiveMap`.

    Parameters
    ----------
    series
        A (steps, concepts) array or data frame, or a list of them. Steps that touch a NaN are left out.
    method
        "regression" inverts the squashing and solves a bounded ridge problem. "swarm" and "genetic" search,
        and suit any squashing. "hebbian" is Oja's nonlinear rule, stopped where it predicts best.
    signs
        What is known of the edges: 1, -1, or 0 for absent. A mapping from (cause, effect) leaves the others
        free, as NaN does in an array. A map or a data frame allows only its own edges, with their signs.
    bound
        The greatest size of a weight.
    alpha
        The penalty on the squared weights. By default regression chooses it by leaving one step out.
    initial, iterations, rate, rng
        For the other methods: the first weights, the number of rounds, Hebb's learning rate, and the seed.
    """
    from fastfuzzy.jit import key_from

    one_of("method", method, METHODS)
    if finite("bound", bound) <= 0 or finite("rate", rate) <= 0 or finite("alpha", alpha or 0) < 0:
        raise FuzzyError(f"bound and rate must be above 0, and alpha 0 or more; got {bound}, {rate}, {alpha}")
    iterations, generator = whole("iterations", iterations, 1), np.random.default_rng(key_from(rng))
    runs, names = read_series(series, concepts)
    weights, known = np.zeros((len(names), len(names))), read_signs(signs, names)
    blank = CognitiveMap(weights, names, **options)
    if method == "regression" and blank.squash not in ("sigmoid", "tanh", "saturating"):
        raise FuzzyError("regression needs a squash that it can invert; use method='swarm' or 'genetic'")
    steps: Transitions = find_transitions(runs, blank, (known != 0).any(axis=0))
    low, high = np.where(known >= 0, 0.0, -bound), np.where(known <= 0, 0.0, bound)
    first = np.clip(weights if initial is None else read_matrix(initial, names, "initial"), low, high)
    squash = CognitiveMap([[1.0]], squash=blank.squash, steepness=blank.steepness)
    learn: Callable[[_Column], Array] = {
        "regression": lambda column: _regress(column, alpha),
        "hebbian": lambda column: _hebb(column, alpha or 0.0, iterations, rate),
    }.get(method, lambda column: _search(column, method, alpha or 0.0, iterations, generator))
    with progress("learning", len(names), "concept") as bar:
        for effect in range(len(names)):
            if len(causes := np.flatnonzero(known[:, effect] != 0)):
                data = steps.signals[:, causes], steps.own[:, effect], steps.targets[:, effect]
                at = causes, effect
                weights[at] = learn(_Column(*data, low[at], high[at], first[at], squash))
            bar.update()
    return blank.replace(weights=weights)


def _regress(column: _Column, alpha: float | None) -> Array:
    from scipy.optimize import lsq_linear
    from sklearn.linear_model import RidgeCV

    name, steepness = str(column.squash.squash), column.squash.steepness
    low, high = RANGES[name]
    # Each step is weighed by the squashing's slope there: near the ends, the inverse is mostly noise.
    share = np.clip((column.targets - low) / (high - low), 1e-15, 1 - 1e-15)
    if name == "saturating":
        totals, slopes = share, ((column.targets > low) & (column.targets < high)) * 1.0
    else:
        totals, slopes = np.log(share / (1 - share)) / (high - low), share * (1 - share) * (high - low) ** 2
    design = steepness * slopes[:, None] * column.signals
    wanted = slopes * (totals - steepness * column.own)
    if alpha is None:
        alpha = RidgeCV(_ALPHAS, fit_intercept=False, gcv_mode="svd").fit(design, wanted).alpha_
    n_causes = design.shape[1]
    penalised = np.vstack([design, np.sqrt(alpha) * np.eye(n_causes)]), np.pad(wanted, (0, n_causes))
    solution = lsq_linear(*penalised, (column.low, column.high), method="bvls").x
    return np.clip(solution, column.low, column.high)  # type: ignore[no-any-return]


def _search(column: _Column, method: str, alpha: float, iterations: int, rng: np.random.Generator) -> Array:
    from fastfuzzy import optimize

    def objective(candidates: Array) -> Any:
        return column.errors(candidates) + alpha * np.square(candidates).sum(axis=1)

    bounds, start = np.column_stack([column.low, column.high]), column.initial[None]
    if method == "swarm":
        result = optimize.particle_swarm(
            objective, bounds, iterations=iterations, rng=rng, vectorized=True, x0=start
        )
    else:
        result = optimize.genetic_algorithm(
            objective, bounds, generations=iterations, rng=rng, vectorized=True, start=start
        )
    return result.x  # type: ignore[no-any-return]


def _hebb(column: _Column, alpha: float, iterations: int, rate: float) -> Array:
    """w += rate * y * (x - w * y), averaged over the steps. y counts from its value without edges."""
    effect = column.targets - column.squash.step(column.own[:, None])[:, 0]
    together, activity = effect @ column.signals / len(effect), np.mean(effect**2)
    path = [column.initial]
    for _ in range(iterations):
        path.append(np.clip(path[-1] + rate * (together - path[-1] * activity), column.low, column.high))
    candidates = np.array(path)
    return path[np.argmin(column.errors(candidates) + alpha * np.square(candidates).sum(axis=1))]
