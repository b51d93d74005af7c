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


def study(macro, refit_every=1):
    # The first quarter has no change of prices or income.
    data = macro.assign(income_growth=400 * np.log(macro["realdpi"]).diff())[1:]
    learners = {"genetic fuzzy": ff.learn.GeneticRegressor(12, random_state=0), "linear": LinearRegression()}
    models = {name: ff.learn.Forecaster(one, lags=LAGS, target="infl") for name, one in learners.items()}
    results = {
        name: ff.learn.backtest(model, data, FIRST_ORIGIN, refit_every=refit_every)
        for name, model in models.items()
    }

    fuzzy = results["genetic fuzzy"]
    errors = {name: result.rmse[0] for name, result in results.items()} | {"naive": fuzzy.naive_rmse[0]}
    print(f"RMSE over {len(fuzzy.origins)} quarters, in points of annual inflation, best first")
    for name in sorted(errors, key=errors.get):
        print(f"  {name:<15}{errors[name]:.2f}")

    model = models["genetic fuzzy"].fit(data)
    system = model.estimators_[0].system_
    slopes = system.outputs[0].terms["trend"].slopes
    print(
        "\nThe trend's slopes:",
        *(f"{name} {slope:+.2f}" for name, slope in zip(model.feature_names_, slopes, strict=True)),
    )
    print(*system.rules, sep="\n")
    values, evidence = model.predict()
    print(f"\nNext quarter: {values[0]:.1f}%, with evidence {evidence[0]:.2f}")
    return results


if __name__ == "__main__":
    from statsmodels.datasets import macrodata

    macro = macrodata.load_pandas().data
    results = study(macro)
    if len(sys.argv) > 1:
        years = (macro["year"] + (macro["quarter"] - 1) / 4)[1:]
        ax = ff.plot.forecasts(results["genetic fuzzy"], times=years)
        ax.set_ylabel("annualised change of the CPI, %")
        ax.figure.savefig(sys.argv[1], dpi=100)
