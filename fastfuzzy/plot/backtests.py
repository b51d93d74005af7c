"""A picture of a backtest."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fastfuzzy.errors import FuzzyError, whole
from fastfuzzy.plot.style import axes, color, label, legend

if TYPE_CHECKING:
    from fastfuzzy.learn.forecasting import Backtest


def forecasts(
    result: "Backtest", ax: Axes | None = None, *, step: int = 1, times: ArrayLike | None = None
) -> Axes:
    """What happened, and the forecasts made `step` rows earlier, shaded by their evidence.

    `times` has a date or a number for each row of the data.
    """
    if not hasattr(result, "origins"):
        raise FuzzyError(f"this plot takes the result of a backtest, got {result!r:.200}")
    column = whole("step", step, 1, result.values.shape[1]) - 1
    is_known = ~np.isnan(result.actual[:, column])
    rows = result.origins[is_known] + column
    if times is not None and np.shape(times) != (rows[-1] + 1,):
        raise FuzzyError(f"times must have one value for each of {rows[-1] + 1} rows, got {np.shape(times)}")
    x = rows if times is None else np.asarray(times)[rows]
    actual, values, evidence = (
        one[is_known, column] for one in (result.actual, result.values, result.evidence)
    )
    ax = axes(ax)
    lines = [
        (ax.plot(x, actual, color="0.35")[0], "actual"),
        (ax.plot(x, values, color=color(0))[0], "forecast"),
    ]
    if not np.isnan(evidence).all():
        dots = ax.scatter(
            x, values, 22, evidence, cmap="Blues", vmin=0, vmax=1, edgecolors=color(0), zorder=3
        )
        ax.figure.colorbar(dots, ax=ax, label="evidence")
    legend(ax, lines, loc="best")
    label(ax, "row" if times is None else "", "")
    return ax
