"""How well distance in an embedding predicts distance in time (RIDE-SimCLR's Figure 6 and Appendix D)."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from matplotlib.figure import Figure

from jaxplore.analysis.divergence import marked
from jaxplore.analysis.figures import literal, panels
from jaxplore.analysis.play import Subject, subjects, usual_episodes
from jaxplore.analysis.series import Names, Runs, select
from jaxplore.analysis.statistics import roc_points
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
    """For each batch of episodes, the observations [2, pairs] of its pairs, and which of those are near.

    The episodes are played twice, for their lengths and then for the pairs, so that nothing else need be kept.
    """
    levels = subject.test_levels(episodes)
    near, far = sample_pairs(np.asarray(subject.outcomes(levels).steps))
    pairs, is_near = np.concatenate([near, far]), np.arange(len(near) + len(far)) < len(near)
    for first, stretches in itertools.groupby(subject.play(levels), lambda stretch: stretch.first_episode):
        for stretch in stretches:
            played, (unroll, count) = stretch.trajectory, stretch.live.shape
            if not stretch.first_step:
                own = (first <= pairs[:, 0]) & (pairs[:, 0] < first + count)
                steps, columns = pairs[own, 1:].T, np.tile(pairs[own, 0] - first, (2, 1))
                obs, found = np.zeros(steps.shape + played.obs.shape[2:], played.obs.dtype), np.zeros(steps.shape, bool)
            now = steps // unroll == stretch.first_step // unroll
            at = steps[now] % unroll, columns[now]
            obs[now], found[now] = played.obs[at], stretch.live[at]
        # A simulator that does not repeat itself may have ended sooner this time.
        if (whole := found.all(0)).any():
            yield played.spec, obs[:, whole], is_near[own][whole]


@functools.partial(jax.jit, static_argnums=2)
def _distances(bonus: Any, params: Any, spec: Spec, obs: Any) -> Any:
    return bonus.distance(*bonus.embed(params, spec, obs))


def _embeds(subject: Subject) -> bool:
    return hasattr(subject.bonus, "embed") and hasattr(subject.bonus, "distance")


def roc_curves(
    runs: Runs, *, env: str | None = None, episodes: int | None = None, variant: Names = None, seed: int | None = None
) -> list[dict[str, Any]]:
    """The curve and its AUC for each embedding, trained and untrained, on the same pairs of the first one's play."""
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
    for row in rows:
        name = marked(row["variant"], row["diverged_seeds"]) if row["trained"] else f"{row['variant']}, untrained"
        label = literal(f"{name} (AUC {row['auc']:.3f})")
        style = {"color": row["colour"], "linestyle": "-" if row["trained"] else ":"}
        axis.plot(row["false_positive_rate"], row["true_positive_rate"], label=label, linewidth=1.6, **style)
    axis.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.01), aspect="equal")
    axis.set_title(literal(short_task(rows[0]["env"])), fontsize=11)
    axis.legend(loc="lower right", frameon=False, fontsize=8.5)
    return figure


def roc(runs: Runs, **options: Any) -> Figure:
    """`roc_curves`, drawn."""
    return draw_roc(roc_curves(runs, **options))
