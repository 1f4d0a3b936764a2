"""An episode as a GIF: the world, the agent's view, its coverage map and the bonus."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Polygon
from PIL import Image

from jaxplore.analysis import grid_pictures
from jaxplore.analysis.figures import line_style, literal, panels
from jaxplore.analysis.play import Subject
from jaxplore.analysis.series import Runs, select, short_task
from jaxplore.envs.minigrid import cells
from jaxplore.errors import UsageError
from jaxplore.memory.metric_coverage import coverage_map
from jaxplore.runs.disk import writing_to
from jaxplore.types import Trajectory

Panel = Callable[[int], list[Any]]
"""Shows the state after so many steps, and returns the artists that changed."""

_MOST_FRAMES = 400
_AGENT = "#D55E00"


def _states(before: Any, after: Any) -> np.ndarray:
    return np.concatenate([before[:1], after])


def _agent(axis: Any) -> Polygon:
    return axis.add_patch(Polygon(np.zeros((3, 2)), color=_AGENT))


def _world(axis: Any, episode: Trajectory) -> Panel:
    grids, poses = (_states(episode.sensors[name], episode.next_sensors[name]) for name in ("world", "pose"))
    image, agent = axis.imshow(grid_pictures.picture(grids[0]), extent=grid_pictures.extent(grids[0])), _agent(axis)
    axis.set(title="World", **grid_pictures.limits(grids[0][..., 0] > cells.EMPTY))

    def show(step: int) -> list[Any]:
        image.set_data(grid_pictures.picture(grids[step]))
        agent.set_xy(grid_pictures.arrow(poses[step, :2], poses[step, 2] * np.pi / 2))
        return [image, agent]

    return show


def _view(axis: Any, episode: Trajectory) -> Panel:
    views = _states(episode.obs, episode.next_obs)
    is_grid, size = episode.spec.obs_kind == "grid", views.shape[1]

    def draw(view: np.ndarray) -> np.ndarray:
        return grid_pictures.picture(view) if is_grid else view if view.shape[-1] == 3 else view[..., [-1] * 3]

    image, agent = axis.imshow(draw(views[0]), extent=grid_pictures.extent(views[0]) if is_grid else None), _agent(axis)
    agent.set(xy=grid_pictures.arrow((size // 2, size - 1), -np.pi / 2), fill=False, visible=is_grid, linewidth=1.5)
    axis.set_title("Agent's view")

    def show(step: int) -> list[Any]:
        image.set_data(draw(views[step]))
        return [image, agent]

    return show


def _coverage(axis: Any, episode: Trajectory) -> Panel:
    area_map = coverage_map(episode.spec)
    update, state = jax.jit(area_map.update), area_map.init(1)
    never = len(episode.first) + 1
    seen_at, poses = np.full(state.seen.shape[1:], never), [(*np.asarray(state.position[0]), -np.pi / 2)]
    inputs = (
        episode.first,
        episode.next_sensors["odometry"],
        episode.sensors["top_down"],
        episode.next_sensors["top_down"],
    )
    for step in range(len(episode.first)):
        state = jax.device_get(update(state, *(values[step, None, None] for values in inputs))[0])
        seen_at = np.where(state.seen[0], np.minimum(seen_at, step + 1), never)
        poses.append((*state.position[0], state.direction[0] * (1 if episode.spec.cell_metres else np.pi / 2)))
    track = np.array(poses)
    # The map begins facing up, so turn it to lie as the world beside it does.
    for _ in range(int(episode.sensors["pose"][0, 2] + 1) % 4 if "world" in episode.sensors else 0):
        x, y, heading = track.T
        seen_at, track = np.rot90(seen_at), np.stack([len(seen_at) - 1 - y, x, heading + np.pi / 2], 1)
    # A metric map wraps round, so bring the middle of the walk to the middle of the picture.
    shift = (len(seen_at) / 2 - (track[:, :2].min(0) + track[:, :2].max(0)) / 2).astype(int)
    seen_at, track[:, :2] = np.roll(seen_at, shift, (0, 1)), track[:, :2] + shift
    colours = ListedColormap(["#eceef1", "#9ecae1", "#0072B2"])
    image = axis.imshow(np.zeros_like(seen_at), cmap=colours, vmin=0, vmax=2, interpolation="nearest")
    (path,), agent = axis.plot([], [], color=_AGENT, linewidth=1, alpha=0.6), _agent(axis)
    axis.set(title="Coverage map", **grid_pictures.limits(seen_at < never, 1.5))
    size = max(0.42, np.ptp(axis.get_xlim()) / 40)

    def show(step: int) -> list[Any]:
        image.set_data(((seen_at <= step).astype(int) + (seen_at == step)).T)
        path.set_data(*track[: step + 1, :2].T)
        agent.set_xy(grid_pictures.arrow(track[step, :2], track[step, 2], size))
        return [image, path, agent]

    return show


def _bonus(axis: Any, rewards: np.ndarray, name: str) -> Panel:
    steps = np.arange(1, len(rewards) + 1)
    (line,), (dot,) = axis.plot(steps, rewards, linewidth=1.2, **line_style(0)), axis.plot([], [], "o", color=_AGENT)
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
) -> Path:
    """Write one episode to a GIF. By default it is the first variant's median seed, on a level that it wins."""
    series = select(run, variant, seed)[0]
    subject, path = Subject(series, series.env(env)), Path(out).expanduser()
    if subject.agent._policy.spec.obs_kind == "vector":
        raise UsageError(f"There is nothing to draw: the observations of {subject.env.id} are vectors, not pictures.")
    level = subject.telling_level() if level is None else level
    episodes, rewards = subject.play_for_bonus([level])
    length = int(episodes.lengths[0])
    episode = jax.tree.map(lambda leaf: leaf[:length, 0], episodes.trajectory)

    makers = [_world] * ("world" in episode.sensors) + [_view] + [_coverage] * ("top_down" in episode.sensors)
    figure, (axes,) = panels(1, len(makers) + 1, 2.4, 2.75)
    shown = [make(axis.set_axis_off() or axis, episode) for make, axis in zip(makers, axes, strict=False)]
    shown.append(_bonus(axes[-1], rewards[:length, 0], series.bonus))
    for axis in axes:
        axis.title.set_fontsize(10)
    outcome = f"seed {subject.seed}, level {level}, return {episodes.final.reward[0]:.2f}"
    figure.suptitle(literal(f"{short_task(subject.env.id)}: {outcome}"), fontsize=10)

    canvas: Any = figure.canvas
    for artist in (artist for show in shown for artist in show(0)):
        artist.set_animated(True)
    canvas.draw()
    background, frames = canvas.copy_from_bbox(figure.bbox), []
    for step in np.linspace(0, length, min(length, _MOST_FRAMES) + 1).round().astype(int):
        canvas.restore_region(background)
        for artist in (artist for show in shown for artist in show(step)):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    milliseconds = [int(np.clip(10_000 // length, 50, 200))] * (len(frames) - 1) + [1500]
    with writing_to(path):
        frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
    return path
