"""Every Python block in the manual runs. The blocks of a page share one namespace."""

import re
import shutil
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def python_blocks(text):
    """Each block's code, after enough blank lines that a traceback gives its line in the page."""
    for block in re.finditer(r"^ *```python\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
        yield "\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1])


def test_blocks_are_found_with_their_lines():
    page = "```sh\nls\n```\n```python\na = 1\n```\n- item\n  ```python\n  b = 2\n  ```\n"
    assert list(python_blocks(page)) == ["\n" * 4 + "a = 1\n", "\n" * 8 + "b = 2\n"]


@pytest.fixture
def in_a_copy_of_the_root(tmp_path, monkeypatch):
    """Pages read the examples by relative paths, and what they save must not land in the checkout."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.usefixtures("in_a_copy_of_the_root")
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_python_blocks_run(page):
    namespace = {"__name__": "__main__"}
    for code in python_blocks(page.read_text(encoding="utf-8")):
        exec(compile(code, str(page), "exec"), namespace)
