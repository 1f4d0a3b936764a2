"""A sheet of a task's levels, as they start."""

import math
from typing import Any

import jax
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from jaxplore.analysis.figures import grid_pictures
from jaxplore.analysis.figures.map_keys import key_below, tiles_in
from jaxplore.analysis.figures.style import literal, panels
from jaxplore.envs import options_for
from jaxplore.envs.fixed_levels import LevelSet
from jaxplore.envs.ids import short_task
from jaxplore.envs.minigrid.env import MiniGridOptions
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError, warn

_MOST_LEVELS, _INCHES = 100, 2.0


def levels(env: Any, *, count: int = 12, **options: Any) -> Figure:
    """Draw the first levels of a task, or of each task in a mixture.

    A grid is drawn whole. Any other task shows its first observation, which must be a picture.

    Args:
        env: An id, a `Task` or an `Env`.
        count: How many levels to draw.
        **options: Keys of a config's `env` section.

    Returns:
        A Matplotlib figure.
    """
    if not 1 <= count <= _MOST_LEVELS:
        raise UsageError(f"A sheet holds from 1 to {_MOST_LEVELS} levels, not {count:,}.")
    tasks = (env if isinstance(env, EnvOptions) else options_for(env, **options)).each_task()
    numbers = tasks[0].levels.numbers(min(count, tasks[0].levels.size or count))
    sheets, grids = zip(*(_pictures(task, numbers) for task in tasks), strict=True)
    columns = min(len(numbers), max(4, math.ceil(len(numbers) ** 0.5)))
    rows = math.ceil(len(numbers) / columns)
    tallest = max(sheet[0].shape[0] / sheet[0].shape[1] for sheet in sheets)
    figure, axes = panels(rows * len(tasks), columns, _INCHES, _INCHES * min(2, tallest) + 0.3)
    for task, sheet, own_axes in zip(tasks, sheets, np.split(axes, len(tasks)), strict=True):
        for axis, number, picture in zip(own_axes.flat, numbers, sheet, strict=False):
            axis.imshow(picture)
            axis.set_title(
                f"{literal(short_task(task.id))}, {number}" if len(tasks) > 1 else f"Level {number}", fontsize=8
            )
    for axis in axes.flat:
        axis.set_axis_off()
    if len(tasks) == 1:
        figure.suptitle(literal(short_task(tasks[0].id)), fontsize=11)
    if tiles := tiles_in([grid for own in grids for grid in own]):
        agent = Line2D([], [], color="red", linestyle="", marker=">", markeredgecolor="black")
        key_below(figure, {"Agent": agent, **tiles})
    return figure


def _pictures(task: EnvOptions, numbers: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """A picture of each level, and its grid if it has one."""
    sensors = ("world", "pose") if "world" in task.figure_sensors else ()
    task.prepare_devices()
    envs = task.with_levels(LevelSet(0, 0)).make_vector(len(numbers), 0, sensors)
    if not sensors and envs.spec.obs_kind != "image":
        raise UsageError(f"{task.id} is neither a MiniGrid nor seen in pictures, so its levels cannot be drawn.")
    if isinstance(task, MiniGridOptions) and ":" in task.id and (fault := task.make_env().fault_in_levels()):
        warn(f"{task.id} makes faulty levels: {fault}.")
    with envs.running(1):
        obs, sensed = jax.device_get(jax.jit(envs.start)(numbers.astype(np.uint32))[2])
    if sensors:
        return list(map(grid_pictures.picture_with_agent, sensed["world"], sensed["pose"])), list(sensed["world"])
    return list(grid_pictures.newest_frame(obs)), []
