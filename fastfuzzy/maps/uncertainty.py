"""Monte Carlo over weights that are known only as intervals or triangular numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastfuzzy.errors import FuzzyError, whole
from fastfuzzy.inference.columns import Array, real_array
from fastfuzzy.maps.concepts import by_edge
from fastfuzzy.maps.edges import Edges
from fastfuzzy.maps.model import MOST_RECORDED, CognitiveMap, check_map
from fastfuzzy.maps.scenarios import Experiment, Scenario
from fastfuzzy.maps.table import Table


@dataclass(frozen=True)
class Draws:
    """A row for each draw: its `weights` on `edges`, its long-run `states` and its `period`.

    With a scenario, the states and periods are the scenario's, and `difference` is from that draw's baseline.
    A limit cycle gives its mean, and a run that does not settle gives NaN.
    """

    concepts: tuple[str, ...]
    edges: list[tuple[str, str]]
    weights: Array
    states: Array
    period: Array
    difference: Array | None

    @property
    def n_unsettled(self) -> int:
        return int((~self._is_settled).sum())

    @property
    def summary(self) -> Table:
        """The spread of the differences, or of the states if there is no scenario, in the settled draws."""
        values = (self.states if self.difference is None else self.difference)[self._is_settled]
        if not len(values):
            values = np.full((1, len(self.concepts)), np.nan)
        columns = [values.mean(axis=0), values.std(axis=0), *np.percentile(values, [5, 50, 95], axis=0)]
        return Table(np.column_stack(columns), self.concepts, ("mean", "std", "5%", "50%", "95%"))

    @property
    def _is_settled(self) -> Array:
        return np.isfinite((self.states if self.difference is None else self.difference)[:, 0])

    def __repr__(self) -> str:
        note = f"\n{self.n_unsettled:,} of {len(self.states):,} draws did not settle and are left out"
        return repr(self.summary) + note * bool(self.n_unsettled)


def monte_carlo(
    model: CognitiveMap,
    ranges: Any,
    scenario: Scenario | None = None,
    start: Any = 1.0,
    *,
    draws: int = 1000,
    rng: Any = 0,
    restart: bool = False,
    tol: float = 1e-6,
    max_steps: int = 10_000,
    threads: int | None = None,
) -> Draws:
    """Settle the map, and the `scenario` if there is one, under weights drawn independently from `ranges`.

    `ranges` maps (cause, effect) to (low, high), which is uniform, or to (low, mode, high), which is
    triangular; the other edges keep their weights. It may also be a whole matrix with such a last axis.
    """
    from fastfuzzy.jit import key_from

    names, given = check_map(model).concepts, _read_ranges(ranges, model)
    causes, effects, values = (column.tolist() for column in model._edges[1:])
    fixed = dict(zip(zip(causes, effects, strict=True), values, strict=True))
    pairs = sorted(fixed.keys() | given.keys())
    draws = whole("draws", draws, 1, MOST_RECORDED // max(len(pairs), len(names)))
    generator, weights = np.random.default_rng(key_from(rng)), np.empty((draws, len(pairs)))
    for index, pair in enumerate(pairs):
        bounds = given[pair] if pair in given else [fixed[pair]]
        draw: Any = generator.uniform if len(bounds) == 2 else generator.triangular
        weights[:, index] = bounds[0] if bounds[0] == bounds[-1] else draw(*bounds, size=draws)
    rows, columns = np.array(pairs, np.intp).reshape(-1, 2).T
    frame = model.replace(weights=Edges(len(names), rows, columns, np.ones(len(pairs))).matrix())
    experiment = Experiment(frame, start, restart, weights, tol=tol, max_steps=max_steps, threads=threads)
    outcome = experiment.baseline if scenario is None else experiment.run(scenario)
    difference = None if scenario is None else outcome.level - experiment.baseline.level
    edges = [(names[cause], names[effect]) for cause, effect in pairs]
    return Draws(names, edges, weights, outcome.level, outcome.period, difference)


def _read_ranges(ranges: Any, model: CognitiveMap) -> dict[tuple[int, int], Array]:
    names = model.concepts
    if not isinstance(ranges, Mapping):
        cube = real_array(ranges, "ranges")
        if cube.shape[:-1] != (len(names), len(names)):
            raise FuzzyError(
                f"ranges must be a mapping or ({len(names)}, {len(names)}, 2 or 3), got {cube.shape}"
            )
        has_edge = cube.any(axis=-1) | (model._edges.matrix(is_sparse=False) != 0)
        ranges = {(names[i], names[j]): cube[i, j] for i, j in np.argwhere(has_edge)}
    checked = {}
    for (cause, effect), given in by_edge(ranges, model._positions, "ranges").items():
        what = f"the range from {names[cause]!r} to {names[effect]!r}"
        bounds = checked[cause, effect] = real_array(given, what).astype(np.float64)
        if bounds.shape not in [(2,), (3,)] or not (np.abs(bounds) < 1e300).all() or min(np.diff(bounds)) < 0:
            raise FuzzyError(f"{what} must be (low, high) or (low, mode, high), in order; got {given!r:.100}")
    return checked
