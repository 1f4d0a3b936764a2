"""What the loop does for every bonus: train its networks, standardise it, and weigh it."""

from typing import Any

import jax
import jax.numpy as jnp
import optax

from jaxplore.bonuses.base import Bonus, LearnedBonus
from jaxplore.learners.optimiser import clip, descend, init_optimiser
from jaxplore.types import Array, Key, Mean, Metrics, PyTree, Trajectory

_SUCCESS_MEMORY = 0.99
"""Per episode, so the recent success rate spans about a hundred of them."""


def init_bonus_optimiser(bonus: Bonus, state: Any) -> optax.OptState:
    return init_optimiser(bonus, state.params) if isinstance(bonus, LearnedBonus) else ()


def train_bonus(
    bonus: Bonus, state: Any, optimiser: optax.OptState, trajectory: Trajectory, key: Key
) -> tuple[Any, optax.OptState, Metrics]:
    """One pass of the auxiliary loss over an unroll."""
    if not isinstance(bonus, LearnedBonus):
        return state, optimiser, {}
    num_envs = trajectory.action.shape[1]
    share = -(-num_envs // bonus.minibatches)

    def step(carry: tuple[PyTree, optax.OptState], index: Array) -> tuple[Any, dict[str, Mean]]:
        params, optimiser = carry
        start = index * num_envs // bonus.minibatches
        part = jax.tree.map(lambda leaf: jax.lax.dynamic_slice_in_dim(leaf, start, share, 1), trajectory)
        gradient, metrics = jax.grad(bonus.loss, has_aux=True)(params, state, part, jax.random.fold_in(key, index))
        gradient = jax.tree.map(lambda leaf: bonus.loss_scale * leaf, gradient)
        if isinstance(gradient, dict):
            gradient = {network: clip(bonus, own) for network, own in gradient.items()}
        else:
            gradient = clip(bonus, gradient)
        return descend(bonus, params, optimiser, gradient, bonus.lr), Mean.of_each(metrics)

    (params, optimiser), metrics = jax.lax.scan(step, (state.params, optimiser), jnp.arange(bonus.minibatches))
    return state._replace(params=params), optimiser, jax.tree.map(jnp.sum, metrics)


def standardised(bonus: Bonus, reward: Array) -> Array:
    """Over the whole batch [T, B], so that neither axis is special."""
    if not bonus.standardise:
        return reward
    mean = reward.mean()
    # The floor keeps the rounding errors of a constant bonus from being blown up into a signal.
    scale = jnp.maximum(reward.std(), 1e-3 * jnp.abs(mean)) + 1e-8
    return (reward - mean if bonus.centre else reward) / scale


def alpha(bonus: Bonus, success_rate: Array, fade_progress: Array) -> Array:
    faded: Any = {"success": success_rate, "frames": jnp.minimum(fade_progress, 1), "none": 0.0}[bonus.fade]
    return bonus.coef * jnp.maximum(1 - faded, bonus.fade_floor)


def recent_success(rate: Array, successes: Mean) -> Array:
    latest = successes.total / jnp.maximum(successes.weight, 1)
    return rate + (1 - _SUCCESS_MEMORY**successes.weight) * (latest - rate)
