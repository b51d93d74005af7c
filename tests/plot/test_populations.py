import numpy as np
import pytest
from matplotlib.figure import Figure

import fastfuzzy as ff


def test_a_population_is_drawn_by_concept_or_by_group():
    model = ff.maps.CognitiveMap([[0, 0.5], [-0.5, 0]], ["a", "$b$"])
    states = np.random.default_rng(0).random((6, 2))
    people = ff.maps.Population(model, states, groups=list("xyxyzz")).run(4)
    ax = ff.plot.population(people, ax=Figure().subplots())
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], people.means.T)
    ax = ff.plot.population(people, "$b$", ax=Figure().subplots())
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], people.group_means[..., 1].T)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["x", "y", "z"]
    with pytest.raises(ff.FuzzyError, match="takes a Population"):
        ff.plot.population(model)
