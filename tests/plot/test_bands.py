import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fastfuzzy as ff

X = pd.DataFrame({"size": [3.0, 1, 2, 4], "$age_": [0.0, 5, 1, 2]})
Y = ff.regression.from_spreads([7, 2, 6, 8], 1, 2)


def drawn(X, y=Y, **options):
    model = ff.regression.PossibilisticRegressor().fit(X, Y)
    ax = ff.plot.band(model, X, y, ax=Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    return ax, model.predict_fuzzy(X)


def test_one_input_runs_along_the_axis():
    ax, predicted = drawn(X[["size"]])
    assert ax.get_xlabel() == "size"
    np.testing.assert_equal(ax.lines[0].get_xydata().T, [[1, 2, 3, 4], predicted[[1, 2, 0, 3], 1]])
    np.testing.assert_equal(ax.lines[1].get_ydata(), [2, 6, 7, 8])
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1].round(9)) == set(
        predicted[:, ::2].round(9).flat
    )


def test_several_inputs_run_along_the_prediction_unless_one_is_named():
    ax, predicted = drawn(X, None)
    np.testing.assert_equal(ax.lines[0].get_xdata(), np.sort(predicted[:, 1]))
    for against in ("$age_", 1):
        np.testing.assert_equal(drawn(X, against=against)[0].lines[0].get_xdata(), [0, 1, 2, 5])


def test_bad_arguments_are_refused():
    with pytest.raises(ff.FuzzyError, match="did you mean 'size'"):
        drawn(X, against="sise")
    with pytest.raises(ff.FuzzyError, match="4 rows but y has 2"):
        drawn(X, [1, 2])
    with pytest.raises(ff.FuzzyError, match="takes a fuzzy regressor"):
        ff.plot.band(None, X)
