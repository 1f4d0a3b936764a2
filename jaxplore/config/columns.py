"""The columns that every `metrics.csv` starts with."""

LABELS = ("variant", "seed", "frames", "seconds", "episodes", "frames_per_second")
"""Written by the host. All other columns are means that the compiled loop reports."""

LEADING = (
    *LABELS[:-1],
    "return_mean",
    "success_rate",
    "episode_length",
    "cells_visited",
    "intrinsic_reward",
    "frames_per_second",
)
