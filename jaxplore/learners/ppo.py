"""Recurrent PPO (Schulman et al., 2017). A minibatch is a set of environments, each replayed whole."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.config.learners import PPOOptions
from jaxplore.learners.base import Experience, Learner, LearnerState, log_probability
from jaxplore.learners.returns import gae
from jaxplore.networks.policy import Memory
from jaxplore.types import Array, Key, Metrics, PyTree


class _Batch(NamedTuple):
    obs: Array
    first: Array
    action: Array
    log_probability: Array
    advantage: Array
    target: Array


class PPO(Learner[PPOOptions]):
    def update(
        self, state: LearnerState, experience: Experience, rewards: Array, rate: Array, key: Key
    ) -> tuple[LearnerState, Metrics]:
        options, (trajectory, memory, acting) = self.options, experience
        advantages = gae(
            rewards=rewards, lam=options.gae_lambda, **self.bootstrapping(state.params, trajectory, acting)
        )
        batch = _Batch(
            trajectory.obs,
            trajectory.first,
            trajectory.action,
            log_probability(acting.logits, trajectory.action),
            advantages.sum(-1),
            advantages + acting.values,
        )

        def step(state: LearnerState, envs: Array) -> tuple[LearnerState, Metrics]:
            minibatch = self.spread(jax.tree.map(lambda leaf: leaf[:, envs], batch), 1)
            start = self.spread(jax.tree.map(lambda leaf: leaf[envs], memory), 0)
            gradient, metrics = jax.grad(self._loss, has_aux=True)(state.params, start, minibatch)
            return self._descend(state, gradient, rate), metrics

        orders = jnp.argsort(jax.random.bits(key, (options.epochs, options.num_envs)))
        state, metrics = jax.lax.scan(step, state, orders.reshape(options.epochs * options.minibatches, -1))
        return state, jax.tree.map(jnp.mean, metrics)

    def _loss(self, params: PyTree, memory: Memory, batch: _Batch) -> tuple[Array, Metrics]:
        options = self.options
        outputs = self.policy.replay(params, memory, batch.obs, batch.first, batch.action)
        advantage = batch.advantage
        if options.normalise_advantages:
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        ratio = jnp.exp(log_probability(outputs.logits, batch.action) - batch.log_probability)
        clipped = jnp.clip(ratio, 1 - options.clip, 1 + options.clip)
        policy_loss = -jnp.minimum(ratio * advantage, clipped * advantage).mean()
        return self._total_loss(policy_loss, outputs, batch.target)
