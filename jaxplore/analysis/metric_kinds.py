"""What is known of a metric from its name."""

import numpy as np
from numpy.typing import ArrayLike

from jaxplore import achievements
from jaxplore.analysis.episode_means import is_over_episodes
from jaxplore.analysis.statistics import Range
from jaxplore.errors import UsageError

_SHARES = "success_rate", "pointnav_success"
_REWARDS = "return_mean", achievements.SCORE, achievements.COUNT
_OF_EVALUATION = "positions_visited", "rooms_found"


def _figure(metric: str) -> str:
    return metric.removeprefix("eval_").partition("/")[0]


def _is_share(metric: str) -> bool:
    return _figure(metric) in _SHARES or metric.startswith(achievements.PREFIX)


def require_one_name(metric: object) -> None:
    if not isinstance(metric, str):
        raise UsageError(f"metric takes the name of one column, such as 'return_mean', not {metric!r}.")


def lower_is_better(metric: str) -> bool:
    counts = "episode_length", "seconds", "count_overflow", "count_table_load"
    return _figure(metric) in counts or metric.casefold().rpartition("_")[2] in ("loss", "error")


def possible_range(metric: str, seen: np.ndarray) -> Range | None:
    """The worst and the best that one more seed could score, going by all values `seen` on a task.

    It is None for a loss or any other diagnostic, which is no matter of solving the task or failing.
    """
    seen = seen[np.isfinite(seen)]
    if _is_share(metric) and ((seen >= 0) & (seen <= 1)).all():
        return 0, 1
    if _is_share(metric) or _figure(metric) in _REWARDS:
        # A seed may earn nothing. Where none has earned much, a win is taken to pay 1, as it does in MiniGrid.
        has_no_win = not (np.abs(seen) >= 0.5).any()
        return float(seen.min(initial=0)), float(seen.max(initial=has_no_win))
    is_outcome = is_over_episodes(_figure(metric)) or metric in _OF_EVALUATION
    return (float(seen.min()), float(seen.max())) if is_outcome and len(seen) else None


def within_limits(metric: str, ends: ArrayLike) -> np.ndarray:
    """An interval [2, ...], less any part that a share cannot take."""
    return np.clip(ends, 0, 1) if _is_share(metric) else np.array(ends)
