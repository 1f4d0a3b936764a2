"""How well distance in an embedding predicts distance in time (RIDE-SimCLR's Figure 6 and Appendix D)."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from matplotlib.figure import Figure

from jaxplore.analysis.data.divergence import marked
from jaxplore.analysis.data.play import Subject, subjects, usual_episodes
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Names, Runs
from jaxplore.analysis.figures.style import line_style, literal, panels
from jaxplore.analysis.statistics.intervals import roc_points
from jaxplore.config.parts import parts_of
from jaxplore.envs.ids import short_task
from jaxplore.errors import UsageError, warn
from jaxplore.types import Spec

REACH, GAP, PAIRS = 2, 5, 10


def sample_pairs(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each episode's near pairs, within k steps, and far ones, beyond gamma * k. Rows are (episode, step, step)."""
    random, near, far = np.random.default_rng(0), [], []
    for episode, length in enumerate(lengths):
        anchors = [step for step in range(length) if max(step, length - 1 - step) > GAP * REACH]
        for anchor in random.choice(anchors, PAIRS) if anchors else ():
            apart = np.abs(np.arange(length) - anchor)
            near.append((episode, anchor, random.choice(np.flatnonzero((apart > 0) & (apart <= REACH)))))
            far.append((episode, anchor, random.choice(np.flatnonzero(apart > GAP * REACH))))
    if not near:
        raise UsageError(f"The ROC needs episodes of more than {GAP * REACH + 1} steps, and these are all shorter.")
    return np.array(near), np.array(far)


def _observed_pairs(subject: Subject, episodes: int) -> Iterator[tuple[Spec, np.ndarray, np.ndarray]]:
    """For each episode, the observations [2, pairs] of its pairs, and which of those are near.

    The episodes are played twice, for their lengths and then for the pairs, so that nothing else need be kept.
    """
    levels = subject.test_levels(episodes)
    near, far = sample_pairs(subject.outcomes(levels)["episode_length"].astype(int))
    pairs, is_near = np.concatenate([near, far]), np.arange(len(near) + len(far)) < len(near)
    seen: dict[int, dict[int, np.ndarray]] = {}
    for stretch in subject.play(levels):
        played = stretch.trajectory
        for column in np.flatnonzero(stretch.live.any(0)):
            episode, first, live = stretch.episode[column], stretch.first_step[column], stretch.live[:, column]
            own = pairs[:, 0] == episode
            wanted = np.intersect1d(pairs[own, 1:], first + np.flatnonzero(live))
            seen.setdefault(episode, {}).update({step: played.obs[step - first, column].copy() for step in wanted})
            if played.done[live, column].any():
                obs = seen.pop(episode)
                # A simulator that does not repeat itself may have ended sooner this time.
                whole = own & np.isin(pairs[:, 1:], list(obs)).all(1)
                if whole.any():
                    both = np.array([[obs[step] for step in steps] for steps in pairs[whole, 1:].T])
                    yield played.spec, both, is_near[whole]


@functools.partial(jax.jit, static_argnums=2)
def _distances(bonus: Any, params: Any, spec: Spec, obs: Any) -> Any:
    return _method(bonus, "distance")(*_method(bonus, "embed")(params, spec, obs))


def _method(bonus: Any, name: str) -> Any:
    """The bonus's own method of this name, or else that of its last part that has one, or else None."""
    return next((getattr(each, name) for each in (bonus, *parts_of(bonus)[::-1]) if hasattr(each, name)), None)


def _embeds(subject: Subject) -> bool:
    return all(_method(subject.bonus, name) for name in ("embed", "distance"))


def roc_curves(
    runs: Runs, *, env: str | None = None, episodes: int | None = None, variant: Names = None, seed: int | None = None
) -> list[dict[str, Any]]:
    """Measure how well the distance in a bonus's embedding tells near steps from far ones.

    Every embedding is tested on the same pairs of observations, which the first variant's agent collects.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        env: The id of the task to play. By default the one that the agents trained on.
        episodes: How many episodes each agent plays, up to 1,000. The default depends on the task.
        variant: The variants to include. By default all of them.
        seed: The seed to show. By default the median seed of each variant.

    Returns:
        A row for each embedding, trained and untrained, with its `auc` and the arrays `false_positive_rate` and
        `true_positive_rate`.
    """
    candidates = subjects(select(runs, variant, seed), env)
    compared = [each for each in candidates if _embeds(each)]
    others = ", ".join(dict.fromkeys(subject.series.bonus for subject in candidates if not _embeds(subject)))
    if not compared:
        raise UsageError(f"The ROC measures a learned embedding, and {others} has none. Try ride or ride-simclr.")
    if others:
        warn(f"The ROC leaves out what has no learned embedding: {others}.")
    embeddings: list[tuple[Subject, bool, Any]] = []
    distances, are_near = [], []
    for spec, obs, is_near in _observed_pairs(compared[0], usual_episodes(compared[0].env, episodes)):
        embeddings = embeddings or [
            (subject, trained, state.params)
            for subject in compared
            for trained, state in zip((True, False), subject.bonus_state(spec, 1)[::-1], strict=True)
        ]
        distances.append(np.array([_distances(each.bonus, params, spec, obs) for each, _, params in embeddings]))
        are_near.append(is_near)
    near, rows = np.concatenate(are_near), []
    for (subject, trained, _), apart in zip(embeddings, np.hstack(distances), strict=True):
        if np.isnan(apart).any():
            raise UsageError(f"{subject.series.label}: seed {subject.seed} diverged, and its embedding gives NaN.")
        false, true, area = roc_points(apart[near], apart[~near])
        curve = {"trained": trained, "auc": area, "false_positive_rate": false, "true_positive_rate": true}
        rows.append(subject.row() | curve)
    return rows


def draw_roc(rows: Sequence[Mapping[str, Any]]) -> Figure:
    figure, ((axis,),) = panels(1, 1, 4.4, 4.4)
    axis.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.8)
    for index, row in enumerate(rows):
        name = marked(row["variant"], row["diverged_seeds"]) if row["trained"] else f"{row['variant']}, untrained"
        label = literal(f"{name} (AUC {row['auc']:.3f})")
        style = {"color": row["colour"], "linestyle": line_style(index // 2) if row["trained"] else ":"}
        axis.plot(row["false_positive_rate"], row["true_positive_rate"], label=label, linewidth=1.6, **style)
    axis.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.01), aspect="equal")
    axis.set_title(literal(f"{short_task(rows[0]['env'])}, 1 seed of each"), fontsize=11)
    axis.legend(loc="lower right", frameon=False, fontsize=8.5)
    return figure


def roc(runs: Runs, **options: Any) -> Figure:
    """Draw the `roc_curves`.

    Args:
        runs: A run folder, what `train` returned, or a list of them.
        **options: The arguments of `roc_curves`.

    Returns:
        A Matplotlib figure.
    """
    return draw_roc(roc_curves(runs, **options))
