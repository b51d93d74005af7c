"""Cox's example on real data: next quarter's US inflation, beside a naive and a linear forecast.

Needs statsmodels, whose macrodata (1959 to 2009, compiled by Skipper Seabold from FRED and the Bureau of
Labor Statistics) is in the public domain. Give a file name, such as inflation.png, to save a picture too.
"""

import sys

import numpy as np
from sklearn.linear_model import LinearRegression

import fastfuzzy as ff

LAGS = {"infl": 4, "unemp": 1, "tbilrate": 1, "income_growth": 1}
FIRST_ORIGIN = 154  # the first forecast is for the last quarter of 1997


def forecaster(learner):
    return ff.learn.Forecaster(learner, lags=LAGS, target="infl")


def study(macro, refit_every=1, n_seeds=5):
    """Print the errors and the rules. Returns a backtest for each seed: on a short series they differ."""
    # The first quarter has no change of prices or income.
    data = macro.assign(income_growth=400 * np.log(macro["realdpi"]).diff())[1:]
    learners = [
        LinearRegression(),
        *(ff.learn.GeneticRegressor(12, random_state=seed) for seed in range(n_seeds)),
    ]
    linear, *results = (
        ff.learn.backtest(forecaster(learner), data, FIRST_ORIGIN, refit_every=refit_every)
        for learner in learners
    )
    by_seed = [result.rmse[0] for result in results]
    errors = {"genetic fuzzy": np.median(by_seed), "linear": linear.rmse[0], "naive": linear.naive_rmse[0]}
    print(f"RMSE over {len(linear.origins)} quarters, in points of annual inflation, best first")
    for name in sorted(errors, key=errors.get):
        print(f"  {name:<20}{errors[name]:.2f}")
    print("The fuzzy figure is the median over seeds, which give", *np.round(by_seed, 2))

    model = forecaster(learners[1]).fit(data)
    learner = model.estimators_[0]
    print("\nThe trend's slopes")
    for name, slope in zip(model.feature_names_, learner.slopes_[0], strict=True):
        print(f"  {name:<20}{slope:+.2f}")
    print(*learner.system_.rules, sep="\n")
    values, evidence = model.predict()
    print(f"\nNext quarter: {values[0]:.1f}%, with evidence {evidence[0]:.2f}")
    return results


if __name__ == "__main__":
    from statsmodels.datasets import macrodata

    macro = macrodata.load_pandas().data
    results = study(macro)
    if len(sys.argv) > 1:
        years = (macro["year"] + (macro["quarter"] - 1) / 4)[1:]
        ax = ff.plot.forecasts(results[0], times=years)
        ax.set_ylabel("annualised change of the CPI, %")
        ax.figure.savefig(sys.argv[1], dpi=100)
