"""Learners that turn a table into a `System`, as scikit-learn estimators."""

from fastfuzzy.learn.adaptive import AdaptiveRegressor
from fastfuzzy.learn.classes import class_labels, class_probabilities
from fastfuzzy.learn.forecasting import Forecaster, backtest, lagged
from fastfuzzy.learn.genetic import GeneticClassifier, GeneticRegressor
from fastfuzzy.learn.monitor import DriftMonitor
from fastfuzzy.learn.wang_mendel import WangMendelClassifier, WangMendelRegressor

__all__ = [
    "AdaptiveRegressor",
    "DriftMonitor",
    "Forecaster",
    "GeneticClassifier",
    "GeneticRegressor",
    "WangMendelClassifier",
    "WangMendelRegressor",
    "backtest",
    "class_labels",
    "class_probabilities",
    "lagged",
]
