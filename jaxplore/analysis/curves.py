"""Learning curves."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from jaxplore.analysis.figures import line_style, literal, panels
from jaxplore.analysis.series import Names, Runs, Seeds, select, short_task
from jaxplore.analysis.statistics import interval, mean
from jaxplore.errors import UsageError, unknown, warn

_TITLES = {"return_mean": "Return", "lr": "Learning rate"}


def _smoothed(values: np.ndarray, rows: int) -> np.ndarray:
    """The mean of each row and those just before it."""
    padded = np.pad(values, ((0, 0), (min(rows, values.shape[1]) - 1, 0)), constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, values.shape[1], axis=1)
    return np.where(np.isnan(values), np.nan, mean(windows.swapaxes(0, 1)))


def plot(
    runs: Runs,
    *,
    metric: str = "return_mean",
    x: str = "frames",
    smooth: int = 1,
    variant: Names = None,
    seed: Seeds = None,
) -> Figure:
    """One panel per task: each variant's mean over seeds, in a 95% bootstrap interval. `x` may be `seconds`."""
    metric, x = metric.casefold(), x.casefold()
    if x not in ("frames", "seconds"):
        raise unknown("x axis", x, ("frames", "seconds"))
    if smooth < 1:
        raise UsageError(f"smooth must be at least 1, not {smooth}.")
    chosen = select(runs, variant, seed)
    columns = {name.casefold(): name for series in chosen for name in list(series.run.metrics)[2:]}
    if metric not in columns:
        raise unknown("metric", metric, columns.values())
    metric = columns[metric]
    drawn = [s for s in chosen if metric in s.run.metrics and not np.isnan(s.curve(metric)[1]).all()]
    if not drawn:
        raise UsageError(f"There is no value of {metric} to plot: no episode has ended, or nothing here reports it.")
    if len(drawn) < len(chosen):
        warn(f"There is no value of {metric} for: {', '.join(s.label for s in chosen if s not in drawn)}.")

    tasks, labels = (list(dict.fromkeys(names)) for names in zip(*((s.task, s.label) for s in drawn), strict=True))
    width = len(tasks) if len(tasks) <= 3 else math.ceil(len(tasks) ** 0.5)
    figure, axes = panels(math.ceil(len(tasks) / width), width, 4.6 if width == 1 else 3.6, 3.1)
    lines = {}
    for series in drawn:
        axis, style = axes.flat[tasks.index(series.task)], line_style(labels.index(series.label))
        across, values = mean(series.curve(x)[1]), _smoothed(series.curve(metric)[1], smooth)
        marker = "o" if np.isfinite(mean(values)).sum() == 1 else None
        (lines[literal(series.label)],) = axis.plot(across, mean(values), linewidth=1.6, marker=marker, **style)
        if len(values) > 1:
            axis.fill_between(across, *interval(values), color=style["color"], alpha=0.18, linewidth=0)
    for axis, task in zip(axes.flat, tasks, strict=False):
        axis.set_title(literal(short_task(task)), fontsize=11)
        axis.set_xlabel(x.capitalize())
        axis.set_xlim(left=0)
        axis.xaxis.set_major_formatter(EngFormatter(sep=""))
        axis.locator_params("x", nbins=5)
        axis.grid(alpha=0.25)
    for axis in axes[:, 0]:
        axis.set_ylabel(_TITLES.get(metric, metric.replace("_", " ").capitalize()))
    for axis in axes.flat[len(tasks) :]:
        axis.remove()
    across_page = max(1, int(figure.get_figwidth() * 11 / (max(map(len, lines)) + 6)))
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=across_page, frameon=False, fontsize=9)
    figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(lines) / across_page))
    return figure
