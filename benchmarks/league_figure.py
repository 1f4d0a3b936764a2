"""The league as one figure: a row for each bonus, with its score beside the curves that earned it."""

import numpy as np
from league_record import LEAGUE_RESULTS, recorded, standings
from matplotlib.figure import Figure
from studies import read_results

from jaxplore.analysis.figures.style import literal, panels
from jaxplore.league.ranking import divisions
from jaxplore.league.rules import SEEDS, TASKS

_COLOURS, _INK = ("#0072B2", "#D55E00"), "#222222"
_ROW_HEIGHT = 0.85
"""The share of a row that a curve fills at the best return."""


def league_figure() -> Figure:
    groups, results = divisions(standings()), read_results(LEAGUE_RESULTS)
    rows = len(groups) + len(standings())
    figure, ((scores, *task_axes),) = panels(1, 1 + len(TASKS), 1.7, 1 + 0.27 * rows)
    scores.get_gridspec().set_width_ratios([1.7, *[1] * len(TASKS)])
    floor, labels = rows, {}
    for (title, division), colour in zip(groups.items(), _COLOURS, strict=True):
        floor -= 1
        scores.text(0, floor + 0.2, title, color=colour, fontweight="bold", fontsize=9)
        for standing in division:
            floor -= 1
            middle, (mean, low, high) = floor + _ROW_HEIGHT / 2, standing.score
            labels[middle] = literal(standing.name)
            scores.errorbar(mean, middle, xerr=[[mean - low], [high - mean]], fmt="o", color=_INK, markersize=4)
            for axis, (name, task) in zip(task_axes, TASKS.items(), strict=True):
                if name not in standing.areas:
                    continue
                (outcomes,) = recorded(standing.name, results)(name, [standing.settings], SEEDS)
                curves = np.array([[0, *outcome.curve] for outcome in outcomes])
                heights, across = floor + _ROW_HEIGHT * curves / task.best_return, np.linspace(0, 1, curves.shape[1])
                axis.fill_between(across, floor, heights.mean(0), color=colour, alpha=0.3, linewidth=0)
                axis.plot(across, heights.T, color=colour, linewidth=0.6)
                axis.axhline(floor, color="#cccccc", linewidth=0.5, zorder=0)

    scores.set_yticks(list(labels), list(labels.values()))
    scores.set(xlabel="Mean area, 95% interval", xlim=(-0.05, None))
    scores.set_title("All tasks", fontsize=10)
    scores.grid(alpha=0.25)
    scores.tick_params("y", length=0)
    for axis, (name, task) in zip(task_axes, TASKS.items(), strict=True):
        axis.set_xticks([0, 1], ["0", task.config["frames"]])
        axis.set(xlim=(0, 1), yticks=[], xlabel="Frames")
        axis.set_title(name, fontsize=10)
    for axis in (scores, *task_axes):
        axis.set_ylim(-0.15, rows)
        axis.spines["left"].set_visible(False)
    return figure
