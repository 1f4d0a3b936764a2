"""What each kind of action earns (RIDE-SimCLR's Table 2)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jaxplore.analysis.data.divergence import marked
from jaxplore.analysis.data.play import Stretch, require_bonus, subjects, usual_episodes
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Names, Runs
from jaxplore.analysis.figures.grid_pictures import is_minigrid_view
from jaxplore.analysis.figures.style import literal, panels
from jaxplore.envs.ids import short_task
from jaxplore.envs.minigrid import cells
from jaxplore.errors import UsageError

OPEN_DOOR, FORWARD, TURN = "Open door", "Move forward", "Turn"


def kinds(stretch: Stretch) -> dict[str, np.ndarray]:
    """A mask [T, B] for each kind of action, by what the action did where that can be told."""
    play = stretch.trajectory
    masks = {}
    if "odometry" not in play.next_sensors or play.spec.top_down_behind:
        if play.action.ndim > 2 or play.action.dtype.kind == "f":
            raise UsageError("The action table needs an action to be one choice, and this task's are not.")
        masks = {f"Action {action}": play.action == action for action in range(play.spec.num_actions)}
    else:
        motion = np.abs(play.next_sensors["odometry"]) > 1e-4
        still = ~motion.any(-1)
        if is_minigrid_view(play.spec):
            # The cell ahead, and the carried object.
            (ahead, held), (now_ahead, now_held) = (
                np.moveaxis(cells.whole_numbers(obs[:, :, obs.shape[2] // 2, -2:]), 2, 0)
                for obs in (play.obs, play.next_obs)
            )
            masks[OPEN_DOOR] = still & (ahead[..., 2] > 0) & (now_ahead[..., 2] == 0)
            masks["Pick up"] = still & (held[..., 0] <= cells.EMPTY) & (now_held[..., 0] > cells.EMPTY)
            masks["Drop"] = still & (held[..., 0] > cells.EMPTY) & (now_held[..., 0] <= cells.EMPTY)
        masks |= {FORWARD: motion[..., :2].any(-1), TURN: motion[..., 2]}
        masks["Other"] = ~np.any(list(masks.values()), 0)
    return {name: mask & stretch.live for name, mask in masks.items()}


def action_bonuses(
    runs: Runs, *, env: str | None = None, episodes: int | None = None, variant: Names = None, seed: int | None = None
) -> list[dict[str, Any]]:
    """Measure the bonus that each kind of action earns, with every variant on the same levels.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        env: The id of the task to play. By default the one that the agents trained on.
        episodes: How many episodes each agent plays, up to 1,000. The default depends on the task.
        variant: The variants to include. By default all of them.
        seed: The seed to show. By default the median seed of each variant.

    Returns:
        A row for each variant and kind of `action`, with the number of such steps and the mean and deviation of their
        bonus.
    """
    rows = []
    for subject in subjects(require_bonus(select(runs, variant, seed), "The action table"), env):
        parts: dict[str, list[tuple[int, float, float]]] = {}
        for stretch in subject.play(subject.test_levels(usual_episodes(subject.env, episodes)), with_bonus=True):
            for kind, mask in kinds(stretch).items():
                paid = stretch.rewards[mask].astype(float)
                parts.setdefault(kind, []).extend([(len(paid), paid.mean(), paid.var())] if len(paid) else [])
        rows += [subject.row() | {"action": kind} | _joined(own) for kind, own in parts.items() if own]
    return rows


def _joined(parts: Sequence[tuple[int, float, float]]) -> dict[str, Any]:
    """From the count, mean and variance of each part."""
    counts, means, variances = np.array(parts).T
    mean = np.average(means, weights=counts)
    variance = np.average(variances + (means - mean) ** 2, weights=counts)
    return {"steps": int(counts.sum()), "mean": float(mean), "std": float(variance**0.5)}


def _rounded(value: float) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def draw_actions(rows: Sequence[Mapping[str, Any]]) -> Figure:
    """Bonuses differ in scale, so each has a panel of its own."""
    labels, names = (list(dict.fromkeys(row[key] for row in rows)) for key in ("variant", "action"))
    figure, axes = panels(len(labels), 1, 5.4, 0.9 + 0.28 * len(names))
    for label, axis in zip(labels, axes.flat, strict=True):
        own = [row for row in rows if row["variant"] == label]
        places, means = [names.index(row["action"]) for row in own], [row["mean"] for row in own]
        spread = {"xerr": [row["std"] for row in own], "error_kw": {"linewidth": 1, "capsize": 2}}
        axis.barh(places, means, 0.65, color=own[0]["colour"], alpha=0.8, **spread)
        axis.set_yticks(range(len(names)), names)
        axis.set_ylim(len(names) - 0.4, -0.6)
        numbers = axis.secondary_yaxis("right")
        numbers.set_ticks(places, [f"{_rounded(row['mean'])} ± {_rounded(row['std'])}" for row in own], fontsize=9)
        numbers.tick_params(length=0)
        numbers.spines["right"].set_visible(False)
        title = marked(f"{label} on {short_task(own[0]['env'])}, seed {own[0]['seed']}", own[0]["diverged_seeds"])
        axis.set_title(literal(title), fontsize=11)
    axes[-1, 0].set_xlabel("Bonus per step (mean ± deviation)")
    return figure


def actions(runs: Runs, **options: Any) -> Figure:
    """Draw the `action_bonuses` as bars.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        **options: The arguments of `action_bonuses`.

    Returns:
        A Matplotlib figure.
    """
    return draw_actions(action_bonuses(runs, **options))
