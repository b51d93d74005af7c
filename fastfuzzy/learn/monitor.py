"""Watches a model's evidence and error over a stream, and flags it when they trend away from their start."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastfuzzy.errors import FuzzyError, finite, whole
from fastfuzzy.inference.columns import real_array
from fastfuzzy.inference.graph import Floats

_STANDARD_ERRORS = 5.0  # a stream gives many chances of a false alarm, so each must be very unlikely
_OUTLIER_DEVIATIONS = 5.0
_FEWEST_EXPECTED = 20
_STUCK_MARGIN = 0.05


class Flag(NamedTuple):
    """After `row` rows, a line stood at `level`, too far from its `start`.

    The `reason` is "evidence fell", "evidence rose" or "error rose".
    """

    row: int
    reason: str
    start: float
    level: float


def long_run_variance(values: Floats) -> float:
    """The variance that governs a mean of these values. In a time series, neighbours tell much the same."""
    spectrum = np.fft.rfft(values - values.mean(), 2 * len(values))
    covariances = np.fft.irfft(abs(spectrum) ** 2)[: len(values)] / len(values)
    return float(covariances[0] + 2 * covariances[1 : np.argmax(covariances <= 0)].sum())


class TrendLine:
    """A least-squares line through a stream, in which a row's weight fades by 1/e over `window` rows.

    It begins flat, at the mean `start` of the first rows. `level` is its value now and `slope` its rise for
    each row. All three are NaN until then. With `headroom`, outliers are capped, but never below so many
    times the start.
    """

    def __init__(self, window: int, n_first: int, headroom: float | None = None) -> None:
        self.start = self.level = self.slope = self.noise = math.nan
        self._once = self._twice = math.nan
        self._rate, self._headroom, self._ceiling = 1 / window, headroom, math.inf
        self._first, self._n_missing = np.empty(n_first), n_first

    def extend(self, values: Floats) -> Floats:
        """The level after each value. Smoothing twice over gives the line exactly (Brown's method)."""
        from scipy.signal import lfilter  # slow to import

        levels = np.full(len(values), np.nan)
        if n_taken := min(self._n_missing, len(values)):
            self._first[-self._n_missing :][:n_taken] = values[:n_taken]
            self._n_missing -= n_taken
            if not self._n_missing:
                self._begin(self._first)
        if n_taken < len(values):
            rate, kept = self._rate, 1 - self._rate
            bounded = np.minimum(values[n_taken:], self._ceiling)
            once = lfilter([rate], [1, -kept], bounded, zi=[kept * self._once])[0]
            twice = lfilter([rate], [1, -kept], once, zi=[kept * self._twice])[0]
            levels[n_taken:] = 2 * once - twice
            self._once, self._twice = float(once[-1]), float(twice[-1])
            self.level, self.slope = float(levels[-1]), (self._once - self._twice) * rate / kept
        return levels

    def _begin(self, first: Floats) -> None:
        if self._headroom is not None:
            # One wild outcome is no trend. Later ones count for no more than an outlier among the first.
            usual = np.minimum(first, np.quantile(first, 0.99))
            outlier = max(usual.mean() + _OUTLIER_DEVIATIONS * usual.std(), self._headroom * usual.mean())
            self._ceiling = float(outlier) or math.inf
        first = np.minimum(first, self._ceiling)
        self.start = self.level = self._once = self._twice = float(first.mean())
        self.slope = 0.0
        self.noise = math.sqrt(long_run_variance(first) * (1 / len(first) + 1.25 * self._rate))


class DriftMonitor:
    """Cox's self-measurement, at a constant cost for each row. The size of the batches does not matter.

    Parameters
    ----------
    threshold
        The model is flagged once a line has moved from its starting mean by this share of it, and by more
        than noise explains. Evidence counts in both directions, and error only upward.
    window
        The number of rows that set the starting mean, and that a line remembers.
    expected_errors
        Errors on held-out rows. With them, a change that precedes the stream's first row is seen too.

    Attributes
    ----------
    flag
        The first `Flag`, or None.
    evidence, error
        The `TrendLine` of each.
    """

    def __init__(
        self, threshold: float = 0.25, window: int = 500, expected_errors: ArrayLike | None = None
    ) -> None:
        self.threshold, self.window = finite("threshold", threshold), whole("window", window, 2)
        if self.threshold <= 0:
            raise FuzzyError(f"threshold must be above 0, got {threshold!r}")
        self.n_rows, headroom = 0, 2 * (1 + self.threshold)
        self.flag: Flag | None = None
        self.evidence, self.error = TrendLine(window, window), TrendLine(window, window, headroom)
        self._error_lines = [self.error]
        expected = _per_row("expected_errors", [] if expected_errors is None else expected_errors)
        if len(expected := expected[np.isfinite(expected)]) >= _FEWEST_EXPECTED:
            self._error_lines.append(TrendLine(window, len(expected), headroom))
            self._error_lines[-1].extend(np.minimum(expected, 1e100))

    @property
    def stuck(self) -> int | None:
        """0 or 1 if the evidence stays near that end, which means that the sets do not suit the data."""
        if self.evidence.level < _STUCK_MARGIN:
            return 0
        return 1 if self.evidence.level > 1 - _STUCK_MARGIN else None

    def update(self, evidence: ArrayLike, errors: ArrayLike | None = None) -> Flag | None:
        """Take the next rows' `System.evidence` and, if they are known, their errors. Returns `flag`.

        Signs of errors are ignored, NaN is skipped, and a row of several outputs counts as their mean.
        """
        indices = _per_row("evidence", evidence)
        given = np.asarray(evidence, dtype=np.float64)
        if (outside := given[(given < 0) | (given > 1 + 1e-9)]).size:
            raise FuzzyError(f"evidence must be from 0 to 1, got {outside[0]:g}")
        watched = [(self.evidence, indices)]
        if errors is not None:
            if len(sizes := _per_row("errors", errors)) != len(indices):
                raise FuzzyError(f"there are {len(indices)} rows of evidence, but {len(sizes)} of errors")
            watched += [(line, np.minimum(sizes, 1e100)) for line in self._error_lines]
        flags = [flag for line, values in watched if (flag := self._follow(line, values))]
        self.flag = self.flag or min(flags, default=None)
        self.n_rows += len(indices)
        return self.flag

    def _follow(self, line: TrendLine, values: Floats) -> Flag | None:
        rows = np.flatnonzero(~np.isnan(values))
        levels = line.extend(values[rows])
        moves = abs(levels - line.start) if line is self.evidence else levels - line.start
        if not len(
            past := np.flatnonzero(moves > max(self.threshold * line.start, _STANDARD_ERRORS * line.noise))
        ):
            return None
        level = float(levels[past[0]])
        reason = (
            f"{'evidence' if line is self.evidence else 'error'} {'rose' if level > line.start else 'fell'}"
        )
        return Flag(self.n_rows + int(rows[past[0]]) + 1, reason, line.start, level)


def _per_row(what: str, values: ArrayLike) -> Floats:
    sizes: Floats = np.atleast_1d(abs(real_array(values, what).astype(np.float64)))
    if sizes.ndim > 2:
        raise FuzzyError(f"{what} must have the shape (rows,) or (rows, outputs), got {sizes.shape}")
    return sizes if sizes.ndim == 1 else sizes.mean(axis=1)
