"""Adaptive forecasting, after Cox: mine rules, tune their sets, watch the evidence, and rebuild.

By default it forecasts US inflation from statsmodels' macrodata (1959 to 2009, compiled by Skipper Seabold
from FRED and the Bureau of Labor Statistics, in the public domain). It also takes a table of your own, oldest
row first, or makes synthetic daily sales whose market changes twice.
"""

import argparse
import warnings
from itertools import zip_longest
from pathlib import Path

import numpy as np
from sklearn.linear_model import LinearRegression

import fastfuzzy as ff
from fastfuzzy.learn import AdaptiveRegressor, Forecaster, GeneticRegressor, WangMendelRegressor, backtest

MOST_RULES = 12


def inflation():
    """The data, the lags of each column with the target's first, and the times."""
    from statsmodels.datasets import macrodata

    macro = macrodata.load_pandas().data
    # The first quarter has no change of prices or income.
    data = macro.assign(income_growth=400 * np.log(macro["realdpi"]).diff())[1:]
    lags = {"infl": 4, "unemp": 1, "tbilrate": 1, "income_growth": 1}
    return data, lags, data["year"] + (data["quarter"] - 1) / 4


def sales(n_days=2400):
    """Synthetic. Halfway prices move up, and at three quarters buyers begin to mind them more."""
    rng, day = np.random.default_rng(0), np.arange(n_days)
    price, warmth = rng.uniform(5, 10, n_days) + 6 * (day >= n_days / 2), rng.uniform(0, 30, n_days)
    demand = 40 + 300 / price + 20 * np.sin(warmth / 6) - 4 * (price - 11) * (day >= 0.75 * n_days)
    data = {"sales": np.roll(demand, 1) + rng.normal(0, 2, n_days), "price": price, "warmth": warmth}
    return data, dict.fromkeys(data, 1), None


def read(path, target, inputs, lags, **dialect):
    from fastfuzzy.tables import Dialect, read_cells, read_numbers

    with read_numbers(path, names := list(dict.fromkeys([target, *inputs])), Dialect(**dialect)) as batches:
        parts = [batch.numbers for batch in batches]
    data = {name: np.concatenate([[], *(part[name] for part in parts)]) for name in names}
    check_order(read_cells(path, Dialect(**dialect))[-len(data[target]) - 1 :])
    return data, dict.fromkeys(names, 1) | {target: lags}, None


def check_order(rows):
    """Refuse a table that has dates or years, unless they rise in some column, read day first or month first."""
    import pandas as pd

    faults = []
    for heading, *cells in zip_longest(*rows, fillvalue=""):
        cells = pd.Series(cells, dtype=str).loc[lambda column: column.str.contains(r"\d")]
        if heading.casefold() not in ("year", "date") and cells.str.fullmatch(r"[-+]?\d*[.,]?\d*").all():
            continue
        for day_first in (False, True):
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of formats it must guess
                times = pd.to_datetime(cells, dayfirst=day_first, errors="coerce", utc=True)
            if times.notna().all() and 2 * len(times) > len(rows) and times.nunique() > 1:
                if times.is_monotonic_increasing:
                    return
                at = (times < times.shift()).argmax()
                faults.append(f"in {heading!r} {cells.iloc[at]} follows {cells.iloc[at - 1]}")
    if faults:
        raise ff.FuzzyError(f"the rows must be in order of time, oldest first, but {faults[0]}")


def study(data, lags, window=None, n_seeds=5):
    """Print the errors, the monitor's record and the rules. Returns each method's backtest for each seed."""
    target = next(iter(lags))
    if (n_rows := len(data[target])) < 60:
        raise ff.FuzzyError(f"the study needs 60 rows, got {n_rows}")
    start, window = n_rows // 4, window or max(n_rows // 12, 10)

    def run(learner, **options):
        return backtest(Forecaster(learner, lags=lags, target=target), data, start, **options)

    tuned = [GeneticRegressor(MOST_RULES, random_state=seed) for seed in range(n_seeds)]
    adaptive = [AdaptiveRegressor(one, window=window, memory=3 * window) for one in tuned]
    schedule = {"refit_every": window // 2, "window": 3 * window}
    results = {
        "mined rules, fitted once": [run(WangMendelRegressor(3, max_rules=MOST_RULES), refit_every=None)],
        "tuned rules, fitted once": [run(one, refit_every=None) for one in tuned],
        "tuned rules, adaptive": [run(one, refit_every=None) for one in adaptive],
        "tuned rules, on a schedule": [run(one, **schedule) for one in tuned],
        "linear, fitted once": [run(LinearRegression(), refit_every=None)],
        "linear, on a schedule": [run(LinearRegression(), **schedule)],
    }
    first = results["tuned rules, adaptive"][0]
    errors = {name: [one.rmse[0] for one in runs] for name, runs in results.items()}
    errors["the last value"] = first.naive_rmse
    print(f"RMSE of {len(first.origins):,} forecasts of {target}, one step ahead, over seeds")
    spans = np.array([np.quantile(one, [0.5, 0, 1]) for one in errors.values()])
    print(ff.maps.Table(spans, list(errors), ("median", "least", "greatest")))
    for seed, result in enumerate(results["tuned rules, adaptive"]):
        flags = [f"{flag.reason} at row {flag.row}" for flag in result.flags[0]]
        print(
            f"Seed {seed}: {', '.join(flags) or 'no flag'}; rebuilt at {[one.row for one in result.rebuilds[0]]}"
        )

    model = Forecaster(tuned[0], lags=lags, target=target).fit(data)
    print("\nTuned on all the rows. The trend's slopes, and the rules:")
    for name, slope in zip(model.feature_names_, model.estimators_[0].slopes_[0], strict=True):
        print(f"  {name:<20}{slope:+.2f}")
    print(*model.estimators_[0].system_.rules, sep="\n")
    values, evidence = model.predict()
    print(f"\nNext: {values[0]:.4g}, with evidence {evidence[0]:.2f}")
    return results


def draw(result, target, times, title, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5.6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True)
    ff.plot.forecasts(result, top, times=times).set_ylabel(target, parse_math=False)
    ff.plot.monitoring(result, bottom, times=times, window=len(result.origins) // 20)
    figure.suptitle(title, parse_math=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", type=Path)
    parser.add_argument("--target", help="the table's column to forecast")
    parser.add_argument("--inputs", nargs="+", default=[], help="other columns, whose last values it reads")
    parser.add_argument("--lags", type=int, default=4, help="how many of the target's last values it reads")
    for name in ("separator", "decimal", "encoding", "sheet"):
        parser.add_argument(f"--{name}", help="of the table, if it is not found by itself")
    parser.add_argument("--synthetic", action="store_true", help="forecast synthetic sales")
    parser.add_argument("--window", type=int, help="the monitor's, by default a twelfth of the rows")
    parser.add_argument("--seeds", type=int, default=5, choices=range(1, 101), metavar="N")
    parser.add_argument("--picture", type=Path, help="a file for the first seed's adaptive forecasts")
    options = parser.parse_args(arguments)
    if bool(options.table) != bool(options.target):
        parser.error("a table and --target go together")
    if options.table:
        dialect = {name: getattr(options, name) for name in ("separator", "decimal", "encoding", "sheet")}
        title, source = (
            options.table.stem,
            read(options.table, options.target, options.inputs, options.lags, **dialect),
        )
    else:
        title, source = ("Synthetic sales", sales()) if options.synthetic else ("US inflation", inflation())
    data, lags, times = source
    print(title)
    results = study(data, lags, options.window, options.seeds)
    if options.picture:
        draw(results["tuned rules, adaptive"][0], next(iter(lags)), times, title, options.picture)
    return results


if __name__ == "__main__":
    try:
        main()
    except (ff.FuzzyError, OSError) as error:
        raise SystemExit(str(error)) from None
