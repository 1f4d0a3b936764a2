"""Evaluation during training. A batch's agents play the episodes that `jaxplore eval` would, where they train."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.options import EnvOptions
from jaxplore.runs.metrics_file import Row
from jaxplore.runs.player import Player, episode_numbers
from jaxplore.training.batch import Batch
from jaxplore.training.compiling import compile_in_background
from jaxplore.training.flat import Flat, unflatten
from jaxplore.training.rollout import ActorState
from jaxplore.types import Array, PyTree, Spec

_COLUMNS = "eval_return_mean", "eval_success_rate", "eval_episode_length"
_PARAMS = "learner.params."


def evaluation_columns(spec: Spec) -> list[str]:
    return [*_COLUMNS, *(f"{column}/{task}" for task in spec.tasks for column in _COLUMNS)]


class _Episodes(NamedTuple):
    actors: ActorState
    ended: Array
    figures: Array
    """[episodes, columns], which stay as they are once an episode has ended."""


class _TaskEvaluation:
    def __init__(self, batch: Batch, env: EnvOptions, levels: np.ndarray) -> None:
        self._batch, self.player = batch, Player(env, batch.trainer.policy, len(levels), ())
        self._levels, self._numbers = levels.astype(np.uint32), episode_numbers(levels)
        self._is_pure, self._first = not env.runs_on_host, None
        self._programs: list[Any] = []

    def _start(self, updates: Array, *, levels: Array) -> _Episodes:
        if not self._is_pure:  # Under `vmap`, what is common to all seeds would start only one seed's simulators.
            levels += jnp.zeros_like(levels) * updates.astype(levels.dtype)
        figures = jnp.zeros((len(levels), len(_COLUMNS)), jnp.float32)
        return _Episodes(self.player.start(levels), jnp.zeros(len(levels), bool), figures)

    def _advance(self, weights: Flat, before: _Episodes, *, noise: PyTree) -> _Episodes:
        params = unflatten(weights, self._batch.shapes.state.learner.params, _PARAMS)
        actors, experience, scores = self.player.advance(params, before.actors, noise)
        done = experience.trajectory.done
        # NaN logits always give the first action, which would pass for a policy.
        is_broken = jnp.isnan(experience.trajectory.logits).any((0, 2))[:, None] | jnp.isnan(before.figures)
        figures = jnp.stack([scores.reward, scores.success, scores.steps], -1).astype(jnp.float32)
        figures = jnp.where(is_broken, jnp.nan, figures[done.argmax(0), jnp.arange(done.shape[1])])
        figures = jnp.where(before.ended[:, None], before.figures, figures)
        return _Episodes(actors, before.ended | done.any(0), figures)

    def _compile(self, weights: Flat, updates: Array) -> None:
        layout, noise = self._batch.layout, next(self.player.noises(self._numbers))
        start, advance = (
            jax.jit(layout.over_seeds(each), out_shardings=layout.sharding()) for each in (self._start, self._advance)
        )
        starting = start.trace(updates, levels=self._levels)
        episodes = jax.tree.map(
            lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=layout.sharding()), starting.out_info
        )
        programs = [
            compile_in_background(starting, runs_once=True),
            compile_in_background(advance.trace(weights, episodes, noise=noise), runs_once=False),
        ]
        self._programs = [program.result() for program in programs]

    def means(self, state: Flat, check: Callable[[], None]) -> np.ndarray:
        """[agents, columns]."""
        weights = {name: array for name, array in state.items() if name.startswith(_PARAMS)}
        if not self._programs:
            self._compile(weights, state["updates"])
        start, advance = self._programs
        episodes = self._first or start(state["updates"], levels=self._levels)
        self._first = episodes if self._is_pure else None
        for noise in self.player.noises(self._numbers):
            episodes = advance(weights, episodes, noise=noise)
            found = self._batch.to_host({"ended": episodes.ended, "figures": episodes.figures})
            check()
            if found["ended"].all():
                break
        return found["figures"].mean(1, dtype=np.float64)


@contextmanager
def evaluating(batch: Batch, levels: Sequence[np.ndarray]) -> Iterator[Callable[[Flat], list[Row]]]:
    """A function from the batch's state to each agent's columns. Each task has its `levels`, and counts alike."""
    trainer = batch.trainer
    each_task = zip(trainer.variant.env.each_task(), levels, strict=True)
    tasks = [_TaskEvaluation(batch, task.for_evaluation(), own) for task, own in each_task]
    with ExitStack() as stack:
        checks = [stack.enter_context(task.player.envs.running(batch.layout.count)) for task in tasks]

        def evaluate(state: Flat) -> list[Row]:
            each = [task.means(state, check) for task, check in zip(tasks, checks, strict=True)]
            rows = np.hstack([np.mean(each, 0), *(each if len(each) > 1 else ())]).tolist()
            return [dict(zip(evaluation_columns(trainer.envs.spec), row, strict=True)) for row in rows]

        yield evaluate
