"""Runs side by side, by their final value and by how soon they got there."""

from typing import Any

import numpy as np

from jaxplore.analysis.data import divergence
from jaxplore.analysis.data.labels import Labels, styled
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Names, Runs, Seeds, Series, listed, require_one_name
from jaxplore.analysis.statistics.intervals import Range, interquartile_mean, interval
from jaxplore.analysis.statistics.ranges import possible_range, within_limits
from jaxplore.analysis.tables import text_tables
from jaxplore.errors import UsageError, unknown, warn
from jaxplore.metrics.columns import column

_RANKS = {"final": "mean", "area": "area"}
_STATISTICS: dict[str, Any] = {"mean": np.mean, "std": lambda values: values.std(ddof=1), "median": np.median}
_STATISTICS |= {"min": np.min, "max": np.max, "iqm": interquartile_mean}


def _usual_threshold(metric: str, means: list[float]) -> float | None:
    """A tenth short of the best."""
    if not means:
        return None
    if column(metric).lower_is_better:
        return min(means) + 0.1 * abs(min(means))
    # Where nothing has scored, nothing has reached the threshold.
    return max(means) - 0.1 * abs(max(means)) or float(np.finfo(float).smallest_subnormal)


def _summary(
    series: Series, metric: str, finals: np.ndarray, areas: np.ndarray, threshold: float | None, possible: Range | None
) -> dict[str, Any]:
    frames, values = series.curve(metric)[0], series.smoothed(metric)[~np.isnan(finals)]
    final, goal = finals[~np.isnan(finals)], np.nan if threshold is None else threshold
    reached = np.where(values <= goal if column(metric).lower_is_better else values >= goal, frames, np.inf).min(1)
    median = np.median([*reached, *[np.inf] * len(series.diverged)])
    low, high = within_limits(metric, interval(final, possible)).tolist() if len(final) > 1 else (None, None)
    return {
        "variant": series.label,
        "env": series.task,
        "metric": metric,
        "seeds": len(final),
        "frames": int(frames[-1]),
        **{name: float(of(final)) if len(final) > (name == "std") else None for name, of in _STATISTICS.items()},
        "threshold": threshold,
        "frames_to_threshold": int(median) if np.isfinite(median) else None,
        "seeds_reaching_threshold": int(np.isfinite(reached).sum()),
        "seeds_diverged": len(series.diverged),
        "mean_low": low,
        "mean_high": high,
        "area": float(np.nanmean(areas)) if np.isfinite(areas).any() else None,
    }


def _for_reading(row: dict[str, Any], title: str) -> dict[str, str]:
    digits = 3 if abs(row["max"] or 0) < 10 else 1
    number = {name: f"{value:,.{digits}f}" for name, value in row.items() if isinstance(value, float)}
    soon = f"{row['frames_to_threshold']:,}" if row["frames_to_threshold"] else "not reached"
    scored, lost = row["seeds"], row["seeds_diverged"]
    at_most = "≤ " if column(row["metric"]).lower_is_better else ""
    return {
        "Variant": row["variant"],
        "Task": title,
        "Seeds": f"{scored} (+{lost} diverged)" if lost else str(scored),
        "Frames": f"{row['frames']:,}",
        "Mean ± std": " ± ".join(number[name] for name in ("mean", "std") if name in number) or "diverged",
        "95% interval": f"[{number['mean_low']}, {number['mean_high']}]" if scored > 1 else "",
        "Median (range)": f"{number['median']} ({number['min']} to {number['max']})" if scored else "",
        "IQM": number.get("iqm", ""),
        "Area": number.get("area", ""),
        "Threshold": at_most + number["threshold"] if "threshold" in number else "",
        "Frames to it": f"{soon} ({row['seeds_reaching_threshold']}/{scored + lost})",
    }


def final_values(chosen: list[Series], metric: str) -> list[tuple[Series, np.ndarray]]:
    """Of each seed, with NaN for one that diverged or has none. What is left out is warned of."""
    finals = []
    for series in chosen:
        final = series.final(metric)
        unknown_seeds = [seed for seed, value in zip(series.seeds, final, strict=True) if np.isnan(value)]
        if lacking := [str(seed) for seed in unknown_seeds if seed not in series.diverged]:
            warn(f"{series.label} has no final {metric} for seed {', '.join(lacking)}, which the table leaves out.")
        if series.diverged:
            warn(f"{series.label}: {divergence.wording(list(series.diverged))}. Its figures are of the other seeds.")
        if len(lacking) < len(final):
            finals.append((series, final))
    if not finals:
        raise UsageError(
            f"There is no value of {metric} to compare: too few episodes have ended, or nothing reports it."
        )
    return finals


def areas_of(chosen: list[Series], metric: str) -> list[np.ndarray]:
    """For each series, each seed's area under the curve. On one task, all span the frames of the shortest run."""
    return [
        series.area(metric, min(other.reached() for other in chosen if other.task == series.task)) for series in chosen
    ]


def known_rank(rank: str | None) -> str | None:
    if rank is not None and rank.casefold() not in _RANKS:
        raise unknown("rank", rank, _RANKS)
    return rank and rank.casefold()


def best_first(score: float | None, metric: str) -> float:
    """A key for sorting."""
    return np.inf if score is None else score if column(metric).lower_is_better else -score


def possible_by_task(curves: list[tuple[Series, np.ndarray]], metric: str) -> dict[str, Range | None]:
    """The worst and the best that a seed could score, going by the whole training of all that are compared."""
    seen: dict[str, list[np.ndarray]] = {}
    for series, values in curves:
        seen.setdefault(series.task, []).append(values.ravel())
    return {task: possible_range(metric, np.concatenate(values)) for task, values in seen.items()}


def table(
    runs: Runs,
    *,
    metric: str = "return_mean",
    threshold: float | None = None,
    format: str = "markdown",
    rank: str | None = None,
    variant: Names = None,
    seed: Seeds = None,
    labels: Labels = None,
    order: Names = None,
    math: bool = False,
) -> str:
    """Make a table of each variant's final value, and of how soon it reached a threshold.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        metric: The name of a column of `metrics.csv`.
        threshold: The value to reach. By default it is 10% short of the best mean on the task.
        format: `markdown`, `csv` or `latex`.
        rank: Sorts each task's rows, best first, by their `final` value or by the `area` under their curve.
        variant: The variants to include. By default all of them.
        seed: The seeds to include. By default all of them.
        labels: Maps the names of variants, run folders or tasks to the labels to show.
        order: The names to put first, in order.
        math: Leaves what a label has between dollar signs as maths.

    Returns:
        The text of the table. On each task, the best mean and the best area are in bold.
    """
    format, rank = text_tables.known_format(format), known_rank(rank)
    require_one_name(metric)
    if threshold is not None and not np.isfinite(threshold):
        raise UsageError(f"The threshold must be a number, not {threshold}.")
    finals = final_values(styled(select(runs, variant, seed), labels, None, listed(order)), metric)
    rows, possible = [], possible_by_task([(series, series.smoothed(metric)) for series, _ in finals], metric)
    chosen = [series for series, _ in finals]
    for (series, final), areas in zip(finals, areas_of(chosen, metric), strict=True):
        rivals = [values for other, values in finals if other.task == series.task and not np.isnan(values).all()]
        usual = _usual_threshold(metric, [float(np.nanmean(values)) for values in rivals])
        goal = usual if threshold is None else float(threshold)
        rows.append(_summary(series, metric, final, areas, goal, possible[series.task]))

    titles = {series.task: series.title for series in chosen}
    if rank:
        rows.sort(key=lambda row: (list(titles).index(row["env"]), best_first(row[_RANKS[rank]], metric)))
    if format == "csv":
        return text_tables.comma_separated(rows)
    shown = [_for_reading(row, titles[row["env"]]) for row in rows]
    for heading, name in {"Mean ± std": "mean", "Area": "area"}.items():
        text_tables.mark_best(shown, heading, [row[name] for row in rows], metric, [row["env"] for row in rows])
    return getattr(text_tables, format)(shown, math)
