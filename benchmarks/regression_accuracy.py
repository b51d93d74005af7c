"""On the corpus's tables: the polynomial network beside linear regression, and the swarm beside certificates."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

import fastfuzzy as ff

from .peers._harness import corpus


def network_ratios(X, y):
    """RMSE over linear regression's: of the means of five folds, and in the worst fold."""
    folds = KFold(5, shuffle=True, random_state=0)
    ours, theirs = (
        cross_val_score(model, X, y, cv=folds, scoring="neg_root_mean_squared_error", error_score="raise")
        for model in (ff.regression.PolynomialNetworkRegressor(), LinearRegression())
    )
    return ours.mean() / theirs.mean(), (ours / theirs).max()


def swarm_excess(X, y):
    """The most that the swarm's loss exceeds the certified one by, over five seeds, and the nodes needed."""
    granulator = ff.regression.Granulator().fit(X, y)
    data = granulator.transform(X), granulator.transform_target(y)
    exact = ff.regression.FuzzyLeastSquares().fit(*data)
    found = [ff.regression.FuzzyLeastSquares("pso", random_state=seed).fit(*data) for seed in range(5)]
    return max(model.objective_ for model in found) / (exact.objective_ * (1 - exact.gap_)) - 1, exact.n_iter_


def house_prices():
    table = np.loadtxt(corpus() / "regression" / "tanaka1982_houses.csv", delimiter=",", skiprows=1)
    X, y = table[:, :5], ff.regression.from_spreads(*table[:, 5:].T)
    values = [
        ff.regression.SwarmRegressor("tef", random_state=seed).fit(X, y).objective_ for seed in range(31)
    ]
    print(f"TEF of the house prices over 31 seeds: median {np.median(values):.2f}, worst {max(values):.2f}")


def main():
    print(f"{'':<22}{'network':>9}{'worst fold':>12}{'swarm excess':>14}{'nodes':>7}")
    figures = []
    for path in sorted((corpus() / "tables" / "regression").glob("*.csv")):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        X, y = table[:, :-1], table[:, -1]
        figures.append((*network_ratios(X, y), *swarm_excess(X, y)))
        print("{:<22}{:>9.3f}{:>12.3f}{:>14.1e}{:>7}".format(path.stem, *figures[-1]), flush=True)
    print(
        f"geometric mean of the network's RMSE over linear: {np.exp(np.log(np.array(figures)[:, 0]).mean()):.3f}"
    )
    house_prices()


if __name__ == "__main__":
    main()
