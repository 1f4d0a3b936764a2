"""One seed's update: rollout, bonus and learner, fused. It never asks which of each it has."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxplore.bonuses import build_bonus
from jaxplore.bonuses.base import Bonus
from jaxplore.config.columns import LABELS
from jaxplore.config.schema import Variant
from jaxplore.envs import build_vector
from jaxplore.errors import UsageError
from jaxplore.learners import LEARNER_CLASSES
from jaxplore.learners.base import Learner, LearnerState
from jaxplore.networks.policy import Policy, misfit
from jaxplore.training import intrinsic
from jaxplore.training.rollout import ActorState, episode_metrics, rollout, start_actors
from jaxplore.types import Array, Key, Mean, Metrics, PyTree, Trajectory


class Member(NamedTuple):
    """What differs between the seeds and variants that share a compiled program."""

    seed: Any
    coefficients: dict[str, Any]
    decay_updates: Any
    fade_updates: Any

    @staticmethod
    def of(variant: Variant, seed: int) -> "Member":
        horizons = variant.learner.decay_frames, variant.bonus.fade_frames
        return Member(
            np.uint32(seed),
            jax.tree.map(np.float32, variant.coefficients()),
            *(np.float32((frames or variant.frames) / variant.learner.frames_per_update) for frames in horizons),
        )


class TrainState(NamedTuple):
    """Everything that changes. Random keys are derived from the seed and `updates`, so they need no saving."""

    updates: Array
    actors: ActorState
    learner: LearnerState
    bonus: PyTree
    bonus_optimiser: optax.OptState
    success_rate: Array


def _keys(member: Member, updates: Array | int, count: int) -> Key:
    return jax.random.split(jax.random.fold_in(jax.random.key(member.seed), updates), count)


class Loop:
    def __init__(
        self,
        variant: Variant,
        explorer: Policy | None = None,
        spread: Callable[[PyTree, int], PyTree] = lambda tree, axis: tree,
    ) -> None:
        self.variant, self.spread = variant, spread
        self.envs = build_vector(variant.env, variant.learner.num_envs, variant.learner.unroll, variant.bonus.sensors)
        if explorer and (fault := misfit(explorer.spec, self.envs.spec)):
            raise UsageError(f"The explorer cannot act in {variant.env.id}: {fault}.")
        self.policy = Policy(variant.network, self.envs.spec, 1 + variant.bonus.separate_value, explorer)

    def parts(self, member: Member) -> tuple[Bonus, Learner]:
        variant = self.variant.with_coefficients(member.coefficients)
        learner = LEARNER_CLASSES[variant.learner.name](variant.learner, self.policy, self.spread)
        return build_bonus(variant.bonus), learner

    def init(self, member: Member, explorer_params: PyTree = None) -> TrainState:
        bonus, learner = self.parts(member)
        env_key, policy_key, bonus_key = _keys(member, 0, 3)
        params = self.policy.initial_params(policy_key)
        bonus_state = bonus.init(bonus_key, self.envs.spec, learner.options.num_envs)
        return TrainState(
            updates=jnp.int32(0),
            actors=start_actors(self.envs, self.policy, env_key),
            learner=learner.init({**params, "explorer": explorer_params} if explorer_params else params),
            bonus=bonus_state,
            bonus_optimiser=intrinsic.init_bonus_optimiser(bonus, bonus_state),
            success_rate=jnp.float32(0),
        )

    def update(self, state: TrainState, member: Member) -> tuple[TrainState, dict[str, Mean]]:
        bonus, learner = self.parts(member)
        if not self.variant.task_agnostic:
            barrier = learner.options.barrier * (1 - state.success_rate)
            learner = dataclasses.replace(learner, options=learner.options.with_coefficients({"barrier": barrier}))
        options = learner.options
        acting_key, reward_key, loss_key, learner_key = _keys(member, state.updates + 1, 4)

        actors, experience, scores = rollout(
            self.envs,
            self.policy,
            state.learner.acting_params,
            state.actors,
            options.unroll,
            acting_key,
            self.spread,
        )
        trajectory = experience.trajectory
        episodes = episode_metrics(trajectory, scores)
        if self.variant.task_agnostic:
            trajectory = dataclasses.replace(trajectory, reward=jnp.zeros_like(trajectory.reward))

        bonus_state, raw = checked_reward(bonus, state.bonus, trajectory, reward_key)
        bonus_metrics = bonus.metrics(bonus_state)
        bonus_state, bonus_optimiser, losses = intrinsic.train_bonus(
            bonus, bonus_state, state.bonus_optimiser, trajectory, loss_key
        )

        alpha = intrinsic.alpha(bonus, state.success_rate, state.updates / member.fade_updates)
        rewards = jnp.stack([trajectory.reward, alpha * intrinsic.standardised(bonus, raw)], -1)
        if not bonus.separate_value:
            rewards = rewards.sum(-1, keepdims=True)
        if options.clip_reward:
            rewards = jnp.clip(rewards, -1, 1)
        decayed = jnp.minimum(state.updates / member.decay_updates, 1)
        rate = options.lr * (1 - decayed * (1 - options.final_lr_fraction))
        learner_state, learning = learner.update(state.learner, experience, rewards, rate, learner_key)

        success_rate = intrinsic.recent_success(state.success_rate, episodes["success_rate"])
        state = TrainState(state.updates + 1, actors, learner_state, bonus_state, bonus_optimiser, success_rate)
        metrics = {**episodes, **learning, "intrinsic_reward": raw.mean(), "alpha": alpha, "lr": rate}
        return state, with_own_metrics(metrics, bonus, {**bonus_metrics, **losses})


def checked_reward(bonus: Bonus, state: PyTree, trajectory: Trajectory, key: Key) -> tuple[PyTree, Array]:
    state, reward = bonus.reward(state, trajectory, key)
    if jnp.shape(reward) != trajectory.action.shape:
        raise UsageError(
            f"The bonus {bonus.name} must give one reward per step, [T, B] = {trajectory.action.shape}, "
            f"not {jnp.shape(reward)}."
        )
    return state, jnp.asarray(reward, jnp.float32)


def with_own_metrics(metrics: Metrics, bonus: Bonus, own: Metrics) -> dict[str, Mean]:
    for name, (total, _) in Mean.of_each(own).items():
        if name in metrics or name in LABELS or not name.replace("/", "_").isidentifier():
            raise UsageError(
                f"The bonus {bonus.name} cannot call a metric {name!r}: use a plain name that is not taken."
            )
        if total.shape:
            raise UsageError(f"The metric {name!r} of the bonus {bonus.name} must be a scalar, not {total.shape}.")
    return Mean.of_each({**metrics, **own})
