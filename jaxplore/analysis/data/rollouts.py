"""A saved agent's episodes, step by step, to look into."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxplore.analysis.data.play import Stretch, Subject, one_task, require_few_enough
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Runs
from jaxplore.errors import UsageError


def rollout(
    run: Runs,
    *,
    episodes: int = 1,
    level: int | Sequence[int] | None = None,
    env: str | None = None,
    settings: Mapping[str, Any] | None = None,
    variant: str | None = None,
    seed: int | None = None,
    checkpoint: int | None = None,
    greedy: bool = False,
) -> list[dict[str, np.ndarray]]:
    """Play a saved agent, and keep every step. By default it plays the episodes of `evaluate`.

    Args:
        run: A run folder, or what `train` returned.
        episodes: How many episodes to play, or how many on each `level`.
        level: The number of a level, or a list of them.
        env: The id of the task to play. By default the one that the agents trained on.
        settings: Changes to the `env` section, as in `{"env.max_steps": 100}`.
        variant: The variant to play, if the run has several.
        seed: The seed to play. By default the first.
        checkpoint: The frames of an earlier checkpoint. By default the newest is used.
        greedy: Takes the most likely action at each step, instead of sampling one.

    Returns:
        A dict for each episode. It has arrays [steps, ...] named `obs`, `logits`, `value`, `action`, `next_obs`,
        `reward`, `bonus`, `terminated` and `truncated`, one for each sensor, and the number of its `level`.
        If the bonus gives the policy inputs, it has `policy_input` too.
    """
    series, *others = select(run, variant, seed)
    if others:
        raise UsageError(
            f"A rollout is of one variant. Choose one of: {'; '.join(s.variant for s in (series, *others))}."
        )
    options, seed = one_task(series, env, settings), series.seeds[0]
    subject = Subject(series, options, seed, series.run.agent(seed, series.variant, checkpoint), [], checkpoint, greedy)
    require_few_enough(episodes)
    levels = subject.test_levels(episodes) if level is None else np.repeat(level, episodes).tolist()
    pieces: list[list[dict[str, np.ndarray]]] = [[] for _ in levels]
    for stretch in subject.play(levels, with_bonus=True):
        arrays = _arrays(stretch)
        for column in np.flatnonzero(stretch.live.any(0)):
            steps = stretch.live[:, column]
            pieces[stretch.episode[column]].append({name: x[steps, column] for name, x in arrays.items()})
    return [
        {name: np.concatenate([piece[name] for piece in own]) for name in own[0]} | {"level": np.array(number)}
        for own, number in zip(pieces, levels, strict=True)
    ]


def _arrays(stretch: Stretch) -> dict[str, np.ndarray]:
    play, names = stretch.trajectory, ("obs", "logits", "action", "next_obs", "reward", "terminated", "truncated")
    arrays = {name: getattr(play, name) for name in (*names, "policy_input") if getattr(play, name) is not None}
    return arrays | {"value": stretch.values.sum(-1), "bonus": np.asarray(stretch.rewards, np.float32)} | play.sensors
