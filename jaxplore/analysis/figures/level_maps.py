"""Where on one level the bonus is earned, and where the agent goes (RIDE-SimCLR's Figures 7 and 8)."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from jaxplore.analysis.data.play import Stretch, Subject, require_bonus, subjects, usual_episodes
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Names, Runs
from jaxplore.analysis.figures.action_kinds import FORWARD, OPEN_DOOR, TURN, kinds
from jaxplore.analysis.figures.floor_plans import ANY, Floor, Walks
from jaxplore.analysis.figures.style import literal, panels
from jaxplore.envs.ids import short_task
from jaxplore.errors import UsageError
from jaxplore.networks.policy import INPUTS

_SHADES = {OPEN_DOOR: ("#d9f0d3", "#00592a"), FORWARD: ("#deebf7", "#08407f"), TURN: ("#fee0d2", "#99000d")}
_MOST_SKILLS = 32


def _levels(compared: Sequence[Subject], level: int | None, episodes: int | None) -> list[int]:
    env = compared[0].env
    if "pose" not in env.figure_sensors:
        raise UsageError(f"This figure is drawn on a level, and {env.id} does not tell where the agent is.")
    return [compared[0].telling_level() if level is None else level] * max(0, usual_episodes(env, episodes))


def _caption(compared: Sequence[Subject], levels: Sequence[int]) -> str:
    seeds = f"seed {compared[0].seed}" if len(compared) == 1 else "1 seed of each variant"
    return f"{short_task(compared[0].env.id)}, level {levels[0]}, {len(levels)} episodes of {seeds}."


def _draw_counts(floor: Floor, counts: Mapping[str, np.ndarray], meaning: str) -> Figure:
    """A panel for each title, all on one logarithmic scale."""
    shown = {title: np.ma.masked_equal(values, 0) for title, values in counts.items()}
    every = np.ma.stack(list(shown.values()))
    scale, columns = LogNorm(every.min(), max(2 * every.min(), every.max())), min(len(counts), 4)
    figure, axes = panels(-(-len(counts) // columns), columns, 3.1, 3.1)
    for axis, (title, values) in zip(axes.flat, shown.items(), strict=False):
        mesh = floor.draw(axis, values, cmap="YlOrRd", norm=scale)
        axis.set_title(literal(title), fontsize=11)
    for axis in axes.flat[len(counts) :]:
        axis.set_axis_off()
    figure.colorbar(mesh, ax=axes, shrink=0.75, label=meaning)
    return figure


def heatmap(
    runs: Runs,
    *,
    env: str | None = None,
    level: int | None = None,
    episodes: int | None = None,
    variant: Names = None,
    seed: int | None = None,
) -> Figure:
    """Draw the mean bonus that each kind of action earns in each place of one level, with a row for each variant.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        env: The id of the task to play. By default the one that the agents trained on.
        level: The number of the level. By default it is one of the test levels.
        episodes: How many episodes each agent plays, up to 1,000. The default depends on the task.
        variant: The variants to include. By default all of them.
        seed: The seed to show. By default the median seed of each variant.

    Returns:
        A Matplotlib figure.
    """
    compared = subjects(require_bonus(select(runs, variant, seed), "The heatmap"), env)
    levels = _levels(compared, level, episodes)
    results = [Walks(subject.play(levels, with_bonus=True), kinds) for subject in compared]
    floor, names = Floor(results), [name for name in _SHADES if name in results[0].totals]
    figure, axes = panels(len(compared), len(names), 3.1, 2.7)
    for row, subject, played in zip(axes, compared, results, strict=True):
        means = [np.ma.divide(*floor.totals(played, name)[::-1]) for name in names]
        every = np.append(np.ma.stack(means).compressed(), 0)
        scale = Normalize(every.min(), every.max() or 1)  # One per row, so that kinds of action compare.
        for axis, name, values in zip(row, names, means, strict=True):
            mesh = floor.draw(axis, values, cmap=LinearSegmentedColormap.from_list(name, _SHADES[name]), norm=scale)
            figure.colorbar(mesh, ax=axis, shrink=0.7, label="Mean bonus").ax.tick_params(labelsize=8)
            axis.set_title(name if subject is compared[0] else "", fontsize=11)
        row[0].set_ylabel(literal(subject.label), fontsize=11)
    floor.explain(figure, _caption(compared, levels))
    return figure


def visits(
    runs: Runs,
    *,
    env: str | None = None,
    level: int | None = None,
    episodes: int | None = None,
    variant: Names = None,
    seed: int | None = None,
) -> Figure:
    """Draw how many steps per episode each variant and a random policy spend in each place of one level.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        env: The id of the task to play. By default the one that the agents trained on.
        level: The number of the level. By default it is one of the test levels.
        episodes: How many episodes each agent plays, up to 1,000. The default depends on the task.
        variant: The variants to include. By default all of them.
        seed: The seed to show. By default the median seed of each variant.

    Returns:
        A Matplotlib figure.
    """
    compared = subjects(select(runs, variant, seed), env)
    levels = _levels(compared, level, episodes)
    played = {"Random policy": Walks(compared[0].play(levels, at_random=True))}
    played |= {subject.label: Walks(subject.play(levels)) for subject in compared}
    floor = Floor(list(played.values()))
    counts = {title: floor.totals(walks, ANY)[0] / len(levels) for title, walks in played.items()}
    figure = _draw_counts(floor, counts, "Visits per episode")
    floor.explain(figure, _caption(compared, levels))
    return figure


def skills(
    run: Runs,
    *,
    env: str | None = None,
    level: int | None = None,
    episodes: int | None = None,
    variant: Names = None,
    seed: int | None = None,
) -> Figure:
    """Draw where each skill goes on one level. A skill is any row of `Bonus.policy_inputs`.

    Args:
        run: A run folder, or what `train` returned.
        env: The id of the task to play. By default the one that the agent trained on.
        level: The number of the level. By default it is one of the test levels.
        episodes: How many episodes to play in all, up to 1,000. Each draws its skill.
        variant: The variant to show. By default the first that has skills.
        seed: The seed to show. By default the median one.

    Returns:
        A Matplotlib figure.
    """
    compared = [each for each in subjects(select(run, variant, seed), env) if each.agent.policy.inputs_shape][:1]
    if not compared:
        raise UsageError("This figure needs a bonus that gives the policy skills, such as diayn.")
    if len(inputs := np.asarray(compared[0].agent.params[INPUTS])) > _MOST_SKILLS:
        raise UsageError(f"This figure shows up to {_MOST_SKILLS} skills, and the agent has {len(inputs):,}.")

    def by_skill(stretch: Stretch) -> dict[str, np.ndarray]:
        drawn = stretch.trajectory.policy_input
        return {f"Skill {index}": stretch.live & (drawn == row).all(-1) for index, row in enumerate(inputs)}

    levels = _levels(compared, level, episodes)
    walks = Walks(compared[0].play(levels), by_skill)
    floor = Floor([walks])
    steps = {name: floor.totals(walks, name)[0] for name in walks.totals if name != ANY}
    figure = _draw_counts(floor, {name: x / max(1, x.sum()) for name, x in steps.items()}, "Share of the skill's steps")
    floor.explain(figure, _caption(compared, levels))
    return figure
