"""Agents' paths through a 3D scene, seen from above, as in ViewX's Habitat figures."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from jaxplore.analysis.data.play import Subject, subjects
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Names, Runs
from jaxplore.analysis.figures.style import literal, panels
from jaxplore.envs.camera_options import CameraOptions
from jaxplore.envs.ids import short_task
from jaxplore.errors import UsageError

_MOST_COLUMNS = 4


def _track(subject: Subject, level: int, at_random: bool = False) -> np.ndarray:
    """[steps + 1, 3]: east, south and the storey."""
    points: list[np.ndarray] = []
    for stretch in subject.play([level], at_random=at_random):
        before, after = (
            np.concatenate([sensors["pose"][..., :2], sensors["storey"][..., None]], -1)
            for sensors in (stretch.trajectory.sensors, stretch.trajectory.next_sensors)
        )
        points += [after[stretch.live]] if points else [before[0], after[stretch.live]]
    return np.concatenate(points)


def _draw_plan(axis: Any, plans: dict[str, Any], storey: int) -> None:
    plan, (west, north) = np.array(plans["storeys"][storey]), plans["corner"]
    length, width = np.array(plan.shape) * plans["cell_metres"]
    colours = ListedColormap(["white", "#d9dce1"])
    axis.imshow(plan, cmap=colours, extent=(west, west + width, north + length, north), interpolation="nearest")


def paths(
    runs: Runs, *, env: str | None = None, level: int | None = None, variant: Names = None, seed: int | None = None
) -> Figure:
    """Draw one episode of each variant and of a random policy in a 3D scene, from above.

    All start from the same place, and each storey has a panel.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        env: The id of the task to play. By default the one that the agents trained on.
        level: The number of the level. By default it is one of the test levels.
        variant: The variants to include. By default all of them.
        seed: The seed to show. By default the median seed of each variant.

    Returns:
        A Matplotlib figure.
    """
    compared = subjects(select(runs, variant, seed), env)
    options = compared[0].env
    if not isinstance(options, CameraOptions):
        raise UsageError(f"Paths are drawn in a 3D scene, and {options.id} is none. Try `analyze visits`.")
    level = compared[0].test_levels(1)[0] if level is None else level
    tracks = {"Random policy": _track(compared[0], level, at_random=True)}
    tracks |= {subject.label: _track(subject, level) for subject in compared}
    plans = options.floor_plans(level)
    storeys, columns = len(plans["storeys"]) if plans else 1, min(len(tracks), _MOST_COLUMNS)
    figure, axes = panels(-(-len(tracks) // columns) * storeys, columns, 3.0, 2.6)
    everywhere = np.concatenate(list(tracks.values()))
    (west, north, _), (east, south, _) = everywhere.min(0) - 1, everywhere.max(0) + 1
    for axis in axes.flat:
        axis.set_axis_off()
    for index, (label, track) in enumerate(tracks.items()):
        for storey in range(storeys):
            axis, steps = axes[index // columns * storeys + storey, index % columns], np.arange(1, len(track))
            if plans:
                _draw_plan(axis, plans, storey)
            else:
                axis.set(xlim=(west, east), ylim=(south, north), aspect="equal")
            steps = steps[track[steps, 2] == storey]
            segments: Any = np.stack([track[steps - 1, :2], track[steps, :2]], 1)
            lines = LineCollection(segments, array=steps, norm=Normalize(0, options.max_steps), capstyle="round")
            axis.add_collection(lines, autolim=False)
            if track[0, 2] == storey:
                axis.plot(*track[0, :2], "o", color="#D55E00", markersize=5)
            axis.set_title(literal(f"{label}, storey {storey + 1}" if storeys > 1 else label), fontsize=11)
    figure.colorbar(lines, ax=axes, shrink=0.6, label="Step")
    figure.supxlabel(
        literal(
            f"{short_task(options.id)}, level {level}, 1 seed of each. The dot marks the start, and grey is floor."
        ),
        fontsize=9,
    )
    return figure
