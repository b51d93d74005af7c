from pathlib import Path

import pytest

from fastfuzzy.foresight import Panel, Priorities

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def panel():
    return Panel(EXAMPLES / "synthetic_ratings.csv")


@pytest.fixture(scope="session")
def priorities(panel):
    return Priorities(panel)
