"""Cognitive maps, fuzzy and neutrosophic, and populations. Numba is imported when a fuzzy map first runs."""

from fastfuzzy.maps.experts import SCALE, disagreement, from_ratings, merge
from fastfuzzy.maps.files import load, load_all, load_ratings, load_scenarios, save
from fastfuzzy.maps.graphs import Structure, from_networkx, structure, to_networkx
from fastfuzzy.maps.learning import from_series
from fastfuzzy.maps.model import CognitiveMap, Settled
from fastfuzzy.maps.neutrosophic import HiddenPattern, NeutrosophicMap
from fastfuzzy.maps.population import (
    Custom,
    Decision,
    Imitation,
    Intervention,
    NeighborMean,
    Population,
    Settling,
    Threshold,
)
from fastfuzzy.maps.scenarios import Comparison, Scenario, compare, influence
from fastfuzzy.maps.symbolic import Value
from fastfuzzy.maps.table import Table
from fastfuzzy.maps.uncertainty import Draws, monte_carlo

__all__ = [
    "SCALE",
    "CognitiveMap",
    "Comparison",
    "Custom",
    "Decision",
    "Draws",
    "HiddenPattern",
    "Imitation",
    "Intervention",
    "NeighborMean",
    "NeutrosophicMap",
    "Population",
    "Scenario",
    "Settled",
    "Settling",
    "Structure",
    "Table",
    "Threshold",
    "Value",
    "compare",
    "disagreement",
    "from_networkx",
    "from_ratings",
    "from_series",
    "influence",
    "load",
    "load_all",
    "load_ratings",
    "load_scenarios",
    "merge",
    "monte_carlo",
    "save",
    "structure",
    "to_networkx",
]
