"""A scikit-learn transformer from a table to the memberships of its values."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_array, check_is_fitted, validate_data

from fastfuzzy.errors import FuzzyError, nearest, one_of, whole
from fastfuzzy.inference.columns import Array
from fastfuzzy.inference.graph import Floats
from fastfuzzy.inference.limits import MAX_OUTPUT_SETS
from fastfuzzy.inference.polylines import Points
from fastfuzzy.inference.shapes import Shape
from fastfuzzy.inference.system import System
from fastfuzzy.inference.terms import Constant
from fastfuzzy.inference.variables import Variable
from fastfuzzy.learn.base import checked_weights
from fastfuzzy.learn.estimates import folded, from_estimate, ordinal_variable
from fastfuzzy.learn.examples import column_ranges, distinct_names
from fastfuzzy.learn.partitions import METHODS, SHAPES, find_tops, shapes_at, term_names
from fastfuzzy.validation import as_fuzzy_error, in_training_order

Estimates = Mapping[str, tuple[float, float, float] | Shape]


class Fuzzifier(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each column into one for each of its terms. `variables_` has the terms, ready for a `System`.

    Parameters
    ----------
    n_terms
        The terms of a column that is partitioned from its data. Ties may leave fewer.
    method
        Where their tops go: "even", "quantile" or "c-means".
    shape
        "triangle" or "gaussian".
    estimates
        For some columns, by name or position: an expert's terms, each a (least, most likely, greatest) or a
        shape.
    scales
        For some columns, by name or position: the levels of an ordinal scale, in order. The column holds
        those levels, as text or as numbers.
    vagueness
        The degree to which an ordinal answer is also the level next to it.
    """

    def __init__(
        self,
        n_terms: int = 3,
        *,
        method: str = "quantile",
        shape: str = "triangle",
        estimates: Mapping[str | int, Estimates] | None = None,
        scales: Mapping[str | int, Sequence[object]] | None = None,
        vagueness: float = 0.25,
    ) -> None:
        self.n_terms = n_terms
        self.method = method
        self.shape = shape
        self.estimates = estimates
        self.scales = scales
        self.vagueness = vagueness

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        whole("n_terms", self.n_terms, 2, MAX_OUTPUT_SETS)
        one_of("method", self.method, METHODS)
        one_of("shape", self.shape, SHAPES)
        table = self._table(X, reset=True)
        names = distinct_names(_check_feature_names_in(self))
        estimates, scales = (
            _by_position("estimates", self.estimates, names),
            _by_position("scales", self.scales, names),
        )
        if both := estimates.keys() & scales.keys():
            raise FuzzyError(f"column {names[min(both)]!r} is in both estimates and scales")
        self._ordinals = {
            at: ordinal_variable(names[at], levels, self.vagueness, self.shape)
            for at, levels in scales.items()
        }
        weights = checked_weights(sample_weight, table)
        numbers, weights = self._numbers(table, names)[weights > 0], weights[weights > 0]
        self.variables_ = [
            self._ordinals.get(at)
            or Variable(name, bounds, self._terms(name, numbers[:, at], weights, estimates.get(at)))
            for at, (name, bounds) in enumerate(zip(names, column_ranges(numbers), strict=True))
        ]
        unused = Variable(distinct_names([*names, "unused"])[-1], (0, 1), {"zero": Constant(0)})
        self._system = System(self.variables_, [unused], [])
        return self

    def transform(self, X: Any) -> Floats:
        """(rows, terms) memberships: the first column's terms in order, then the next column's."""
        check_is_fitted(self)
        table = self._table(in_training_order(self, X), reset=False)
        return self._system.fuzzify(self._numbers(table, [one.name for one in self.variables_]), threads=1)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        pairs = zip(_check_feature_names_in(self, input_features), self.variables_, strict=True)
        return np.array([f"{name} is {term}" for name, one in pairs for term in one.terms], dtype=object)

    def _table(self, X: Any, reset: bool) -> Array:
        with as_fuzzy_error():
            options = {"dtype": object, "ensure_all_finite": False} if self.scales else {"dtype": np.float64}
            return np.asarray(validate_data(self, X, reset=reset, **options))

    def _numbers(self, table: Array, names: list[str]) -> Floats:
        """The table with each ordinal answer as its rank."""
        if not self._ordinals:
            return table
        numbers = np.empty(table.shape)
        for at, name in enumerate(names):
            if at in self._ordinals:
                numbers[:, at] = _ranks(table[:, at], self._ordinals[at])
            else:
                with as_fuzzy_error(f"column {name!r}: "):
                    numbers[:, at] = check_array(table[:, at], dtype=np.float64, ensure_2d=False)
        return numbers

    def _terms(
        self, name: str, values: Floats, weights: Floats, estimates: Estimates | None
    ) -> dict[str, Shape]:
        if estimates is not None:
            return _expert_terms(name, estimates, self.shape)
        tops = find_tops(values, weights, self.n_terms, self.method)
        shapes = shapes_at(tops, self.shape) if len(tops) > 1 else [Points([(tops[0], 1.0)])]
        return dict(zip(term_names(len(shapes)), shapes, strict=True))


def _by_position(what: str, given: Mapping[str | int, Any] | None, names: list[str]) -> dict[int, Any]:
    if not isinstance(given, Mapping | None):
        raise FuzzyError(f"{what} must be a dict whose keys are columns, got {given!r:.200}")
    places = {}
    for column, value in (given or {}).items():
        if not isinstance(column, str):
            places[whole(f"a position in {what}", column, 0, len(names) - 1)] = value
        elif column in names:
            places[names.index(column)] = value
        else:
            raise FuzzyError(f"{what} names the column {column!r}, which X lacks; {nearest(column, names)}")
    return places


def _expert_terms(name: str, estimates: Estimates, shape: str) -> dict[str, Shape]:
    if not isinstance(estimates, Mapping) or not estimates:
        raise FuzzyError(f"the estimates of {name!r} must be a dict of terms, got {estimates!r:.200}")
    terms = {}
    for term, given in estimates.items():
        with as_fuzzy_error(f"term {term!r} of {name!r}: "):
            if not isinstance(given, Shape) and np.shape(given) != (3,):
                raise FuzzyError(f"an estimate must be (least, most likely, greatest), got {given!r:.200}")
            terms[term] = given if isinstance(given, Shape) else from_estimate(*given, shape)
    return terms


def _ranks(answers: Array, scale: Variable) -> list[int]:
    levels = {folded(level): rank for rank, level in enumerate(scale.terms, 1)}
    texts = list(map(str, answers))
    ranks = {text: levels.get(folded(text), 0) for text in dict.fromkeys(texts)}
    for text, rank in ranks.items():
        if not rank:
            where = f"{text!r:.60} in row {texts.index(text)} of {scale.name!r}"
            raise FuzzyError(f"{where} is not on its scale; {nearest(text, scale.terms)}")
    return [ranks[text] for text in texts]
