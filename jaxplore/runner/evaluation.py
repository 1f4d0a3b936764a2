"""Evaluation during training. A batch's agents play the episodes that `jaxplore eval` would, where they train."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from jaxplore.agents.player import Player
from jaxplore.maths.flat import Flat, unflatten
from jaxplore.storage.metrics_file import Row
from jaxplore.training.batch import Batch
from jaxplore.types import Spec

_STATS = "return_mean", "success_rate", "episode_length"


def evaluation_columns(spec: Spec) -> list[str]:
    return [*(f"eval_{name}" for name in _STATS), *(f"eval_{name}/{task}" for task in spec.tasks for name in _STATS)]


@contextmanager
def evaluating(batch: Batch, levels: Sequence[np.ndarray], greedy: bool) -> Iterator[Callable[[Flat], list[Row]]]:
    """A function from the batch's state to each agent's columns. Each task has its `levels`, and counts alike."""
    trainer = batch.trainer
    tasks = zip(trainer.variant.env.each_task(), levels, strict=True)
    policy = trainer.policy.clone(greedy=greedy)
    players = [Player(task.for_evaluation(), policy, own, batch.layout) for task, own in tasks]

    def evaluate(state: Flat) -> list[Row]:
        params = unflatten(state, batch.shapes.state.learner.params, "learner.params.")
        outcomes = [player.outcomes(player.play(params)) for player in players]
        each = [np.stack([own[name].mean(1) for name in _STATS], -1) for own in outcomes]  # [agents, stats] by task
        rows = np.hstack([np.mean(each, 0), *(each if len(each) > 1 else ())]).tolist()
        return [dict(zip(evaluation_columns(trainer.envs.spec), row, strict=True)) for row in rows]

    with ExitStack() as stack:
        for player in players:
            stack.enter_context(player.running())
        yield evaluate
