"""What every rule learner shares: checking and naming the data, and predicting through its `System`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_array, check_is_fitted, validate_data

from fastfuzzy.errors import FuzzyError
from fastfuzzy.inference.columns import Array
from fastfuzzy.inference.graph import Floats
from fastfuzzy.inference.system import System
from fastfuzzy.learn.classes import class_output_names, class_probabilities
from fastfuzzy.learn.examples import Examples

_LARGEST = 1e150  # its square is finite


class RuleLearner(MultiOutputMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass has an `n_jobs` parameter, and defines `_learn`."""

    n_jobs: int | None
    system_: System

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn `system_`. The names of the columns of `X` and `y`, if they have any, name its variables.

        `y` is (n,) or (n, targets). Only the ratios of the weights matter.
        """
        self.system_ = self._learn(self._examples(X, y, sample_weight))
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "system_")

    def _learn(self, examples: Examples) -> System:
        """A system whose inputs and outputs are those of `examples`, in order."""
        raise NotImplementedError

    def _encode(self, y: Array, targets: list[str]) -> tuple[Floats, list[str], tuple[int, ...]]:
        """The `Y`, `output_names` and `class_counts` for an (n, targets) `y`."""
        raise NotImplementedError

    @property
    def _threads(self) -> int:
        return int(effective_n_jobs(self.n_jobs))

    def _examples(self, X: Any, y: Any, sample_weight: Any) -> Examples:
        given_names = _column_names(y)
        with as_fuzzy_error():
            X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True)
            weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
            y = check_array(y, dtype=None, ensure_2d=False, input_name="y")
        if not weights.any():
            raise FuzzyError("sample_weight is zero for every row; some weight must be non-zero")
        self._has_flat_target = y.ndim == 1
        y = y.reshape(len(y), -1)
        self.n_outputs_ = y.shape[1]
        default_names = ["y"] if y.shape[1] == 1 else [f"y{index}" for index in range(y.shape[1])]
        inputs = _distinct(getattr(self, "feature_names_in_", [f"x{index}" for index in range(X.shape[1])]))
        with as_fuzzy_error():
            Y, outputs, class_counts = self._encode(y, _distinct(given_names or default_names))
        for name, table in (("X", X), ("y", Y)):
            if (size := max(table.max(), -table.min())) > _LARGEST:
                raise FuzzyError(f"{name} must hold numbers of at most {_LARGEST:g} in size, got {size:g}")
        outputs = _distinct([*inputs, *outputs])[len(inputs) :]
        examples = Examples(X, Y, weights / weights.max(), inputs, outputs, class_counts)
        return examples.take(slice(None) if examples.weights.all() else examples.weights > 0)

    def _rows(self, X: Any) -> Array:
        """`X`, checked, with a data frame's columns in the order of training."""
        check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", []))
        if names and sorted(given := _column_names(X)) == sorted(names) and given != names:
            X = nw.from_native(X, eager_only=True).select(names).to_native()
        with as_fuzzy_error():
            rows: Array = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return rows


class RuleRegressor(RegressorMixin, RuleLearner):  # type: ignore[misc]
    def predict(self, X: Any) -> Floats:
        """The outputs of `system_`, shaped as `y` was."""
        rows = self._rows(X)
        values = self.system_.evaluate(rows, self._threads)
        return values if self._has_flat_target else values.reshape(len(rows), -1)

    def _encode(self, y: Array, targets: list[str]) -> tuple[Floats, list[str], tuple[int, ...]]:
        return check_array(y, dtype=np.float64, input_name="y"), targets, ()


class RuleClassifier(ClassifierMixin, RuleLearner):  # type: ignore[misc]
    """Its system follows `fastfuzzy.learn.classes`. With several targets, `classes_` is a list of arrays."""

    def predict_proba(self, X: Any) -> Floats | list[Floats]:
        """An (n, classes) array, in the order of `classes_`, or a list of them for several targets."""
        parts = self._probabilities(X)
        return parts if self.n_outputs_ > 1 else parts[0]

    def predict(self, X: Any) -> Array:
        """The likeliest label, of shape (n,), or (n, targets) for several."""
        parts = self._probabilities(X)
        classes = self.classes_ if self.n_outputs_ > 1 else [self.classes_]
        labels = [one[part.argmax(axis=1)] for one, part in zip(classes, parts, strict=True)]
        return np.column_stack(labels) if self.n_outputs_ > 1 else np.asarray(labels[0])

    def _probabilities(self, X: Any) -> list[Floats]:
        rows = self._rows(X)
        return list(class_probabilities(self.system_, rows, self._threads).values())

    def _encode(self, y: Array, targets: list[str]) -> tuple[Floats, list[str], tuple[int, ...]]:
        classes, indicators, names = [], [], []
        for target, column in zip(targets, y.T, strict=True):
            check_classification_targets(column)
            labels, codes = np.unique(column, return_inverse=True)
            classes.append(labels)
            indicators.append(codes[:, None] == np.arange(len(labels)))
            names += class_output_names(target, labels)
        self.classes_: Any = classes if len(classes) > 1 else classes[0]
        return np.hstack(indicators, dtype=np.float64), names, tuple(map(len, classes))


@contextmanager
def as_fuzzy_error() -> Iterator[None]:
    """Raise scikit-learn's refusals of data as the library's own."""
    try:
        yield
    except ValueError as error:
        raise FuzzyError(str(error)) from None


def _column_names(table: Any) -> list[str]:
    """The names of a data frame's columns or of a series, or none unless all are text."""
    if isinstance(table, np.ndarray):
        return []
    wrapped = nw.from_native(table, eager_only=True, allow_series=True, pass_through=True)
    names = [wrapped.name] if isinstance(wrapped, nw.Series) else []
    if isinstance(wrapped, nw.DataFrame):
        names = wrapped.columns
    return names if all(isinstance(name, str) and name for name in names) else []


def _distinct(names: Sequence[str]) -> list[str]:
    """The names, with underscores added to those that are empty or taken."""
    taken = {"": None}
    for name in map(str, names):
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)[1:]
