"""What PPO and IMPALA share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import optax

from jaxplore.config.learners import LearnerOptions
from jaxplore.learners.optimiser import clip, descend, init_optimiser
from jaxplore.networks.policy import Memory, Outputs, Policy
from jaxplore.types import Array, Key, Metrics, PyTree, Trajectory

LearnerOptionsT = TypeVar("LearnerOptionsT", bound=LearnerOptions)


class LearnerState(NamedTuple):
    params: PyTree
    optimiser: optax.OptState
    older_params: tuple[PyTree, ...] = ()
    """Earlier versions, oldest first, for a learner whose actors lag."""

    @property
    def acting_params(self) -> PyTree:
        return self.older_params[0] if self.older_params else self.params


class Experience(NamedTuple):
    trajectory: Trajectory
    memory: Memory
    """The policy's memory when the unroll began."""
    acting: Outputs


@dataclass(frozen=True)
class Learner(ABC, Generic[LearnerOptionsT]):
    options: LearnerOptionsT
    policy: Policy
    spread: Callable[[PyTree, int], PyTree] = lambda tree, axis: tree
    """Lays an axis of environments out over the devices."""

    def init(self, params: PyTree) -> LearnerState:
        return LearnerState(params, init_optimiser(self.options, params))

    @abstractmethod
    def update(
        self, state: LearnerState, experience: Experience, rewards: Array, rate: Array, key: Key
    ) -> tuple[LearnerState, Metrics]:
        """Learn from `rewards` [T, B, value heads]."""

    def _descend(self, state: LearnerState, gradient: PyTree, rate: Array) -> LearnerState:
        params, optimiser = descend(self.options, state.params, state.optimiser, clip(self.options, gradient), rate)
        return state._replace(params=params, optimiser=optimiser)

    def _total_loss(self, policy_loss: Array, outputs: Outputs, targets: Array) -> tuple[Array, Metrics]:
        """Entropy lets an action that has not paid yet die out exponentially. Under the barrier it only gets rare."""
        options, log_policy = self.options, jax.nn.log_softmax(outputs.logits)
        value_loss = 0.5 * jnp.square(outputs.values - targets).sum(-1).mean()
        entropy = -(jnp.exp(log_policy) * log_policy).sum(-1).mean()
        loss = policy_loss + options.value_coef * value_loss - options.entropy * entropy
        metrics: Metrics = {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
        return loss - options.barrier * log_policy.mean(), metrics

    def bootstrapping(self, params: PyTree, trajectory: Trajectory, outputs: Outputs) -> dict[str, Array]:
        """The arguments that both return estimators take from an unroll."""
        ended = trajectory.terminated if self.options.bootstrap_timeouts else trajectory.done
        return {
            "values": outputs.values,
            "next_values": self._next_values(params, trajectory, outputs),
            "discounts": self.options.gamma * ~ended[..., None],
            "continues": ~trajectory.done[..., None],
        }

    def _next_values(self, params: PyTree, trajectory: Trajectory, outputs: Outputs) -> Array:
        """Mostly the next step's values. A timeout and the last step take one more recurrent step instead."""
        steps, num_envs = trajectory.action.shape
        if trajectory.spec.truncates_early and self.options.bootstrap_timeouts:
            cores, actions, next_obs = (
                x.reshape(-1, *x.shape[2:]) for x in (outputs.cores, trajectory.action, trajectory.next_obs)
            )
            every = self.policy.look(params, Memory(cores, actions), next_obs, jnp.zeros(actions.size, bool))
            return every.values.reshape(outputs.values.shape)
        most_timeouts = math.ceil(steps / trajectory.spec.max_steps) if self.options.bootstrap_timeouts else 0
        order = jnp.cumsum(trajectory.truncated, 0)
        timeouts = (order <= jnp.arange(most_timeouts)[:, None, None]).sum(1)
        times = jnp.minimum(jnp.concatenate([timeouts, jnp.full((1, num_envs), steps)]), steps - 1)
        where = times.ravel(), jnp.tile(jnp.arange(num_envs), len(times))
        memory = Memory(outputs.cores[where], trajectory.action[where])
        extra = self.policy.look(params, memory, trajectory.next_obs[where], jnp.zeros(times.size, bool))
        return jnp.roll(outputs.values, -1, 0).at[where].set(extra.values)


def log_probability(logits: Array, actions: Array) -> Array:
    return (jax.nn.log_softmax(logits) * jax.nn.one_hot(actions, logits.shape[-1])).sum(-1)
