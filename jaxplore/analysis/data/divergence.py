"""Telling a seed whose numbers turned NaN or infinite. Its agent still acts, so it would pass for a weak one."""

from collections.abc import Mapping, Sequence

import numpy as np

_OF_ACTOR_CRITICS = "policy_loss", "value_loss", "entropy"
_IN_EVERY_ROW = {"ppo": _OF_ACTOR_CRITICS, "impala": _OF_ACTOR_CRITICS, "pqn": ("value_loss",)}
"""By learner. In a run with several, each leaves the others' columns empty."""


def is_watched(column: str) -> bool:
    return column in ("entropy", "intrinsic_reward", "return_mean") or column.endswith("_loss")


def broken_rows(columns: Mapping[str, np.ndarray], episodes_rose: np.ndarray, learner: str) -> np.ndarray:
    """Of one seed's rows. An empty cell reads as NaN too, so NaN counts only where a value was due."""
    broken = np.zeros(len(episodes_rose), bool)
    for name, values in columns.items():
        due = np.maximum.accumulate(~np.isnan(values)) | (name in _IN_EVERY_ROW.get(learner, ()))
        if name == "return_mean":
            due &= episodes_rose
        broken |= np.isinf(values) | (np.isnan(values) & due)
    return broken


def wording(seeds: Sequence[int]) -> str:
    return f"{'seeds' if len(seeds) > 1 else 'seed'} {', '.join(map(str, seeds))} diverged"


def marked(label: str, seeds: Sequence[int]) -> str:
    return f"{label} ({wording(seeds)})" if seeds else label
