"""Runs side by side, by their final value and by how soon they got there."""

import math
from typing import Any

import numpy as np

from jaxplore.analysis import text_tables
from jaxplore.analysis.series import Names, Runs, Seeds, Series, select, short_task
from jaxplore.analysis.statistics import interquartile_mean
from jaxplore.errors import UsageError, unknown, warn

FORMATS = "markdown", "csv", "latex"


def _summary(series: Series, metric: str, final: np.ndarray, threshold: float) -> dict[str, Any]:
    frames, values = series.curve(metric)
    reached = np.where(values >= threshold, frames, np.inf).min(1)
    return {
        "variant": series.label,
        "env": series.task,
        "metric": metric,
        "seeds": len(final),
        "frames": int(frames[-1]),
        "mean": float(final.mean()),
        "std": float(final.std(ddof=1)) if len(final) > 1 else None,
        "median": float(np.median(final)),
        "min": float(final.min()),
        "max": float(final.max()),
        "iqm": interquartile_mean(final),
        "threshold": threshold,
        "frames_to_threshold": int(median) if np.isfinite(median := np.median(reached)) else None,
        "seeds_reaching_threshold": int(np.isfinite(reached).sum()),
    }


def _for_reading(row: dict[str, Any]) -> dict[str, str]:
    digits = 3 if abs(row["max"]) < 10 else 1
    number = {name: f"{value:,.{digits}f}" for name, value in row.items() if isinstance(value, float)}
    soon = f"{row['frames_to_threshold']:,}" if row["frames_to_threshold"] else "not reached"
    return {
        "Variant": row["variant"],
        "Task": short_task(row["env"]),
        "Seeds": str(row["seeds"]),
        "Frames": f"{row['frames']:,}",
        "Mean ± std": " ± ".join(number[name] for name in ("mean", "std") if name in number),
        "Median (range)": f"{number['median']} ({number['min']} to {number['max']})",
        "IQM": number["iqm"],
        "Threshold": number["threshold"],
        "Frames to it": f"{soon} ({row['seeds_reaching_threshold']}/{row['seeds']})",
    }


def table(
    runs: Runs,
    *,
    metric: str = "return_mean",
    threshold: float | None = None,
    format: str = "markdown",
    variant: Names = None,
    seed: Seeds = None,
) -> str:
    """A row per variant, as `markdown`, `csv` or `latex`. By default the threshold is 90% of its task's best mean."""
    if (format := format.casefold()) not in FORMATS:
        raise unknown("format", format, FORMATS)
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError(f"The threshold must be a number, not {threshold}.")
    finals = []
    for series in select(runs, variant, seed):
        final = series.final(metric)
        if lacking := [str(seed) for seed, value in zip(series.seeds, final, strict=True) if np.isnan(value)]:
            warn(f"{series.label} has no final {metric} for seed {', '.join(lacking)}, which the table leaves out.")
        if len(lacking) < len(final):
            finals.append((series, final[~np.isnan(final)]))
    if not finals:
        raise UsageError(f"There is no value of {metric} to compare: no episode has ended, or nothing here reports it.")
    rows = []
    for series, final in finals:
        best = float(max(values.mean() for other, values in finals if other.task == series.task))
        # Where nothing has scored, nothing has reached the threshold.
        usual = best - 0.1 * abs(best) or math.ulp(0)
        rows.append(_summary(series, metric, final, usual if threshold is None else float(threshold)))
    if format == "csv":
        return text_tables.comma_separated(rows)
    return getattr(text_tables, format)(list(map(_for_reading, rows)))
