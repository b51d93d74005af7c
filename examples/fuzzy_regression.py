"""Fuzzy regression on granulated data, after Roh, Ahn and Pedrycz: four ways to fit, on held-out folds.

Give tables of numbers whose last column is the target. Without any, it uses scikit-learn's diabetes table
(Efron et al. 2004) and Friedman's first function, which is synthetic.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold

import fastfuzzy as ff
from fastfuzzy.regression import FuzzyLeastSquares, GranularRegressor, Granulator, PolynomialNetworkRegressor

METHODS = {
    "gradient descent": FuzzyLeastSquares("gradient"),
    "swarm": FuzzyLeastSquares("pso"),
    "exact": FuzzyLeastSquares(),
    "network": PolynomialNetworkRegressor(),
}
MEASURES = ("training loss", "held-out loss", "numeric RMSE", "seconds")


def compare(X, y, n_folds=5):
    """Each method's mean `MEASURES`. Losses are over the exact solver's, and RMSE over linear regression's."""
    results = {name: [] for name in [*METHODS, "exact, k-means only"]}
    linear = []
    for train, test in KFold(n_folds, shuffle=True, random_state=0).split(X):
        granulator = Granulator().fit(X[train], y[train])
        inputs, target = granulator.transform(X), granulator.transform_target(y)
        for name, method in METHODS.items():
            start = time.process_time()
            model = clone(method).fit(inputs[train], target[train])
            seconds, band = time.process_time() - start, model.predict_fuzzy(inputs[test])
            loss = ff.regression.alpha_cut_error(target[test], band)
            results[name].append(
                (model.objective_, loss, root_mean_squared_error(y[test], band[:, 1]), seconds)
            )
        # Other granules make another loss, so only the numeric error can be compared.
        clustered = GranularRegressor(granulator=Granulator(iterations=0)).fit(X[train], y[train])
        error = root_mean_squared_error(y[test], clustered.predict(X[test]))
        results["exact, k-means only"].append((np.nan, np.nan, error, np.nan))
        linear.append(
            root_mean_squared_error(y[test], LinearRegression().fit(X[train], y[train]).predict(X[test]))
        )
    units = [*np.mean(results["exact"], axis=0)[:2], np.mean(linear), 1]
    return {name: np.mean(folds, axis=0) / units for name, folds in results.items()}


def sign_traps(n_trials=20, n_rows=100, n_inputs=10):
    """Each solver's loss over the optimum, on synthetic targets far wider than their slopes account for."""
    rng, ratios = np.random.default_rng(0), {"gradient descent": [], "swarm": []}
    for _ in range(n_trials):
        centres = rng.normal(size=(n_rows, 1)) + 0.3 * rng.normal(size=(n_rows, n_inputs))
        X = ff.regression.from_spreads(centres, *rng.uniform(0.2, 1.8, (2, n_rows, n_inputs)))
        y = ff.regression.from_spreads(centres @ rng.normal(size=n_inputs), np.ptp(X, axis=2).sum(axis=1))
        optimum = FuzzyLeastSquares(fuzzy_intercept=False).fit(X, y).objective_
        for name, values in ratios.items():
            values.append(
                clone(METHODS[name]).set_params(fuzzy_intercept=False).fit(X, y).objective_ / optimum
            )
    return ratios


def read(path, separator=None, decimal=None):
    from fastfuzzy.tables import Dialect, read_cells, read_numbers

    dialect = Dialect(separator=separator, decimal=decimal)
    header = max(read_cells(path, dialect), key=lambda row: sum(map(bool, row)), default=[])
    names = [name for name in header if name]
    with read_numbers(path, names, dialect) as batches:
        parts = [np.column_stack([batch.numbers[name] for name in names]) for batch in batches]
    table = np.vstack([np.empty((0, len(names))), *parts])
    whole = table[~np.isnan(table).any(axis=1)]
    if len(whole) < 20 or len(names) < 2:
        raise ff.FuzzyError(
            f"{path}: the study needs 20 full rows of 2 columns, got {len(whole)} of {len(names)}"
        )
    print(f"{path}: the target is {names[-1]!r}; rows left out for blanks: {len(table) - len(whole):,}")
    return whole[:, :-1], whole[:, -1]


def show(title, results):
    print(f"{title:<24}" + "".join(f"{measure:>15}" for measure in MEASURES))
    for name, values in results.items():
        print(f"  {name:<22}" + "".join(" " * 15 if np.isnan(v) else f"{v:>15.4f}" for v in values).rstrip())


def draw(tables, results, folder):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1.5 + 0.25 * len(results)), layout="constrained")
    ax, names = figure.subplots(), sorted(results, key=lambda name: results[name]["network"][2])
    for method, marker in (("exact, k-means only", "x"), ("exact", "s"), ("network", "o")):
        ax.plot([results[name][method][2] for name in names], names, marker, label=method)
    ax.axvline(1, color="0.6", lw=1)
    ax.set(xscale="log", xlabel="held-out RMSE, over that of linear regression on the numbers")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_xticks([0.25, 0.5, 1, 2, 4], minor=False)
    ax.minorticks_off()
    ax.legend(frameon=False)
    figure.savefig(folder / "fuzzy-regression-errors.png", dpi=90)

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    name, (X, y) = next(iter(tables.items()))
    stages = {"k-means apexes": Granulator(iterations=0), "apexes placed by the swarm": Granulator()}
    for ax, (stage, granulator) in zip(
        figure.subplots(1, 2, sharex=True, sharey=True), stages.items(), strict=True
    ):
        model = GranularRegressor(granulator=granulator).fit(X[::2], y[::2])
        ff.plot.band(model, X[1::2][:300], y[1::2][:300], ax=ax).set_title(f"{name}: {stage}")
    figure.savefig(folder / "fuzzy-regression-bands.png", dpi=90)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--separator", help="between cells, if it is not found by itself")
    parser.add_argument("--decimal", help="the decimal mark, likewise")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--pictures", type=Path, help="a folder to save two pictures in")
    options = parser.parse_args(arguments)
    tables = {path.stem: read(path, options.separator, options.decimal) for path in options.tables} or {
        "diabetes": datasets.load_diabetes(return_X_y=True, scaled=False),
        "friedman": datasets.make_friedman1(400, 6, noise=1, random_state=0),
    }
    results = {}
    for name, (X, y) in tables.items():
        results[name] = compare(X, y, options.folds)
        show(name, results[name])
    logs = {method: np.log([one[method] for one in results.values()]) for method in results[name]}
    show("geometric mean", {method: np.exp(values.mean(axis=0)) for method, values in logs.items()})
    for method, ratios in sign_traps().items():
        missed = np.sum(np.array(ratios) > 1.0001)
        print(
            f"sign traps: {method} misses {missed} of {len(ratios)} optima, at worst by {max(ratios) - 1:.1%}"
        )
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
        draw(tables, results, options.pictures)
    return results


if __name__ == "__main__":
    try:
        main()
    except (ff.FuzzyError, OSError) as error:
        raise SystemExit(str(error)) from None
