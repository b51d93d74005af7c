"""Learners that turn a table into a `System`, as scikit-learn estimators."""

from fastfuzzy.learn.adaptive import AdaptiveRegressor
from fastfuzzy.learn.additive import AdditiveClassifier, AdditiveRegressor
from fastfuzzy.learn.anfis import ANFISClassifier, ANFISRegressor
from fastfuzzy.learn.classes import class_labels, class_probabilities
from fastfuzzy.learn.comparison import compare
from fastfuzzy.learn.estimates import from_estimate, ordinal_variable
from fastfuzzy.learn.factors import FactorScores
from fastfuzzy.learn.forecasting import Forecaster, backtest, lagged
from fastfuzzy.learn.fuzzifier import Fuzzifier
from fastfuzzy.learn.genetic import GeneticClassifier, GeneticRegressor
from fastfuzzy.learn.monitor import DriftMonitor
from fastfuzzy.learn.tree import FuzzyTreeClassifier, FuzzyTreeRegressor
from fastfuzzy.learn.wang_mendel import WangMendelClassifier, WangMendelRegressor

__all__ = [
    "ANFISClassifier",
    "ANFISRegressor",
    "AdaptiveRegressor",
    "AdditiveClassifier",
    "AdditiveRegressor",
    "DriftMonitor",
    "FactorScores",
    "Forecaster",
    "Fuzzifier",
    "FuzzyTreeClassifier",
    "FuzzyTreeRegressor",
    "GeneticClassifier",
    "GeneticRegressor",
    "WangMendelClassifier",
    "WangMendelRegressor",
    "backtest",
    "class_labels",
    "class_probabilities",
    "compare",
    "from_estimate",
    "lagged",
    "ordinal_variable",
]
