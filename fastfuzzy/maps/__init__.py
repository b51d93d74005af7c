"""Cognitive maps, fuzzy and neutrosophic."""

from fastfuzzy.maps.model import CognitiveMap, Settled

__all__ = ["CognitiveMap", "Settled"]
