import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of other people's models and tables, which is not part of the project."""
    folder = os.environ.get("FASTFUZZY_CORPUS")
    if not folder:
        pytest.skip("set FASTFUZZY_CORPUS to the folder of conformance files")
    return Path(folder)
