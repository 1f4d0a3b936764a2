"""The values that returns bootstrap from: at the end of an unroll, and where an episode times out."""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.networks.policy import Memory, Outputs, Policy
from jaxplore.types import ACTION_MASK, Array, PyTree, Trajectory


class BonusHorizon(NamedTuple):
    """How the second value head, the bonus's own, differs from the first."""

    discount: Array | float | None = None
    following_obs: Array | None = None
    """The next unroll's first observations [B, ...], set only if the head's returns continue across episodes."""


def bootstrapping(
    policy: Policy,
    params: PyTree,
    play: Trajectory,
    outputs: Outputs,
    gamma: Array | float,
    past_timeouts: bool,
    horizon: BonusHorizon | None,
) -> dict[str, Array]:
    """The arguments that the estimators in `returns.py` take from an unroll."""
    ended, continues = (play.terminated if past_timeouts else play.done)[..., None], ~play.done[..., None]
    after = Memory(outputs.cores, play.action, play.policy_input)
    next_values = _next_values(policy, params, play, outputs.values, after, past_timeouts)

    is_bonus_head = jnp.arange(outputs.values.shape[-1]) == 1
    if horizon and horizon.discount is not None:
        gamma = jnp.where(is_bonus_head, horizon.discount, gamma)
    if horizon and horizon.following_obs is not None:
        last = policy.look(params, jax.tree.map(lambda x: x[-1], after), horizon.following_obs, play.done[-1])
        following = jnp.concatenate([outputs.values[1:], last.values[None]])
        next_values = jnp.where(is_bonus_head, following, next_values)
        ended, continues = ended & ~is_bonus_head, continues | is_bonus_head
    return {"values": outputs.values, "next_values": next_values, "discounts": gamma * ~ended, "continues": continues}


def _next_values(
    policy: Policy, params: PyTree, play: Trajectory, values: Array, after: Memory, past_timeouts: bool
) -> Array:
    """Return the value of each `next_obs`. Where the next step's value cannot be reused, run the policy again."""
    steps, num_envs = play.first.shape

    def values_after(pick: Callable[[Array], Array]) -> Array:
        memory, obs, legal = jax.tree.map(pick, (after, play.next_obs, play.next_sensors.get(ACTION_MASK)))
        return policy.look(params, memory, obs, jnp.zeros(len(obs), bool), legal).values

    if play.spec.truncates_early and past_timeouts:
        return values_after(lambda x: x.reshape(-1, *x.shape[2:])).reshape(values.shape)

    most_timeouts = math.ceil(steps / play.spec.max_steps) if past_timeouts else 0
    order = jnp.cumsum(play.truncated, 0)
    timeouts = (order <= jnp.arange(most_timeouts)[:, None, None]).sum(1)
    times = jnp.minimum(jnp.concatenate([timeouts, jnp.full((1, num_envs), steps)]), steps - 1)
    where = times.ravel(), jnp.tile(jnp.arange(num_envs), len(times))
    return jnp.roll(values, -1, 0).at[where].set(values_after(lambda x: x[where]))
