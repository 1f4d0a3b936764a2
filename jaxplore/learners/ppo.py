"""Recurrent PPO (Schulman et al., 2017). A minibatch is a set of environments, each replayed whole."""

from typing import NamedTuple, Self

import chex
import jax
import jax.numpy as jnp
from pydantic import model_validator

from jaxplore.config.options import Count, Fraction, Positive
from jaxplore.learners.base import Experience, Learner, LearnerState, Schedule, Spread
from jaxplore.learners.returns import gae
from jaxplore.networks.policy import Memory, Policy
from jaxplore.types import Array, Key, Metrics, PyTree


class Samples(NamedTuple):
    obs: Array
    first: Array
    action: Array
    log_probability: Array
    advantage: Array
    target: Array


class PPO(Learner):
    epochs: Count = 1
    """Passes over each unroll."""
    minibatches: Count = 4
    """Gradient steps per pass. It divides `num_envs`."""
    gae_lambda: Fraction = 0.95
    """The lambda of generalised advantage estimation."""
    clip: Positive = 0.2
    """How far the probability ratio may move from 1."""
    normalise_advantages: bool = True
    """Over each minibatch."""

    @model_validator(mode="after")
    def _minibatches_are_whole(self) -> Self:
        if self.num_envs % self.minibatches:
            raise ValueError(f"minibatches ({self.minibatches}) must divide num_envs ({self.num_envs}).")
        return self

    @property
    def envs_per_gradient(self) -> int:
        return self.num_envs // self.minibatches

    def update(
        self, policy: Policy, state: LearnerState, experience: Experience, schedule: Schedule, key: Key, spread: Spread
    ) -> tuple[LearnerState, Metrics]:
        play, memory, acting, rewards = experience
        advantages = gae(rewards=rewards, lam=self.gae_lambda, **self.bootstrapping(policy, state.params, play, acting))
        log_chosen = policy.distribution.log_probability(acting.logits, play.action)
        samples = Samples(play.obs, play.first, play.action, log_chosen, advantages.sum(-1), advantages + acting.values)

        def step(state: LearnerState, envs: Array) -> tuple[LearnerState, Metrics]:
            minibatch = spread(jax.tree.map(lambda leaf: leaf[:, envs], samples), 1)
            start = spread(jax.tree.map(lambda leaf: leaf[envs], memory), 0)
            gradient, metrics = jax.grad(self.loss, has_aux=True)(state.params, policy, start, minibatch, schedule)
            return self.descend(state, gradient, schedule), metrics

        orders = jnp.argsort(jax.random.bits(key, (self.epochs, self.num_envs)))
        state, metrics = jax.lax.scan(step, state, orders.reshape(self.epochs * self.minibatches, -1))
        return state, jax.tree.map(jnp.mean, metrics)

    def loss(
        self, params: PyTree, policy: Policy, memory: Memory, samples: Samples, schedule: Schedule
    ) -> tuple[Array, Metrics]:
        """-min(ratio * A, clip(ratio) * A), beside the value, entropy and barrier terms."""
        outputs = policy.replay(params, memory, samples.obs, samples.first, samples.action)
        advantage = samples.advantage
        if self.normalise_advantages:
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        ratio = jnp.exp(policy.distribution.log_probability(outputs.logits, samples.action) - samples.log_probability)
        chex.assert_equal_shape([ratio, advantage])
        clipped = jnp.clip(ratio, 1 - self.clip, 1 + self.clip)
        policy_loss = -jnp.minimum(ratio * advantage, clipped * advantage).mean()
        return self.total_loss(policy, policy_loss, outputs, samples.target, schedule)
