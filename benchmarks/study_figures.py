"""The figures of docs/results.md."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from studies import ROC_GRID
from study_tables import PUBLISHED, Entry, entries

from jaxplore.analysis.data.colours import colours_of
from jaxplore.analysis.figures.style import panels


def _colour(entry: Entry) -> str:
    """That of its bonus, as in any other figure."""
    bonus = entry.results[0]["bonus"]
    return colours_of([bonus])[bonus]


def beside_published(found: Sequence[Entry]) -> Figure:
    """A panel per task: the mean training return, within the range of the seeds."""
    found = [entry for entry in found if entry.results]
    figure, axes = panels(math.ceil(len(found) / 3), 3, 3.2, 2.5)
    for axis, entry in zip(axes.flat, found, strict=False):
        frames, colour = entry.curve_frames.mean(0), _colour(entry)
        (ours,) = axis.plot(frames, entry.curves.mean(0), color=colour)
        axis.fill_between(frames, entry.curves.min(0), entry.curves.max(0), color=colour, alpha=0.2, linewidth=0)
        published = axis.axhline(PUBLISHED[entry.task].value, color="#555555", linestyle="--", linewidth=1)
        axis.set(xlim=(0, entry.frames), ylim=(-0.03, 1))
        axis.set_title(entry.task, fontsize=11)
        axis.xaxis.set_major_formatter(EngFormatter(sep=""))
        axis.locator_params("x", nbins=5)
    for axis in axes[-1]:
        axis.set_xlabel("Frames")
    for axis in axes[:, 0]:
        axis.set_ylabel("Return")
    names = "jaxplore", "ViewX as published, after four times the frames"
    figure.legend((ours, published), names, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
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
        "table4": beside_published(entries("table4-viewx")),
        "roc": roc(entries("simclr")),
    }
