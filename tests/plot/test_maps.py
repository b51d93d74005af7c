import io

import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

from fastfuzzy import FuzzyError, maps, plot

MODEL = maps.CognitiveMap.from_edges(
    [("$\\rain$", "crop", 0.8), ("crop", "price", -0.2), ("price", "price", 0.1)]
)


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="svg")  # Names must not be parsed as mathematics.


def test_stronger_edges_are_wider(ax):
    strong, weak = plot.graph(MODEL, ax=ax).patches
    assert strong.get_linewidth() > weak.get_linewidth()
    assert strong.get_edgecolor() != weak.get_edgecolor()
    assert tuple(text.get_text() for text in ax.texts) == MODEL.concepts


def test_indeterminate_edges_are_dashed(ax):
    model = maps.NeutrosophicMap([("a", "b", "I"), ("b", "a", "w")])
    plot.graph(model, {"a": (0, 0), "b": (1, 2)}, ax)
    assert [edge.get_linestyle() for edge in ax.patches] == ["--", "-"]
    with pytest.raises(FuzzyError, match="'b'"):
        plot.graph(model, {"a": (0, 0)}, ax)


def test_a_trajectory(ax):
    settled = MODEL.settle(1.0, trajectory=True)
    (line,) = plot.trajectory(MODEL, settled, ["crop"], ax).lines
    assert_array_equal(line.get_ydata(), settled.trajectory[:, 1])


def test_the_largest_differences_come_first(ax):
    result = maps.compare(MODEL, maps.Scenario({"$\\rain$": 0}))
    plot.differences(result, most=2, ax=ax)
    assert [bar.get_width() for bar in ax.patches] == result.difference.values[:2, 0].tolist()
