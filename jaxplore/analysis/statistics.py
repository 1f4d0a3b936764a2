"""Summaries over seeds."""

import warnings

import numpy as np
from scipy import stats

_RESAMPLES = 2000
_VALUES_AT_ONCE = 1000


def interval(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% percentile bootstrap interval of the mean over the first axis. NaN values are left out."""
    if len(values) == 1:
        return values[0], values[0]

    def ends(columns: np.ndarray) -> np.ndarray:
        overall = mean(columns)

        def statistic(drawn: np.ndarray, axis: int) -> np.ndarray:
            means = mean(np.moveaxis(drawn, axis, 0))
            return np.where(np.isnan(means), overall.reshape(-1, *[1] * (means.ndim - 1)), means)

        result = stats.bootstrap((columns,), statistic, n_resamples=_RESAMPLES, method="percentile", rng=0)
        return np.array(result.confidence_interval)

    # Every resample is held in memory, so a long curve goes a piece at a time.
    columns = values.reshape(len(values), -1)
    pieces = np.array_split(columns, min(columns.shape[1], 1 + columns.size // _VALUES_AT_ONCE), axis=1)
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of a column that is constant, or all NaN.
        low, high = np.hstack([ends(piece) for piece in pieces]).reshape(2, *values.shape[1:])
    return low, high


def mean(values: np.ndarray) -> np.ndarray:
    """Over the first axis, less NaN values, and without NumPy's warning where there are no others."""
    counts = (~np.isnan(values)).sum(0)
    return np.where(counts > 0, np.nansum(values, 0) / np.maximum(counts, 1), np.nan)


def trailing_mean(values: np.ndarray, count: int) -> np.ndarray:
    """Along the second axis, of each value and the `count` - 1 before it. NaN values stay, and weigh nothing."""
    known = ~np.isnan(values)
    totals, counts = (
        np.array([np.convolve(row, np.ones(count))[: len(row)] for row in rows])
        for rows in (np.where(known, values, 0), known)
    )
    return np.where(known, totals / np.maximum(counts, 1), np.nan)


def interquartile_mean(values: np.ndarray) -> float:
    """The mean of what is left when a quarter, rounded down, is cut from each end."""
    return float(stats.trim_mean(values, 0.25))


def roc_points(near: np.ndarray, far: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The false and true positive rates of calling a pair near below each distance, and the area under them."""
    thresholds = np.concatenate([[-np.inf], np.unique(np.concatenate([near, far]))])
    false, true = (np.searchsorted(np.sort(side), thresholds, "right") / len(side) for side in (far, near))
    return false, true, float(np.trapezoid(true, false))
