"""Statistics of one method over several tasks, as in Agarwal et al. (2021).

A method's scores are an array for each task, with its seeds on the last axis. Every task weighs the same.
"""

from collections.abc import Callable, Sequence

import numpy as np

Scores = Sequence[np.ndarray]
RESAMPLES = 10_000
_AT_ONCE = 500


def mean(scores: Scores) -> np.ndarray:
    return np.mean([task.mean(-1) for task in scores], 0)


def median(scores: Scores) -> np.ndarray:
    """Of the tasks' means."""
    return np.median([task.mean(-1) for task in scores], 0)


def interquartile_mean(scores: Scores) -> np.ndarray:
    """The mean of all runs on all tasks, less a quarter of them, rounded down, at each end."""
    values = np.concatenate(scores, -1)
    weights = np.concatenate([np.full(task.shape[-1], 1 / (task.shape[-1] * len(scores))) for task in scores])
    order, cut = values.argsort(-1), len(weights) // 4 / len(weights)
    kept = np.diff(np.cumsum(weights[order], -1).clip(cut, 1 - cut), prepend=cut)
    return (np.take_along_axis(values, order, -1) * kept).sum(-1) / kept.sum(-1)


def profile(scores: Scores, thresholds: np.ndarray) -> np.ndarray:
    """The share of runs that score above each threshold, on a last axis."""
    return np.mean([(task[..., None] > thresholds).mean(-2) for task in scores], 0)


def improvement(scores: Scores, other: Scores) -> np.ndarray:
    """The chance that a run beats one of `other` on a random task. A tie counts half."""
    signs = [np.sign(x[..., :, None] - y[..., None, :]).mean((-2, -1)) for x, y in zip(scores, other, strict=True)]
    return (1 + np.mean(signs, 0)) / 2


def stratified_interval(statistic: Callable[..., np.ndarray], *methods: Scores) -> np.ndarray | None:
    """The 95% percentile interval, [2, ...], with seeds drawn again within each task. A lone seed gives none."""
    if any(len(task) < 2 for scores in methods for task in scores):
        return None
    random = np.random.default_rng(0)

    def drawn() -> np.ndarray:
        return statistic(*([random.choice(task, (_AT_ONCE, len(task))) for task in scores] for scores in methods))

    return np.percentile(np.concatenate([drawn() for _ in range(RESAMPLES // _AT_ONCE)]), [2.5, 97.5], axis=0)
