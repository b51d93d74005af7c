"""Fuzzy linear regression by particle swarm, for the losses that no exact solver covers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from fastfuzzy.errors import FuzzyError, finite, one_of, whole
from fastfuzzy.jit import key_from
from fastfuzzy.optimize import particle_swarm
from fastfuzzy.regression import losses
from fastfuzzy.regression.base import FuzzyLinearModel
from fastfuzzy.regression.cuts import cut_loss
from fastfuzzy.regression.diamond import diamond
from fastfuzzy.regression.programmes import least_absolute
from fastfuzzy.regression.rows import Rows, central_fit, reciprocal
from fastfuzzy.regression.signs import branch_and_bound
from fastfuzzy.regression.triangles import Floats, linear, modes, spreads, with_ones
from fastfuzzy.threads import run_in_chunks

Objective = Callable[[Floats], Floats]  # from (sets, 1 + p, 3) coefficients to (sets,) losses

_SUBSETS_A_PARTICLE = 10
_THREAD_WORK = 50_000  # values in X from which a round is worth splitting


class SwarmRegressor(FuzzyLinearModel):
    """Triangular coefficients, on crisp or fuzzy inputs, that minimise a loss by particle swarm.

    The swarm starts from least squares and from exact fits to small random subsets of the rows, so it is
    never worse than those. On crisp inputs the absolute and squared losses are convex, and solved exactly.

    Parameters
    ----------
    loss : "absolute", "squared", "tef", "trimmed" or callable
        The sum over the rows of: the absolute errors of the mode and both spreads; the squared errors of the
        three vertices; the area between the membership functions, over the observed area; or the squared
        errors again, without the worst rows. A callable takes the observed and the predicted (n, 3) arrays.
        It gives a number, or one for each row, and those are added with the sample weights.
    trim : float
        The share of the rows, up to a half, that the trimmed loss leaves out.
    particles, iterations : int
    random_state : int, generator or None
    n_jobs : int or None
        Threads for the built-in losses on long tables. They do not change the result.

    Attributes
    ----------
    intercept_ : (3,)
    coef_ : (p, 3)
    objective_ : float
    """

    def __init__(
        self,
        loss: str | Callable[[Floats, Floats], Any] = "absolute",
        *,
        trim: float = 0.25,
        particles: int = 40,
        iterations: int = 1000,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.loss = loss
        self.trim = trim
        self.particles = particles
        self.iterations = iterations
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, rows: Rows) -> None:
        whole("particles", self.particles, 2)
        whole("iterations", self.iterations, 0)
        if callable(self.loss):
            objective = _own_objective(self.loss, rows)
        else:
            if not 0 <= finite("trim", self.trim) <= 0.5:
                raise FuzzyError(f"trim must be a share from 0 to 0.5, got {self.trim!r}")
            rows = rows.distinct()
            loss, threads = one_of("loss", self.loss, losses.LOSSES), effective_n_jobs(self.n_jobs)
            objective = compiled_objective(loss, rows, self.trim, threads)
        if rows.X.ndim == 2 and self.loss in ("absolute", "squared"):
            coefs = least_absolute(rows) if self.loss == "absolute" else diamond(rows)
        else:
            coefs = self._search(objective, rows)
        self._keep(coefs, objective(coefs[None])[0])

    def _search(self, objective: Objective, rows: Rows) -> Floats:
        rng = np.random.default_rng(key_from(self.random_state))
        frame = _Frame(rows)
        guesses = frame.guesses(_SUBSETS_A_PARTICLE * self.particles, rng)
        starts = guesses[np.argsort(objective(frame.coefficients(guesses)), kind="stable")[: self.particles]]
        result = particle_swarm(
            lambda points: objective(frame.coefficients(points)),
            frame.bounds(starts),
            self.particles,
            self.iterations,
            rng,
            vectorized=True,
            x0=starts,
        )
        if not result.success:
            raise FuzzyError("the loss was NaN or infinite for all the coefficients tried")
        low, mode, high = frame.coefficients(result.x[None])[0].T
        return np.column_stack([np.minimum(low, mode), mode, np.maximum(high, mode)])


class _Frame:
    """The swarm's variables: uncorrelated steps of the centres from least squares, then the spreads."""

    def __init__(self, rows: Rows) -> None:
        self.rows, X = rows, modes(rows.X)
        self.centres, self.basis = central_fit(rows)
        self.design = with_ones(X)
        self.errors = rows.y[:, 1] - self.design @ self.centres
        self.n_steps, width = self.basis.shape[1], len(self.centres)
        self.reach = np.sqrt(np.average(self.errors**2 + np.ptp(rows.y, axis=1) ** 2, weights=rows.weights))
        self.scales = np.tile(reciprocal(np.average(np.abs(self.design), 0, rows.weights)), 2)
        lift = np.zeros((self.n_steps + 2 * width, width, 3))
        lift[: self.n_steps] = self.basis.T[..., None]
        lift[self.n_steps : -width, :, 0], lift[-width:, :, 2] = -np.eye(width), np.eye(width)
        self.lift, self.origin = lift.reshape(len(lift), -1), np.repeat(self.centres, 3)

    def coefficients(self, points: Floats) -> Floats:
        return (points @ self.lift + self.origin).reshape(len(points), -1, 3)

    def guesses(self, n_subsets: int, rng: np.random.Generator) -> Floats:
        """Least squares, and planes through just enough random rows, which outliers mostly miss."""
        rows, width = self.rows, len(self.centres)
        fits = [diamond(rows._replace(X=modes(rows.X)))]
        if rows.X.ndim == 3:
            loss = cut_loss(rows, True)
            fits.append(loss.coefficients(branch_and_bound(loss, 200).slopes))
        points = np.zeros((len(fits) + n_subsets, len(self.lift)))
        whitened = self.design @ self.basis
        for point, coefs in zip(points, fits, strict=False):
            moved = self.design @ (coefs[:, 1] - self.centres)
            point[:] = np.r_[np.average(whitened * moved[:, None], 0, rows.weights), *spreads(coefs)]
        sides = np.column_stack(spreads(rows.y))
        for k, point in enumerate(points[len(fits) :]):
            subset = rng.choice(len(whitened), (self.n_steps,), replace=False)
            square = whitened[subset]
            # The ridge is for subsets that happen to be collinear.
            normal = square.T @ square + 1e-10 * np.eye(self.n_steps)
            point[: self.n_steps] = np.linalg.solve(normal, self.errors[subset] @ square)
            point[[self.n_steps, -width]] = sides[subset[0]]
            if k % 2:
                point[self.n_steps :] = points[len(fits) - 1, self.n_steps :]
        return points

    def bounds(self, starts: Floats) -> Floats:
        """A box that leaves room around the starts, and for a band that holds every row."""
        reach = 2 * max(self.reach, np.abs(self.errors).max())
        high = np.maximum(reach * np.r_[np.ones(self.n_steps), self.scales], 1.5 * np.abs(starts).max(axis=0))
        return np.column_stack([np.r_[-high[: self.n_steps], np.zeros(len(self.scales))], high])


def compiled_objective(loss: str, rows: Rows, trim: float = 0.0, threads: int = 1) -> Objective:
    settings = *losses.tiled(rows, loss), losses.LOSSES.index(loss), (1 - trim) * rows.weights.sum()

    def objective(coefs: Floats) -> Floats:
        values = np.empty(len(coefs))
        if rows.X.size < _THREAD_WORK:
            losses.evaluate(coefs, *settings, values)
        else:
            run_in_chunks(
                lambda a, b: losses.evaluate(coefs[a:b], *settings, values[a:b]), len(coefs), 10, threads
            )
        return values

    return objective


def _own_objective(loss: Callable[[Floats, Floats], Any], rows: Rows) -> Objective:
    observed = rows.y.copy()
    observed.flags.writeable = False

    def value(coefs: Floats) -> float:
        errors = np.asarray(loss(observed, linear(coefs, rows.X)), dtype=float)
        if errors.shape == rows.weights.shape:
            return float(rows.weights @ errors)
        if errors.shape:
            raise FuzzyError(f"loss must give a number, or one for each row; it gave shape {errors.shape}")
        if np.ptp(rows.weights):
            raise FuzzyError("to use sample_weight, loss must give a number for each row")
        return float(errors)

    return lambda sets: np.array([value(coefs) for coefs in sets])
