"""What the trainer does for every bonus: ask for its reward, and train its networks."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import optax

from jaxplore.bonuses.base import Bonus, LearnedBonus
from jaxplore.errors import UsageError
from jaxplore.memory.lifelong import table_metrics
from jaxplore.networks.optimiser import descent
from jaxplore.types import LABELS, Array, Key, Mean, Metrics, PyTree, Spec, Trajectory


def checked_reward(bonus: Bonus, state: PyTree, trajectory: Trajectory, key: Key) -> tuple[PyTree, Array, Metrics]:
    state, reward = bonus.reward(state, trajectory, key)
    if jnp.shape(reward) != trajectory.first.shape:
        raise UsageError(
            f"The bonus {bonus.name} must give one reward per step, [T, B] = {trajectory.first.shape}, "
            f"not {jnp.shape(reward)}."
        )
    return state, jnp.asarray(reward, jnp.float32), {**table_metrics(state), **bonus.metrics(state)}


def with_own_metrics(metrics: Metrics, bonus: Bonus, own: Metrics) -> dict[str, Mean]:
    for name, (total, _) in Mean.of_each(own).items():
        if name in metrics or name in LABELS or name.startswith("eval_") or not name.replace("/", "_").isidentifier():
            raise UsageError(
                f"The bonus {bonus.name} cannot call a metric {name!r}: use a plain name that is not taken."
            )
        if total.shape:
            raise UsageError(f"The metric {name!r} of the bonus {bonus.name} must be a scalar, not {total.shape}.")
    return Mean.of_each({**metrics, **own})


def _optimiser(bonus: LearnedBonus, params: PyTree) -> optax.GradientTransformation:
    clip = optax.clip_by_global_norm(bonus.max_grad_norm)
    if isinstance(params, dict):
        clip = optax.multi_transform(dict.fromkeys(params, clip), {network: network for network in params})
    return optax.chain(optax.scale(bonus.loss_scale), clip, descent(bonus, bonus.lr))


def init_bonus_optimiser(bonus: Bonus, state: Any) -> optax.OptState:
    return _optimiser(bonus, state.params).init(state.params) if isinstance(bonus, LearnedBonus) else ()


def train_bonus(
    bonus: Bonus, state: Any, optimiser_state: optax.OptState, trajectory: Trajectory, key: Key
) -> tuple[Any, optax.OptState, Metrics]:
    """One pass of the auxiliary loss over an unroll, a share of the environments at a time."""
    if not isinstance(bonus, LearnedBonus):
        return state, optimiser_state, {}
    optimiser, num_envs = _optimiser(bonus, state.params), trajectory.first.shape[1]
    share = -(-num_envs // bonus.minibatches)
    wants_share = share < num_envs and not _takes_whole_state(bonus, state, trajectory, key)
    axes = env_axes(bonus, trajectory.spec) if wants_share else None

    def step(carry: tuple[PyTree, optax.OptState], index: Array) -> tuple[Any, dict[str, Mean]]:
        def cut(leaf: Array, axis: int | None = 1) -> Array:
            start = index * num_envs // bonus.minibatches
            return leaf if axis is None else jax.lax.dynamic_slice_in_dim(leaf, start, share, axis)

        if wants_share:
            seen = jax.tree.map(cut, state, axes), jax.tree.map(cut, trajectory)
        else:
            seen = state, jax.tree.map(cut, _with_rows(trajectory))
        params, optimiser_state = carry
        gradient, metrics = jax.grad(bonus.loss, has_aux=True)(params, *seen, jax.random.fold_in(key, index))
        steps, optimiser_state = optimiser.update(gradient, optimiser_state)
        metrics = {"bonus_grad_norm": bonus.loss_scale * optax.tree.norm(gradient), **metrics}
        return (optax.apply_updates(params, steps), optimiser_state), Mean.of_each(metrics)

    carry, metrics = jax.lax.scan(step, (state.params, optimiser_state), jnp.arange(bonus.minibatches))
    return state._replace(params=carry[0]), carry[1], jax.tree.map(jnp.sum, metrics)


def _with_rows(trajectory: Trajectory) -> Trajectory:
    return dataclasses.replace(trajectory, env_rows=jnp.broadcast_to(trajectory.envs, trajectory.first.shape))


def _takes_whole_state(bonus: LearnedBonus, state: Any, trajectory: Trajectory, key: Key) -> bool:
    """False for a loss that lines the state up with the trajectory. It gets the same share of both."""
    # Not a share of one, which would broadcast against anything.
    envs = jnp.zeros(3 if trajectory.first.shape[1] == 2 else 2, int)
    try:
        jax.eval_shape(
            lambda: bonus.loss(state.params, state, jax.tree.map(lambda x: x[:, envs], _with_rows(trajectory)), key)
        )
    except (TypeError, ValueError, IndexError, AssertionError):
        return False
    return True


def env_axes(bonus: Bonus, spec: Spec) -> PyTree:
    """For each array of the bonus's state, the axis that runs over environments, or None."""

    def axis(few: Any, more: Any) -> int | None:
        pairs = list(zip(few.shape, more.shape, strict=True))
        return pairs.index((16, 32)) if (16, 32) in pairs else None

    few, more = (jax.eval_shape(lambda n=n: bonus.init(jax.random.key(0), spec, n)) for n in (16, 32))
    return jax.tree.map(axis, few, more)
