"""Recurrent PPO (Schulman et al., 2017). A minibatch is a set of environments, each replayed whole."""

from typing import NamedTuple, Self

import chex
import jax
import jax.numpy as jnp
from pydantic import model_validator

from jaxplore.config.options import Count, Fraction, Positive
from jaxplore.learners.actor_critic import ActorCritic
from jaxplore.learners.base import Experience, LearnerState, Schedule
from jaxplore.learners.diagnostics import approximate_kl, explained_variance
from jaxplore.learners.imitation import Rewarded, SelfImitation, replay_both
from jaxplore.maths.packing import Row
from jaxplore.networks.policy import Memory, Policy, Steps
from jaxplore.types import Array, Key, Metrics, PyTree


class Samples(NamedTuple):
    steps: Steps
    log_probability: Array
    advantage: Array
    target: Array


class PPO(SelfImitation, ActorCritic):
    name: str = "ppo"
    epochs: Count = 1
    """The number of passes over each unroll."""
    minibatches: Count = 4
    """The number of gradient steps per pass. It must divide `num_envs`."""
    gae_lambda: Fraction = 0.95
    """The lambda of generalised advantage estimation."""
    clip: Positive = 0.2
    """How far the probability ratio may move from 1."""
    normalise_advantages: bool = True
    """Normalises the advantages to mean 0 and standard deviation 1 in each minibatch."""

    @model_validator(mode="after")
    def _minibatches_are_whole(self) -> Self:
        if self.num_envs % self.minibatches:
            raise ValueError(f"minibatches ({self.minibatches}) must divide num_envs ({self.num_envs}).")
        return self

    @property
    def envs_per_gradient(self) -> int:
        return self.num_envs // self.minibatches

    def init(self, policy: Policy, params: PyTree, obs: Array) -> LearnerState:
        state = super().init(policy, params, obs)
        return state._replace(extra=self.empty_replay(policy, obs, self.unroll)) if self.replays else state

    def update(
        self, policy: Policy, state: LearnerState, experience: Experience, schedule: Schedule, key: Key
    ) -> tuple[LearnerState, Metrics]:
        play, memory, acting, *_ = experience
        advantages = self.advantages(policy, state.params, experience, self.gae_lambda)
        log_chosen = policy.distribution.log_probability(acting.logits, play.action)
        samples = Samples(Steps.of(play), log_chosen, advantages.sum(-1), advantages + acting.values)

        def step(state: LearnerState, now: tuple[Array, Rewarded | None]) -> tuple[LearnerState, Row]:
            envs, past = now
            minibatch, start = experience.of_envs(samples, envs), experience.of_envs(memory, envs, axis=0)
            gradient, metrics = jax.grad(self.loss, has_aux=True)(
                state.params, policy, start, minibatch, schedule, past
            )
            state, norm = self.descend(state, gradient, schedule)
            return state, Row.of(metrics | {"grad_norm": norm})

        steps, replay, past = self.epochs * self.minibatches, state.extra, None
        if self.replays:
            replay = self.keep_rewarded(replay, play, memory, self.gamma)
            past = self.draw_rewarded(replay, jax.random.fold_in(key, 1), steps)
        orders = jnp.argsort(jax.random.bits(key, (self.epochs, self.num_envs))).reshape(steps, -1)
        state, metrics = jax.lax.scan(step, state._replace(extra=()), (orders, past))
        fit = explained_variance(acting.values, samples.target)
        return state._replace(extra=replay), metrics.means() | {"explained_variance": fit}

    def loss(
        self,
        params: PyTree,
        policy: Policy,
        memory: Memory,
        samples: Samples,
        schedule: Schedule,
        past: Rewarded | None = None,
    ) -> tuple[Array, Metrics]:
        """-min(ratio * A, clip(ratio) * A), beside the value, entropy and barrier terms, and imitation of `past`."""
        steps, advantage = samples.steps, samples.advantage
        scale = advantage.std() + 1e-8 if self.normalise_advantages else 1.0
        if self.normalise_advantages:
            advantage = (advantage - advantage.mean()) / scale
        if past is None:
            outputs = policy.replay(params, memory, steps)
        else:
            outputs, past_outputs = replay_both(policy, params, memory, steps, past)
        log_ratio = policy.distribution.log_probability(outputs.logits, steps.action) - samples.log_probability
        ratio = jnp.exp(log_ratio)
        chex.assert_equal_shape([ratio, advantage])
        clipped = jnp.clip(ratio, 1 - self.clip, 1 + self.clip)
        policy_loss = -jnp.minimum(ratio * advantage, clipped * advantage).mean()
        loss, metrics = self.total_loss(policy, policy_loss, outputs, samples.target, schedule)
        metrics |= {"approx_kl": approximate_kl(log_ratio), "clip_fraction": (ratio != clipped).mean()}
        if past is None:
            return loss, metrics
        imitation = self.imitation_loss(policy, past_outputs, past, scale, self.value_coef) / advantage.size
        return loss + imitation, metrics | {"imitation_loss": imitation}
