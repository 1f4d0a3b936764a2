"""Self-imitation (Oh et al., 2018): learning again from unrolls that led to a reward, while rewards are rare."""

from typing import Annotated, NamedTuple

import jax
import jax.numpy as jnp
from pydantic import Field

from jaxplore.config.options import Count, Options, Weight
from jaxplore.maths.recurrence import decayed_sums
from jaxplore.memory.replay import ReplayBuffer, ReplayState
from jaxplore.networks.policy import Memory, Outputs, Policy, Steps
from jaxplore.types import Array, Key, PyTree, Trajectory

_VALUE_WEIGHT = 0.1


class Rewarded(NamedTuple):
    """One environment's unroll. In a batch of them, time is the second axis."""

    memory: Memory
    obs: Array
    first: Array
    action: Array
    returns: Array
    """The discounted reward of each step's episode, as far as the unroll goes. It leaves out the bonus."""
    action_mask: Array | None = None
    policy_input: Array | None = None


class SelfImitation(Options):
    replays: Annotated[int, Field(ge=0, le=1024)] = 0
    """The number of past unrolls with a positive reward that each gradient step also learns from. 0 turns this
    self-imitation off."""
    replay_size: Count = 256
    """How many of the most recent rewarded unrolls are kept for self-imitation."""
    imitation: Weight = 0.2
    """The weight of a replayed step in the loss, relative to a new step."""

    def empty_replay(self, policy: Policy, obs: Array, steps: int) -> ReplayState:
        """`obs` is any one observation. An empty slot has no return, so nothing is learned from it."""
        memory = jax.tree.map(lambda leaf: leaf[0], policy.initial_memory(1))
        of_one_step = obs, memory.action, memory.policy_input
        obs, actions, inputs = jax.tree.map(lambda x: jnp.zeros((steps, *x.shape), x.dtype), of_one_step)
        masks = jnp.ones((steps, policy.distribution.size), bool) if policy.spec.has_action_mask else None
        blank = Rewarded(memory, obs, jnp.zeros(steps, bool), actions, jnp.zeros(steps), masks, inputs)
        return ReplayBuffer(self.replay_size).init(blank)

    def keep_rewarded(self, kept: ReplayState, play: Trajectory, memory: Memory, gamma: Array | float) -> ReplayState:
        returns = decayed_sums(gamma * ~play.done, play.reward, jnp.zeros_like(play.reward[0]), reverse=True)
        unrolls = Rewarded(memory, returns=returns.T, **_swap_time(Steps.of(play))._asdict())
        unrolls = jax.tree.map(lambda leaf: leaf[None], unrolls)
        return ReplayBuffer(self.replay_size).add(kept, unrolls, where=(returns > 0).any(0)[None])

    def draw_rewarded(self, kept: ReplayState, key: Key, gradient_steps: int) -> Rewarded:
        """Sample stored unrolls, with leaves [gradient steps, replays, ...]."""
        drawn = ReplayBuffer(self.replay_size).sample(kept, key, gradient_steps * self.replays)
        return jax.tree.map(lambda leaf: leaf.reshape(gradient_steps, self.replays, *leaf.shape[1:]), drawn)

    def imitation_loss(
        self, policy: Policy, outputs: Outputs, past: Rewarded, advantage_scale: Array | float, value_coef: float
    ) -> Array:
        """A sum over the steps that did better than expected, of -log pi * (R - V) and of the value's error."""
        returns = past.returns.T
        gain = jnp.maximum(returns - outputs.values[..., 0], 0) * (returns > 0)
        log_chosen = policy.distribution.log_probability(outputs.logits, past.action.swapaxes(0, 1))
        policy_loss = -log_chosen * jax.lax.stop_gradient(gain) / advantage_scale
        return self.imitation * (policy_loss + _VALUE_WEIGHT * value_coef * gain**2 / 2).sum()


def _swap_time(tree: PyTree) -> PyTree:
    return jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), tree)


def replay_both(
    policy: Policy, params: PyTree, memory: Memory, steps: Steps, past: Rewarded
) -> tuple[Outputs, Outputs]:
    """`policy.replay` of fresh `steps` and of `past` unrolls, as one batch."""
    fresh = len(memory.core)
    memory = jax.tree.map(lambda *both: jnp.concatenate(both), memory, past.memory)
    past_steps = _swap_time(Steps(past.obs, past.first, past.action, past.action_mask, past.policy_input))
    outputs = policy.replay(params, memory, jax.tree.map(lambda *both: jnp.concatenate(both, 1), steps, past_steps))
    return jax.tree.map(lambda x: x[:, :fresh], outputs), jax.tree.map(lambda x: x[:, fresh:], outputs)
