"""Learners that turn a table into a `System`, as scikit-learn estimators."""

from fastfuzzy.learn.classes import class_labels, class_probabilities

__all__ = [
    "class_labels",
    "class_probabilities",
]
