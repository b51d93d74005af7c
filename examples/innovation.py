"""Innovation potential from a survey, after Kása: neurofuzzy model, neural network and regression compared.

Give a table of answers. Items whose names differ only in a closing number are a group. Without a table it
uses a SYNTHETIC survey of the paper's shape, whose results say nothing about real firms.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

import fastfuzzy as ff

# The paper's bipolar sigmoid is tanh with a scaled argument, and the weights absorb the scale.
NETWORK = MLPRegressor(
    hidden_layer_sizes=(5,), activation="tanh", solver="lbfgs", alpha=3, max_iter=60, random_state=0
)
MODELS = {
    "neurofuzzy": ff.learn.AdditiveRegressor(),
    "network": TransformedTargetRegressor(NETWORK, transformer=StandardScaler()),
    "regression": LinearRegression(),
}
GRADES = ["lowest", "low", "high", "highest"]
FACTORS = (  # noqa: SIM905
    "motivation culture expert_age adaptation strategy stakeholders retrieval cooperation internal_info "
    "external_info intangibles materials modernity push_tech pull_tech objective subjective"
).split()


def synthetic_survey(n_firms=97):
    """Made-up answers to 75 items from 1 to 6, which measure 17 factors, and two made-up targets."""
    rng = np.random.default_rng(0)
    true = pd.DataFrame(0.4 * rng.normal(size=(n_firms, 1)) + 0.9 * rng.normal(size=(n_firms, 17)))
    true.columns = FACTORS
    items = {
        f"{name}{number + 1}": (3.5 + true[name] + rng.normal(0, 0.7, n_firms)).round().clip(1, 6)
        for index, name in enumerate(FACTORS)
        for number in range(5 if index < 7 else 4)
    }
    # Modern technology pays where the culture is open, and cooperation only up to a point.
    push = 0.6 * true.modernity + 0.3 * true.motivation - 0.4 * true.culture * true.modernity
    pull = 0.9 * np.minimum(true.stakeholders, 0.3) + 0.4 * true.internal_info + 0.3 * true.strategy
    return pd.DataFrame(items), 3.5 + pd.DataFrame({"push": push, "pull": pull}) + rng.normal(
        0, 0.3, (n_firms, 2)
    )


def read(path, targets, separator=None, decimal=None):
    from fastfuzzy.tables import Dialect, read_table

    columns, targets = read_table(path, targets, Dialect(separator, decimal))
    table = pd.DataFrame(columns)
    numbers = table.select_dtypes("number").dropna(axis="columns", how="all")
    if texts := [name for name in targets if name not in numbers]:
        raise ff.FuzzyError(f"{path}: a target must hold numbers, but {texts[0]!r} does not")
    whole = numbers.dropna()
    print(f"rows left out for blanks: {len(table) - len(whole):,}")
    print(
        f"columns left out for having no numbers: {', '.join(table.columns.drop(numbers.columns)) or 'none'}"
    )
    return whole.drop(columns=targets), whole[targets]


def study(items, targets, tolerance=0.5, **options):
    """A comparison for each setting. Several targets are modelled as their mean, and also side by side."""
    ways = [targets.mean(axis=1).to_frame("potential"), targets] if targets.shape[1] > 1 else [targets]
    results = {}
    for data, noise in (("clean", 0), ("half noise", 0.5)):
        for y in ways:
            quarters = np.ceil(4 * y.rank(pct=True)).map(lambda quarter: GRADES[int(quarter) - 1])
            for scale, values, own in (
                ("continuous", y, {"tolerance": tolerance}),
                ("categories", quarters, {"order": GRADES}),
            ):
                results[data, scale, y.shape[1]] = ff.learn.compare(
                    MODELS,
                    items,
                    values,
                    transformer=ff.learn.FactorScores(),
                    noise=noise,
                    **own,
                    **options,
                )
    return results


def draw(result, title, folder):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 7.2), layout="constrained")
    panels = iter(figure.subplots(2, 3).flat)
    ff.plot.estimates(result, next(panels), in_sample=True)
    for plot in (ff.plot.estimates, ff.plot.errors, ff.plot.roc, ff.plot.probabilities):
        plot(result, next(panels))
    ff.plot.submodels(result.models["neurofuzzy"], next(panels))
    figure.suptitle(title, parse_math=False)
    figure.savefig(folder / f"innovation-{title.split()[0].lower()}.png", dpi=80)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", type=Path)
    parser.add_argument("--target", action="append", default=[], help="a column to estimate; may be repeated")
    parser.add_argument("--separator", help="between cells, if it is not found by itself")
    parser.add_argument("--decimal", help="the decimal mark, likewise")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--tolerance", type=float, default=0.5, help="for the continuous targets")
    parser.add_argument("--no-intervals", action="store_true", help="about four times as fast")
    parser.add_argument("--pictures", type=Path, help="a folder to save the plots in")
    options = parser.parse_args(arguments)
    if bool(options.table) != bool(options.target):
        parser.error("a table and --target go together")
    if options.table:
        items, targets = read(options.table, options.target, options.separator, options.decimal)
    else:
        print("SYNTHETIC survey: every answer is made up.")
        items, targets = synthetic_survey()
    groups = ff.learn.FactorScores().fit(items).groups_
    print(f"{len(items):,} rows, {items.shape[1]} items, {len(groups)} factors: {', '.join(groups)}")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The network stops early.
        results = study(
            items, targets, options.tolerance, cv=options.folds, level=None if options.no_intervals else 0.9
        )
    for (data, scale, _), result in results.items():
        print(f"\n== {data}, {scale} ==\n{result}")
    shown = results["clean", "categories", 1]
    print(f"\n{shown.models['neurofuzzy'][-1].describe()}\n")
    table = pd.concat({key: pd.DataFrame(one.table) for key, one in results.items()})
    table = table.rename_axis(["data", "scale", "targets", None]).reset_index(["data", "scale"])
    summary = table.pivot_table(["r2", "r2_in_sample"], ["data", "scale", "target"], "model")
    print(f"R2 of the {len(table)} models\n{summary.round(2).to_string()}")
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
        draw(shown, options.table.stem if options.table else "SYNTHETIC survey", options.pictures)
    return table


if __name__ == "__main__":
    try:
        main()
    except (ff.FuzzyError, OSError) as error:
        raise SystemExit(str(error)) from None
