"""How well distance in an embedding predicts distance in time (RIDE-SimCLR's Figure 6 and Appendix D)."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
from matplotlib.figure import Figure

from jaxplore.analysis.figures import line_style, literal, panels
from jaxplore.analysis.play import Episodes, subjects, usual_episodes
from jaxplore.analysis.series import Names, Runs, select, short_task
from jaxplore.analysis.statistics import roc_points
from jaxplore.errors import UsageError, warn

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


def _distances(bonus: Any, params: Any, played: Episodes, pairs: np.ndarray) -> np.ndarray:
    def distance(params: Any, obs: Any) -> Any:
        return bonus.distance(*bonus.embed(params, played.trajectory.spec, obs))

    return np.asarray(jax.jit(distance)(params, played.trajectory.obs[pairs[:, 1:].T, pairs[:, 0]]))


def roc_curves(
    runs: Runs, *, env: str | None = None, episodes: int | None = None, variant: Names = None, seed: int | None = None
) -> list[dict[str, Any]]:
    """The curve and its AUC for each embedding, trained and untrained, on the same pairs of the first one's play."""
    candidates = subjects(select(runs, variant, seed), env)
    compared = [each for each in candidates if hasattr(each.bonus, "embed") and hasattr(each.bonus, "distance")]
    others = ", ".join(dict.fromkeys(subject.series.bonus for subject in candidates if subject not in compared))
    if not compared:
        raise UsageError(f"The ROC measures a learned embedding, and {others} has none. Try ride or ride-simclr.")
    if others:
        warn(f"The ROC leaves out what has no learned embedding: {others}.")
    played = compared[0].play(range(usual_episodes(compared[0].env, episodes)))
    pairs, rows = sample_pairs(played.lengths), []
    for subject in compared:
        bonus: Any = subject.bonus
        untrained, trained = subject.bonus_state(played.trajectory.spec, 1)
        for state in (trained, untrained):
            false, true, area = roc_points(*(_distances(bonus, state.params, played, side) for side in pairs))
            rows.append(
                {"variant": subject.series.label, "env": subject.env.id, "seed": subject.seed}
                | {"trained": state is trained, "auc": area, "false_positive_rate": false, "true_positive_rate": true}
            )
    return rows


def draw_roc(rows: Sequence[Mapping[str, Any]]) -> Figure:
    figure, ((axis,),) = panels(1, 1, 4.4, 4.4)
    axis.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.8)
    for index, row in enumerate(rows):
        label = literal(f"{row['variant']}{'' if row['trained'] else ', untrained'} (AUC {row['auc']:.3f})")
        style = line_style(index // 2) | ({} if row["trained"] else {"linestyle": ":"})
        axis.plot(row["false_positive_rate"], row["true_positive_rate"], label=label, linewidth=1.6, **style)
    axis.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.01), aspect="equal")
    axis.set_title(literal(short_task(rows[0]["env"])), fontsize=11)
    axis.legend(loc="lower right", frameon=False, fontsize=8.5)
    return figure


def roc(runs: Runs, **options: Any) -> Figure:
    """`roc_curves`, drawn."""
    return draw_roc(roc_curves(runs, **options))
