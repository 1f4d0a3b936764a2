"""Summaries over seeds."""

import numpy as np

_RESAMPLES = 2000


def interval(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% percentile bootstrap interval of the mean over the first axis. NaN values are left out."""
    seeds = len(values)
    weights = np.random.default_rng(0).multinomial(seeds, np.full(seeds, 1 / seeds), _RESAMPLES)
    means = np.ma.divide(weights @ np.nan_to_num(values), weights @ ~np.isnan(values))
    means = means.filled(np.broadcast_to(mean(values), means.shape))
    low, high = np.percentile(means, [2.5, 97.5], axis=0)
    return low, high


def mean(values: np.ndarray) -> np.ndarray:
    """Over the first axis, less NaN values, and without NumPy's warning where there are no others."""
    counts = (~np.isnan(values)).sum(0)
    return np.where(counts > 0, np.nansum(values, 0) / np.maximum(counts, 1), np.nan)


def interquartile_mean(values: np.ndarray) -> float:
    """The mean of what is left when a quarter, rounded down, is cut from each end."""
    cut = len(values) // 4
    return float(np.sort(values)[cut : len(values) - cut].mean())


def roc_points(near: np.ndarray, far: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The false and true positive rates of calling a pair near below each distance, and the area under them."""
    thresholds = np.concatenate([[-np.inf], np.unique(np.concatenate([near, far]))])
    false, true = (np.searchsorted(np.sort(side), thresholds, "right") / len(side) for side in (far, near))
    return false, true, float(np.trapezoid(true, false))
