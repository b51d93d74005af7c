"""What a map does when something is changed, beside what it does when left alone."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from fastfuzzy.errors import FuzzyError, finite, whole
from fastfuzzy.inference.columns import Array
from fastfuzzy.maps.concepts import Concept, by_position, check_names, locate, locate_all
from fastfuzzy.maps.model import CognitiveMap, Values, check_map
from fastfuzzy.maps.table import Table
from fastfuzzy.progress import progress

MAX_STEPS = 100_000
MOST_COMBINATIONS = 1_000_000


@dataclass(frozen=True)
class Scenario:
    """Each field maps concepts to numbers.

    A `clamp` holds a concept at a value. A `pulse` sets it to a value once and lets it go. A `push` is a
    standing intervention, which adds to the concept's input in every step.
    """

    clamp: Values = field(default_factory=dict)
    pulse: Values = field(default_factory=dict)
    push: Values = field(default_factory=dict)


class Outcome(NamedTuple):
    """For each run: where it stopped, its long-run `level`, its steps and its period.

    The level is the fixed point, the mean over a limit cycle, or NaN where there is neither.
    """

    end: Array
    level: Array
    steps: Array
    period: Array


class Experiment:
    """The baseline and then scenarios, from one start: once, or for each row of `weights`."""

    def __init__(
        self, model: CognitiveMap, start: Any, restart: bool, weights: Array | None = None, **limits: Any
    ) -> None:
        self._model, self._weights, self._limits = model, weights, limits
        first = check_map(model)._states(start)
        if first.ndim != 1 or not np.isfinite(first).all():
            raise FuzzyError(f"start must be one state of finite numbers, got {first!r:.200}")
        starts = np.tile(first, (1 if weights is None else len(weights), 1))
        self.baseline = self._settle(starts, Scenario())
        # The quasi-nonlinear rule is drawn to its start, so another start would itself be a change.
        self._starts = starts if restart or model.rule == "quasi-nonlinear" else self.baseline.end

    def run(self, scenario: Scenario) -> Outcome:
        return self._settle(pulsed(self._model, self._starts, scenario), scenario)

    def _settle(self, starts: Array, scenario: Scenario) -> Outcome:
        model, weights = self._model, self._weights
        for value in by_position(scenario.clamp, model._positions, "clamp").values():
            finite("a scenario's clamp", value)
        settled = model.settle(starts, scenario.clamp, push=scenario.push, weights=weights, **self._limits)
        level = np.where(settled.period[:, None] == 1, settled.state, np.nan)
        for row in np.flatnonzero(settled.period > 1):
            period, own = settled.period[row], None if weights is None else weights[row, None]
            is_anchored = model.rule == "quasi-nonlinear"
            state, steps = (starts[row], settled.steps[row]) if is_anchored else (settled.state[row], period)
            path = model.trajectory(state, steps, scenario.clamp, push=scenario.push, weights=own)
            level[row] = path[-period:].mean(axis=0)
        return Outcome(settled.state, level, settled.steps, settled.period)


def pulsed(model: CognitiveMap, states: Array, scenario: Scenario) -> Array:
    """A copy of `states` with the scenario's pulse."""
    if not isinstance(scenario, Scenario):
        raise FuzzyError(f"a scenario must be like Scenario(clamp={{'price': 0}}), got {scenario!r:.100}")
    states = states.copy()
    for at, value in by_position(scenario.pulse, model._positions, "pulse").items():
        states[..., at] = finite(f"the pulse on {model.concepts[at]!r}", value)
    return states


@dataclass(frozen=True)
class Comparison:
    """`states` has a row for each concept, and a column for the baseline and for each scenario.

    A run that ends on a limit cycle gives its mean over the cycle, and one that does not settle gives NaN.
    """

    states: Table
    steps: dict[str, int]
    periods: dict[str, int]

    @property
    def difference(self) -> Table:
        """Each scenario less the baseline."""
        values = self.states.values
        return Table(values[:, 1:] - values[:, :1], self.states.rows, self.states.columns[1:])

    @property
    def percent(self) -> Table:
        """The difference as a percentage of the baseline's size, or NaN where that is 0."""
        change, size = self.difference, np.abs(self.states.values[:, :1])
        return Table(100 * change.values / np.where(size > 0, size, np.nan), change.rows, change.columns)

    @property
    def notes(self) -> list[str]:
        """A sentence for each run that did not reach a fixed point."""
        return [
            f"{name!r} is the mean over a limit cycle of {period} states"
            if period
            else f"{name!r} found no fixed point or cycle in {self.steps[name]:,} steps"
            for name, period in self.periods.items()
            if period != 1
        ]

    def __repr__(self) -> str:
        return "\n".join([repr(self.states), *self.notes])


def compare(
    model: CognitiveMap,
    scenarios: Mapping[str, Scenario] | Scenario,
    start: Any = 1.0,
    *,
    restart: bool = False,
    tol: float = 1e-6,
    max_steps: int = MAX_STEPS,
) -> Comparison:
    """Settle the map from `start`, and then each scenario from there, or from `start` again if `restart`."""
    named = scenarios if isinstance(scenarios, Mapping) else {"scenario": scenarios}
    names = check_names(["baseline", *named], "table's columns")
    experiment = Experiment(model, start, restart, tol=tol, max_steps=max_steps)
    outcomes = dict(zip(names, [experiment.baseline, *map(experiment.run, named.values())], strict=True))
    return Comparison(
        Table(np.concatenate([outcome.level for outcome in outcomes.values()]).T, model.concepts, names),
        {name: outcome.steps.item() for name, outcome in outcomes.items()},
        {name: outcome.period.item() for name, outcome in outcomes.items()},
    )


def influence(
    model: CognitiveMap,
    target: Concept,
    concepts: Iterable[Concept] | None = None,
    start: Any = 1.0,
    *,
    up_to: int = 1,
    level: float = 1.0,
    restart: bool = False,
    tol: float = 1e-6,
    max_steps: int = MAX_STEPS,
) -> Table:
    """What clamping each of `concepts` at `level` does to `target`, alone and in combinations of `up_to`.

    The rows, such as "a" and "a + b", run from the largest change to the smallest. The columns are the
    target's "value", its "change", and the "interaction": the change less those of its parts alone.
    """
    positions = check_map(model)._positions
    aim, level, up_to = locate(target, positions), finite("level", level), whole("up_to", up_to, 1)
    chosen = positions.values() if concepts is None else locate_all(concepts, positions)
    levers = [model.concepts[at] for at in dict.fromkeys(chosen) if at != aim]
    sizes, total = range(1, min(up_to, len(levers)) + 1), 0
    for size in sizes:
        if (total := total + math.comb(len(levers), size)) > MOST_COMBINATIONS:
            raise FuzzyError(f"that is over {MOST_COMBINATIONS:,} combinations; lower up_to or name concepts")
    groups = [group for size in sizes for group in combinations(levers, size)]
    experiment, values = Experiment(model, start, restart, tol=tol, max_steps=max_steps), np.empty(total)
    with progress("influence", total, "run") as bar:
        for index, group in enumerate(groups):
            values[index] = experiment.run(Scenario(dict.fromkeys(group, level))).level[0, aim]
            bar.update()
    changes = values - experiment.baseline.level[0, aim]
    alone = dict(zip(levers, changes, strict=False))
    interactions = changes - [sum(map(alone.__getitem__, group)) for group in groups]
    order = np.argsort(-np.abs(changes), kind="stable")
    labels = [" + ".join(groups[index]) for index in order]
    return Table(
        np.column_stack([values, changes, interactions])[order], labels, ("value", "change", "interaction")
    )
