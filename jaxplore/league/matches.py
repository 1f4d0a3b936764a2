"""Training an entrant into run folders, and reading its curves back."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Series
from jaxplore.league.rules import TUNING_SEEDS, Entrant, Outcome, Play
from jaxplore.league.search import Settings, described
from jaxplore.loading.run import Run

CURVE_POINTS = 25


def folder_name(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")


def in_folders(entrant: Entrant, folder: Path, train: Callable[[dict[str, Any], Path], Run]) -> Play:
    """Return a `Play` that keeps a run for each task under `folder`. `train` starts or resumes a config's run."""

    def play(task: str, candidates: Sequence[Settings], seeds: Sequence[int]) -> list[list[Outcome]]:
        variants = {described(each): entrant.variant(task, each).model_dump(mode="json") for each in candidates}
        config = {"variants": variants, "seeds": list(seeds), "log": {"every_frames": 1}}  # A row for each update.
        stage = "tuning" if set(seeds) <= set(TUNING_SEEDS) else "scored"
        run = train(config, folder / stage / folder_name(task))
        return [outcomes(series) for series in select(run, list(variants), seeds)]

    return play


def outcomes(series: Series) -> list[Outcome]:
    """Return the outcome of each seed of a finished run."""
    frames, returns = series.curve("return_mean")
    episodes = np.diff(series.curve("scored_episodes")[1], prepend=0)
    return [
        Outcome(
            curve(returns[row], episodes[row], frames >= series.diverged.get(seed, np.inf)), seed in series.diverged
        )
        for row, seed in enumerate(series.seeds)
    ]


def curve(returns: np.ndarray, episodes: np.ndarray, broken: np.ndarray) -> list[float]:
    """Return the mean return of the episodes in each equal part of training.

    A part with no episode keeps the value before it. The curve is 0 before the first episode, and once it has diverged.

    Args:
        returns: The mean return in each update, `[updates]`. It is NaN where there was no episode.
        episodes: The number of episodes behind each of those means, `[updates]`.
        broken: Whether training has diverged by each update, `[updates]`.
    """
    parts = np.ceil(np.arange(1, len(returns) + 1) * CURVE_POINTS / len(returns))
    points, latest = [], 0.0
    for part in range(1, CURVE_POINTS + 1):
        counted = (parts == part) & (episodes > 0)
        if counted.any():
            latest = np.average(returns[counted], weights=episodes[counted])
        points.append(0.0 if broken[parts <= part].any() else round(float(latest), 4))
    return points
