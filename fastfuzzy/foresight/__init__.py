"""Foresight in three levels, each made from the one before: `Panel`, `Priorities` and `Ranking`."""

from fastfuzzy.foresight.panel import Panel
from fastfuzzy.foresight.priorities import Priorities
from fastfuzzy.foresight.ranking import Ranking

__all__ = ["Panel", "Priorities", "Ranking"]
