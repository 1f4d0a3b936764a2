"""An episode as a GIF: the world, the agent's view, its coverage map and the bonus."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Polygon
from PIL import Image

from jaxplore.analysis.data.divergence import marked
from jaxplore.analysis.data.play import subjects
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Runs
from jaxplore.analysis.figures import grid_pictures
from jaxplore.analysis.figures.film import Film
from jaxplore.analysis.figures.style import literal, panels
from jaxplore.envs.ids import short_task
from jaxplore.envs.minigrid import cells
from jaxplore.errors import UsageError
from jaxplore.metrics.exploration import MAP_SENSORS
from jaxplore.system.disk import writing_to

Panel = Callable[[int], list[Any]]
"""Shows the state after so many steps, and returns the artists that changed."""

_AGENT = "#D55E00"


def _agent(axis: Any) -> Polygon:
    return axis.add_patch(Polygon(np.zeros((3, 2)), color=_AGENT))


def _world(axis: Any, film: Film) -> Panel:
    start = film.stills[0]["world"]
    image, agent = axis.imshow(grid_pictures.picture(start), extent=grid_pictures.extent(start)), _agent(axis)
    axis.set(title="World", **grid_pictures.limits(start[..., 0] > cells.EMPTY))

    def show(step: int) -> list[Any]:
        pose = film.stills[step]["pose"]
        image.set_data(grid_pictures.picture(film.stills[step]["world"]))
        agent.set_xy(grid_pictures.arrow(pose[:2], pose[2] * np.pi / 2))
        return [image, agent]

    return show


def _view(axis: Any, film: Film) -> Panel:
    views = {step: still["obs"] for step, still in film.stills.items()}
    is_grid, size = film.spec.obs_kind == "grid", len(views[0])

    def draw(view: np.ndarray) -> np.ndarray:
        return grid_pictures.picture(view) if is_grid else grid_pictures.newest_frame(view)

    image, agent = axis.imshow(draw(views[0]), extent=grid_pictures.extent(views[0]) if is_grid else None), _agent(axis)
    agent.set(xy=grid_pictures.arrow((size // 2, size - 1), -np.pi / 2), fill=False, visible=is_grid, linewidth=1.5)
    axis.set_title("Agent's view")

    def show(step: int) -> list[Any]:
        image.set_data(draw(views[step]))
        return [image, agent]

    return show


def _coverage(axis: Any, film: Film) -> Panel:
    seen_at, start = film.seen_at.reshape(film.spec.storeys, *film.seen_at.shape[1:] * 2), film.stills[0]
    track, storeys = np.array(film.track)[:, :3], np.array(film.track)[:, 3].astype(int)
    side = seen_at.shape[-1]
    track[:, 1] -= film.spec.top_down_behind
    # The map begins facing up, so turn it to lie as the world beside it does.
    for _ in range(int(start["pose"][2] + 1) % 4 if "world" in start else 0):
        x, y, heading = track.T
        seen_at, track = np.rot90(seen_at, axes=(1, 2)), np.stack([side - 1 - y, x, heading + np.pi / 2], 1)
    # A metric map wraps round, so bring the middle of the walk to the middle of the picture.
    shift = (side / 2 - (track[:, :2].min(0) + track[:, :2].max(0)) / 2).astype(int)
    seen_at, track[:, :2] = np.roll(seen_at, shift, (1, 2)), track[:, :2] + shift
    colours = ListedColormap(["#eceef1", "#9ecae1", "#0072B2"])
    image = axis.imshow(np.zeros_like(seen_at[0]), cmap=colours, vmin=0, vmax=2, interpolation="nearest")
    (path,), agent = axis.plot([], [], color=_AGENT, linewidth=1, alpha=0.6), _agent(axis)
    axis.set(title="Coverage map", **grid_pictures.limits(seen_at.min(0) <= film.length, 1.5))
    size = max(0.42, np.ptp(axis.get_xlim()) / 40)

    def show(step: int) -> list[Any]:
        here = seen_at[storeys[step]]
        image.set_data(((here <= step).astype(int) + (here == step)).T)
        path.set_data(*np.where(storeys == storeys[step], track[:, :2].T, np.nan)[:, : step + 1])
        agent.set_xy(grid_pictures.arrow(track[step, :2], track[step, 2], size))
        return [image, path, agent]

    return show


def _bonus(axis: Any, rewards: np.ndarray, name: str, colour: str) -> Panel:
    steps = np.arange(1, len(rewards) + 1)
    (line,), (dot,) = axis.plot(steps, rewards, linewidth=1.2, color=colour), axis.plot([], [], "o", color=_AGENT)
    axis.set(title=literal(f"Bonus: {name}"), xlabel="Step", xlim=(0, len(rewards) + 1), ylim=axis.get_ylim())

    def show(step: int) -> list[Any]:
        line.set_data(steps[:step], rewards[:step])
        dot.set_data(steps[:step][-1:], rewards[:step][-1:])
        return [line, dot]

    return show


def render(
    run: Runs,
    out: str | Path,
    *,
    env: str | None = None,
    level: int | None = None,
    variant: str | None = None,
    seed: int | None = None,
    greedy: bool = False,
) -> Path:
    """Write one episode to a GIF, with the world, the agent's view, its coverage map and its bonus.

    Args:
        run: A run folder, or what `train` returned.
        out: The file to write.
        env: The id of the task to play. By default the one that the agents trained on.
        level: The number of the level. By default one of the first test levels that the agent wins.
        variant: The variant to show. By default the first.
        seed: The seed to show. By default the median one.
        greedy: Takes the most likely action at each step, instead of sampling one.

    Returns:
        The path of the file.
    """
    (subject,), path = subjects(select(run, variant, seed)[:1], env), Path(out).expanduser()
    subject = dataclasses.replace(subject, greedy=greedy)
    spec = subject.agent.policy.spec
    has_view = spec.obs_kind == "image" or grid_pictures.is_minigrid_view(spec)
    if not has_view and not set(MAP_SENSORS) <= set(subject.env.sensors):
        raise UsageError(f"There is nothing to draw: the observations of {subject.env.id} are vectors, not pictures.")
    level = subject.telling_level() if level is None else level
    film = Film(subject.play([level], with_bonus=True))

    is_shown = {_world: "world" in film.stills[0], _view: has_view, _coverage: bool(film.track)}
    makers = [maker for maker, shown in is_shown.items() if shown]
    figure, (axes,) = panels(1, len(makers) + 1, 2.4, 2.75)
    shown = [make(axis.set_axis_off() or axis, film) for make, axis in zip(makers, axes, strict=False)]
    shown.append(_bonus(axes[-1], np.array(film.rewards), subject.series.bonus, subject.series.colour))
    for axis in axes:
        axis.title.set_fontsize(10)
    outcome = marked(f"seed {subject.seed}, level {level}, return {film.total_reward:.2f}", subject.diverged)
    outcome += ", greedy" if greedy else ""
    if film.track:
        figure.supxlabel(
            "The triangle is the agent. On its map, dark blue is newly seen, and pale blue was seen before.", fontsize=8
        )
    figure.suptitle(literal(f"{short_task(subject.env.id)}: {outcome}"), fontsize=10)

    canvas: Any = figure.canvas
    for artist in (artist for show in shown for artist in show(0)):
        artist.set_animated(True)
    canvas.draw()
    background, steps = canvas.copy_from_bbox(figure.bbox), film.shown_steps()

    def draw() -> Iterator[Image.Image]:
        """One at a time, since only a quarter of each is left once it has a palette."""
        for step in steps:
            canvas.restore_region(background)
            for artist in (artist for show in shown for artist in show(step)):
                figure.draw_artist(artist)
            yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    frames, milliseconds = draw(), [int(np.clip(10_000 // film.length, 50, 200))] * (len(steps) - 1) + [1500]
    with writing_to(path) as draft:
        next(frames).save(draft, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0)
    return path
