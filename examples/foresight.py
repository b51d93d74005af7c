"""Foresight in three levels, after Gorbachev: experts' ratings, learnt priorities, and scenarios on a map.

Give a table of ratings and a map. Without them it uses two synthetic files that lie beside it: no person gave
those ratings, and they say nothing about the real technologies.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import expit

import fastfuzzy as ff
from fastfuzzy.foresight import Panel, Priorities, Ranking

HERE = Path(__file__).parent
LEVELS = ["low", "below average", "medium", "above average", "high"]


def study(panel, model, overall="priority", target="growth", up_to=1):
    print(f"Level 1: {panel}", panel.consensus, panel.agreement, panel.standing, sep="\n\n")
    priorities = Priorities(panel, overall)
    best = priorities.table.rows[0]
    print("\nLevel 2", priorities, priorities.tree.tree_text(), sep="\n\n")
    print(f"\nWhy {best} comes first\n{priorities.why(best)}\n\nRMSE\n{priorities.errors}")
    ranking = Ranking(priorities, model, target, up_to=up_to)
    print(f"\nLevel 3: the effect on {ranking.target}", ranking, sep="\n\n")
    return priorities, ranking


def synthetic(technologies, seed, n_experts=8):
    """Invented ratings and the true priorities behind them. The less competent an expert, the more noise."""
    rng = np.random.default_rng(seed)
    truth = rng.uniform(0.1, 0.9, (5, len(technologies)))

    def merit(market, readiness, novelty, cost, publicity):
        """A market counts only once the technology is ready, and publicity never does."""
        return 0.25 + 0.7 * market * expit(12 * (readiness - 0.45)) + 0.3 * novelty - 0.15 * cost

    def word(share):
        return LEVELS[int(np.clip(5 * share, 0, 4))]

    rows = []
    for number, competence in enumerate(np.linspace(1, 0.3, n_experts).round(1), 1):
        seen = np.clip(truth + rng.normal(0, 0.07 / competence, truth.shape), 0.02, 0.98)
        verdicts = merit(*seen) + rng.normal(0, 0.05 / competence, len(technologies))
        for technology, view, verdict in zip(technologies, seen.T, verdicts, strict=True):
            market, readiness, novelty, cost, publicity = view
            ratings = {
                "market": f"{80 * market:.0f} to {120 * market:.0f}",
                "readiness": round(1 + 8 * readiness),
                "novelty": word(novelty),
                "cost": f"{40 * cost:.0f} to {50 * cost:.0f} to {75 * cost:.0f}",
                "publicity": word(publicity),
                "priority": word(verdict - 0.1),
            }
            who = {"expert": f"synthetic {number}", "competence": competence, "technology": technology}
            rows.append(who | {name: one if rng.random() > 0.05 else "" for name, one in ratings.items()})
    return rows, dict(zip(technologies, merit(*truth), strict=True))


def trials(technologies, count):
    """Over `count` synthetic panels, the RMSE against the true priorities, if a quarter lack an overall rating."""
    misses = {}
    for seed in range(count):
        rows, truth = synthetic(technologies, seed)
        hidden = technologies[::4]
        rows = [row | {"priority": ""} if row["technology"] in hidden else row for row in rows]
        panel = Panel(rows)
        learnt = Priorities(panel).table
        alike = Priorities(Panel(rows, competence=dict.fromkeys(panel.experts, 1)))
        additive = Priorities(panel, approximator=ff.learn.AdditiveRegressor(max_inputs=1)).table
        guesses = {name: learnt[name] for name in ("priority", "tree", "approximator", "experts")}
        guesses["additive rules"] = additive["approximator"]
        guesses["priority, experts alike"] = alike.table["priority"]
        for method, values in guesses.items():
            misses.setdefault(method, []).append([values[name] - truth[name] for name in technologies])
    squares, is_hidden = np.square(list(misses.values())), np.isin(technologies, hidden)
    errors = [np.sqrt(squares[..., part].mean(axis=(1, 2))) for part in (~is_hidden, is_hidden)]
    return ff.maps.Table(np.transpose(errors), list(misses), ("rated overall", "not rated overall"))


def draw(priorities, ranking, model, folder, title):
    from matplotlib.figure import Figure

    folder.mkdir(parents=True, exist_ok=True)
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    ff.plot.ratings(priorities.panel, priorities.inputs[0], ax=left)
    ff.plot.priorities(priorities, ax=right)
    figure.suptitle(title, parse_math=False)
    figure.savefig(folder / "foresight-priorities.png", dpi=90)
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    ff.plot.graph(model, ax=left)
    ff.plot.ranking(ranking, ax=right)
    figure.suptitle(title, parse_math=False)
    figure.savefig(folder / "foresight-scenarios.png", dpi=90)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="?", type=Path, help="a row for each expert and technology")
    parser.add_argument("map", nargs="?", type=Path, help="how the technologies act on one another")
    parser.add_argument("--overall", default="priority", help="the column of overall ratings")
    parser.add_argument("--target", default="growth", help="the concept to serve, added if the map lacks it")
    parser.add_argument("--scale", nargs="+", action="append", default=[], help="a column, then its levels")
    parser.add_argument("--up-to", type=int, default=1, help="the most technologies in a scenario")
    for name in ("separator", "decimal", "encoding", "sheet"):
        parser.add_argument(f"--{name}", help="of the ratings, if it is not found by itself")
    parser.add_argument("--trials", type=int, default=0, help="synthetic panels to check against their truth")
    parser.add_argument("--pictures", type=Path, help="a folder to save two pictures in")
    options = parser.parse_args(arguments)
    if options.ratings and not options.map:
        parser.error("your ratings need a map of the same technologies")
    if not options.ratings:
        print("The ratings and the map are synthetic.\n")
    dialect = {name: getattr(options, name) for name in ("separator", "decimal", "encoding", "sheet")}
    scales = {name: levels for name, *levels in options.scale}
    panel = Panel(options.ratings or HERE / "synthetic_ratings.csv", scales, **dialect)
    model = ff.maps.load(options.map or HERE / "synthetic_map.csv")
    priorities, ranking = study(panel, model, options.overall, options.target, options.up_to)
    if options.trials > 0:
        print(f"\nRMSE against the truth of {options.trials} synthetic panels")
        print(trials(panel.technologies, options.trials))
    if options.pictures:
        draw(priorities, ranking, model, options.pictures, getattr(options.ratings, "stem", "Synthetic data"))
    return priorities, ranking


if __name__ == "__main__":
    try:
        main()
    except (ff.FuzzyError, OSError) as error:
        raise SystemExit(str(error)) from None
