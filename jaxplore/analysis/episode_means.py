"""Means over episodes, from one seed's rows of `metrics.csv`, which may hold thousands of episodes or none.

A row without `scored_episodes` averages whatever ended in it. Short episodes end first and timeouts come in waves, so
such rows are pooled until their episodes account for the frames that they span.
"""

import math
from dataclasses import dataclass

import numpy as np

from jaxplore import achievements

_OVER_EPISODES = (
    *("return_mean", "success_rate", "episode_length", "cells_visited", "rooms_visited"),
    *("area_seen", "area_predicted", achievements.COUNT),
)
_FEW_EPISODES = 32
_CLOSE, _USABLE, _LAST_RESORT = 0.1, 0.15, 0.5
"""The share by which a pool's episodes may miss the frames that it spans."""


def is_over_episodes(metric: str) -> bool:
    """Training holds an episode back from these until all that began no later have ended."""
    return metric in _OVER_EPISODES or metric.startswith(achievements.PREFIX)


@dataclass(frozen=True)
class EpisodeLog:
    """Columns of one seed's rows. `episodes` and `scored` are cumulative, and `scored` is NaN where a row lacks it."""

    frames: np.ndarray
    episodes: np.ndarray
    scored: np.ndarray
    lengths: np.ndarray
    num_envs: int
    """0 if unknown, as is `step_limit`."""
    step_limit: int

    def weights(self, values: np.ndarray) -> np.ndarray:
        """The episodes behind each row's value."""
        rises, unscored = np.diff(self.episodes, prepend=0), np.isnan(self.scored)
        # When an older run is resumed, the count may start from 0 or from the episodes that were already logged.
        logged = np.cumsum(np.where(unscored & np.isfinite(values), rises, 0))
        origin = np.where(self.scored > self.episodes - logged, logged, 0)
        before = np.append(np.nan, self.scored[:-1])
        rises = np.where(unscored, rises, self.scored - np.where(np.isnan(before), origin, before))
        return np.where(np.isfinite(values) & (rises > 0), rises, 0)

    def means(self, values: np.ndarray, first_rows: np.ndarray) -> np.ndarray:
        """For each row, the mean over the episodes from its `first_rows` on, and earlier ones where those are too few.

        It is NaN until there is a fair value. A row that adds nothing repeats the one before.
        """
        weights, rows = self.weights(values), np.arange(len(values))
        counts, totals = (np.append(0, np.cumsum(x)) for x in (weights, weights * np.where(weights > 0, values, 0)))
        enough = max(1, self.num_envs, min(_FEW_EPISODES, counts[-1] // 10))
        starts = np.minimum(first_rows.clip(0), np.searchsorted(counts, counts[1:] - enough, "right") - 1)
        counted = (weights > 0) & (starts >= 0)
        if self.num_envs and np.isnan(self.scored).any():
            starts, counted = self._without_bias(starts, counted)

        ends, starts = rows[counted], starts[counted]
        pooled = (totals[ends + 1] - totals[starts]) / (counts[ends + 1] - counts[starts])
        means = np.append(np.nan, np.where(starts == ends, values[ends], pooled))
        return means[np.cumsum(counted)]

    def _without_bias(self, starts: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Earlier starts for the rows that lack `scored_episodes`, and which rows then count."""
        old = np.isnan(self.scored)
        rises = np.diff(self.episodes, prepend=0)
        unfinished = np.where(old, self.frames - np.cumsum(np.where(rises > 0, rises * self.lengths, 0)), 0)
        # A step limit is at least the longest mean length, and the mean age of the episodes under way.
        limit = self.step_limit * self.num_envs or np.nanmax([0, *(self.lengths * self.num_envs), *unfinished])
        settled = self.frames >= limit
        two_waves = (2 if self.step_limit else 4) * limit  # That bound falls short where most episodes are short.
        if not np.abs(unfinished).max() <= two_waves:  # The lengths are missing, or do not add up.
            return starts, counted & (settled | ~old)

        # An environment in its first episode has finished no frame, so few can be while few frames are unfinished.
        settled |= np.maximum.accumulate(unfinished <= _CLOSE * self.frames)
        rows = np.flatnonzero(counted & old & settled)
        starts, misses = starts.copy(), np.where(old, np.inf, 0)
        starts[rows], misses[rows] = _balanced(self.frames, unfinished, rows, starts[rows], two_waves)
        # Until the second wave of timeouts, there may be no whole wave to pool.
        fair = counted & ((misses <= _USABLE) | (self.frames >= two_waves))
        return starts, fair if fair.any() else counted & (misses <= _LAST_RESORT)


def _balanced(
    frames: np.ndarray, unfinished: np.ndarray, rows: np.ndarray, starts: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Move each start back, within `reach` frames, until as many frames are unfinished there as after its row.

    Then long and short episodes are in proportion. It also gives the share by which each pool still misses.
    """
    frames, unfinished = np.append(0, frames), np.append(0, unfinished)
    best, misses = starts.copy(), np.full(len(rows), np.inf)
    open_rows, back = np.arange(len(rows)), 0
    while len(open_rows):
        start, end = np.maximum(starts[open_rows] - back, 0), rows[open_rows] + 1
        span = frames[end] - frames[start]
        miss = np.abs(unfinished[end] - unfinished[start]) / span
        within = (span <= reach) | (back == 0)
        better = within & (miss < 0.9 * misses[open_rows])  # A longer pool lags, so it must be clearly better.
        best[open_rows[better]], misses[open_rows[better]] = start[better], miss[better]
        open_rows = open_rows[within & (start > 0) & (misses[open_rows] > _CLOSE)]
        back += math.ceil((back + 1) / 32)
    return best, misses
