"""The figures of docs/results.md."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from studies import ROC_GRID
from study_tables import TARGETS, Entry, entries

from jaxplore.analysis.colours import colours_of
from jaxplore.analysis.figures import panels


def _colour(entry: Entry) -> str:
    """That of its bonus, as in any other figure."""
    bonus = entry.results[0]["bonus"]
    return colours_of([bonus])[bonus]


def curves(found: Sequence[Entry], against_published: bool = False) -> Figure:
    """A panel per task: the mean training return, within the range of the seeds."""
    found = [entry for entry in found if entry.results]
    tasks = list(dict.fromkeys(entry.task for entry in found))
    columns = min(len(tasks), 3)
    figure, axes = panels(math.ceil(len(tasks) / columns), columns, 3.2 if against_published else 4.6, 2.4)
    lines = {}
    for entry in found:
        axis = axes.flat[tasks.index(entry.task)]
        name = "jaxplore" if against_published else entry.name
        frames = entry.curve_frames.mean(0)
        (lines[name],) = axis.plot(frames, entry.curves.mean(0), color=_colour(entry))
        ends = entry.curves.min(0), entry.curves.max(0)
        axis.fill_between(frames, *ends, color=_colour(entry), alpha=0.2, linewidth=0)
        if against_published:
            published = axis.axhline(TARGETS[entry.task][1], color="#555555", linestyle="--", linewidth=1)
            lines["ViewX as published, after four times the frames"] = published
        axis.set(xlim=(0, entry.frames), ylim=(-0.03, 1))
        axis.set_title(entry.task, fontsize=11)
        axis.xaxis.set_major_formatter(EngFormatter(sep=""))
        axis.locator_params("x", nbins=5)
    for axis in axes[-1]:
        axis.set_xlabel("Frames")
    for axis in axes[:, 0]:
        axis.set_ylabel("Return")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=2 * columns + 1, frameon=False, fontsize=9)
    figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(lines) / (2 * columns + 1)))
    return figure


def roc(found: Sequence[Entry]) -> Figure:
    """A line per seed."""
    figure, ((axis,),) = panels(1, 1, 3.4, 3.2)
    axis.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.8)
    for entry in found:
        for seed, result in enumerate(result for result in entry.results if "roc" in result):
            axis.plot(ROC_GRID, result["roc"], label=None if seed else entry.name, color=_colour(entry))
    axis.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.01))
    axis.legend(loc="lower right", frameon=False, fontsize=9)
    return figure


def figures() -> dict[str, Figure]:
    return {
        "table4": curves(entries("table4"), against_published=True),
        "league": curves(entries("league")),
        "roc": roc(entries("simclr")),
    }
