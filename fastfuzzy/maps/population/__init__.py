"""Populations: many agents, each running a cognitive map, who influence one another over a network."""

from fastfuzzy.maps.population.agents import Population
from fastfuzzy.maps.population.arguments import Settling
from fastfuzzy.maps.population.influences import Custom, Decision, Imitation, NeighborMean, Threshold
from fastfuzzy.maps.population.interventions import Intervention

__all__ = [
    "Custom",
    "Decision",
    "Imitation",
    "Intervention",
    "NeighborMean",
    "Population",
    "Settling",
    "Threshold",
]
