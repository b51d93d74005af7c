"""Five-fold scores of learners at their defaults, on the corpus's tables and beside its baselines."""

import argparse
import csv
import time
import warnings

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate

import fastfuzzy as ff

from .peers._harness import corpus


def cross_validated(model, path):
    """The mean accuracy or RMSE, the mean number of rules and the mean CPU seconds of a fold."""
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    splitter = (StratifiedKFold if is_classifier(model) else KFold)(5, shuffle=True, random_state=0)
    scoring = "accuracy" if is_classifier(model) else "neg_root_mean_squared_error"
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = cross_validate(
            model,
            table[:, :-1],
            table[:, -1],
            cv=splitter,
            scoring=scoring,
            return_estimator=True,
            error_score="raise",
        )
    n_rules = np.mean([len(fitted.system_.rules) for fitted in folds["estimator"]])
    return abs(folds["test_score"].mean()), n_rules, (time.process_time() - start) / 5


def report(name, peer, tables, seed):
    model = getattr(ff.learn, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    task = "classification" if is_classifier(model) else "regression"
    with open(corpus() / "tables/baselines.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["task"], row["model"]) == (task, peer)]
    print(f"{name:<24}{'score':>10}{'rules':>8}{'seconds':>9}{peer:>16}{'rules':>8}")
    figures = []
    for row in sorted(rows, key=lambda row: row["dataset"]):
        if not tables or row["dataset"] in tables:
            ours = cross_validated(model, corpus() / "tables" / task / f"{row['dataset']}.csv")
            figures.append((*ours, float(row["value"]), float(row["rules"] or "nan")))
            line = "  {:<22}{:>10.5g}{:>8.1f}{:>9.2f}{:>16.5g}{:>8.1f}".format(row["dataset"], *figures[-1])
            print(line.removesuffix("nan").rstrip(), flush=True)
    if not figures:
        raise SystemExit(f"{peer} has no baseline on these {task} tables")
    scores, n_rules, _, theirs, their_rules = np.transpose(figures)
    if task == "regression":
        summary = f"geometric mean of RMSE over {peer}'s: {np.exp(np.log(scores / theirs).mean()):.3f}"
    else:
        summary = f"mean accuracy: {scores.mean():.3f} beside {theirs.mean():.3f}"
    print(
        f"  {summary}; mean rules: {n_rules.mean():.1f} beside {their_rules.mean():.1f}".removesuffix(
            " beside nan"
        )
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("learners", nargs="+", help="names in fastfuzzy.learn")
    parser.add_argument("--peer", default="hist_gb", help="a model in baselines.csv")
    parser.add_argument("--tables", nargs="*", help="by default, all on which the peer has a baseline")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.learners:
        report(name, arguments.peer, arguments.tables, arguments.seed)


if __name__ == "__main__":
    main()
