"""One seed's training as two pure functions. It never asks which environment, bonus or learner it has."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxplore import achievements, task_columns
from jaxplore.bonuses.weighing import Weighing, failures
from jaxplore.errors import UsageError
from jaxplore.learners.base import BonusHorizon, LearnerState, Spread, unspread
from jaxplore.networks.agent import Agent
from jaxplore.networks.policy import Policy, mismatch
from jaxplore.networks.standardising import absorb, refit_inherited
from jaxplore.training.bonus_training import checked_reward, init_bonus_optimiser, train_bonus, with_own_metrics
from jaxplore.training.episodes import no_episodes, score_episodes
from jaxplore.training.exploration import Exploration
from jaxplore.training.flat import flatten
from jaxplore.training.reward_scale import RewardScale
from jaxplore.training.rollout import ActorState, Score, rollout, start_actors
from jaxplore.training.variant import Variant
from jaxplore.types import Array, Key, Mean, Metrics, PyTree, Spec, typed_like

_SUCCESS_MEMORY = 0.99
"""Per scored episode, so the recent success rate spans about a hundred of them, or one per environment."""


class Hyperparameters(NamedTuple):
    """What may differ between the seeds and variants that share a compiled program."""

    seed: Any
    coefficients: dict[str, Any]
    decay_updates: Any
    fade_updates: Any

    @staticmethod
    def of(variant: Variant, seed: int) -> "Hyperparameters":
        horizons = variant.learner.decay_frames, variant.bonus.fade_frames
        return Hyperparameters(
            np.uint32(seed),
            jax.tree.map(np.float32, variant.coefficients()),
            *(np.float32((frames or variant.frames) / variant.learner.frames_per_update) for frames in horizons),
        )


class TrainState(NamedTuple):
    """Random keys are derived from the seed and `updates`, so they need no saving."""

    updates: Array
    actors: ActorState
    learner: LearnerState
    bonus: PyTree
    bonus_optimiser: optax.OptState
    success_rate: Array
    waiting_episodes: Array
    reward_scale: RewardScale
    hyperparameters: Any
    bonus_returns: Any = ()
    exploration: Any = ()


class SavedAgents(NamedTuple):
    """Those of an earlier run: an explorer, or the weights to start from."""

    policy: Policy
    params_for: Callable[[Any], PyTree]
    """The parameters that go with a seed."""


class Trainer:
    """What `make_trainer` returns. `init` and `update` are pure, so they can be jitted, vmapped and scanned."""

    def __init__(
        self,
        variant: Variant,
        explorer: SavedAgents | None = None,
        spread: Spread = unspread,
        log_exploration: bool | None = None,
    ) -> None:
        self.num_updates, self.frames_per_update = variant.updates, variant.learner.frames_per_update
        self.variant, self.explorer, self._spread = variant, explorer, spread
        self._exploration = Exploration.of(variant, log_exploration)
        sensors = tuple(dict.fromkeys([*variant.bonus.sensors, *self._exploration.sensors]))
        self.envs = variant.env.make_vector(variant.learner.num_envs, variant.learner.unroll, sensors)
        self.first_weights: Callable[[Any], PyTree] | None = None
        """By seed, the parameters that `init` puts in place of fresh ones."""
        if explorer and (fault := mismatch(explorer.policy.spec, self.envs.spec)):
            raise UsageError(f"The explorer cannot act in {variant.env.id}: {fault}.")
        value_heads = Weighing(variant.bonus).value_heads
        self.policy = Policy(variant.network, self.envs.spec, value_heads, explorer.policy if explorer else None)
        # Each is traced once, however often it is called or batched.
        self.start, self.update_with_totals = jax.jit(self._start), jax.jit(self._update)

    def init(self, seed: int | Array) -> TrainState:
        """The state that `train` starts this seed from."""
        given: Any = seed if isinstance(seed, jax.Array) else np.asarray(seed)
        is_whole = given.shape == () and jnp.issubdtype(given.dtype, jnp.integer)
        if not is_whole or not (isinstance(given, jax.core.Tracer) or 0 <= int(given) < 2**32):
            raise UsageError(f"A seed is one whole number from 0 to {2**32 - 1:,}. For several, vmap `init`.")
        seed = jnp.asarray(seed, jnp.uint32)
        hyperparameters = Hyperparameters.of(self.variant, 0)._replace(seed=seed)
        state = self.start(hyperparameters, self.explorer and self.explorer.params_for(seed))
        if self.first_weights:
            return state._replace(learner=state.learner.with_weights(self.first_weights(seed)))
        return state

    def update(self, state: TrainState) -> tuple[TrainState, dict[str, Array]]:
        """One unroll, and learning from it. A mean over episodes is NaN where `scored_episodes` is 0."""
        state, totals = self.update_with_totals(state)
        means = {name: jnp.where(weight > 0, total / weight, jnp.nan) for name, (total, weight) in totals.items()}
        means |= achievements.score(means)
        return state, means | {name: means[name].astype(jnp.int32) for name in ("episodes", "scored_episodes")}

    def agent(self, state: TrainState) -> Agent:
        """The policy of one seed's state, as `load_agent` gives it."""
        return Agent(self.policy, state.learner.params)

    def _start(self, hyperparameters: Hyperparameters, explorer_params: PyTree) -> TrainState:
        variant = self.variant.with_coefficients(hyperparameters.coefficients)
        env_key, policy_key, bonus_key = _keys(hyperparameters.seed, 0, 3)
        actors = start_actors(self.envs, self.policy, env_key)
        params = absorb(self.policy.initial_params(policy_key), actors.percept.obs[None])
        no_score = actors.score._replace(achieved=jnp.zeros(len(self.envs.spec.achievements), bool), task=0)
        figures = len(no_score.figures(self.envs.spec)) + len(variant.bonus.means_over_episodes)
        figures += self._exploration.has_area(self.envs.spec)
        bonus_state = variant.bonus.init(bonus_key, self.envs.spec, variant.learner.num_envs)
        learner_state = variant.learner.init({**params, "explorer": explorer_params} if self.explorer else params)
        state = TrainState(
            updates=jnp.int32(0),
            actors=actors,
            learner=learner_state._replace(replay=variant.learner.start_replay(self.policy, actors.percept.obs[0])),
            bonus=bonus_state,
            bonus_optimiser=init_bonus_optimiser(variant.bonus, bonus_state),
            success_rate=jnp.float32(0),
            waiting_episodes=no_episodes(self.envs.spec, figures),
            reward_scale=RewardScale.start(variant.learner.num_envs),
            hyperparameters=hyperparameters,
            bonus_returns=Weighing(variant.bonus).start_returns(variant.learner.num_envs),
            exploration=self._exploration.init(self.envs.spec, variant.learner.num_envs),
        )
        return _strongly_typed(state)

    def _update(self, state: TrainState) -> tuple[TrainState, dict[str, Mean]]:
        seed, coefficients, decay_updates, fade_updates = state.hyperparameters
        variant = self.variant.with_coefficients(coefficients)
        bonus, learner, weighing = variant.bonus, variant.learner, Weighing(variant.bonus)
        acting_key, reward_key, loss_key, learner_key = _keys(seed, state.updates + 1, 4)

        actors, experience, scores = rollout(
            self.envs, self.policy, state.learner.acting_params, state.actors, learner.unroll, acting_key, self._spread
        )
        with jax.named_scope("logging"):
            exploration, areas, counts = self._exploration.update(state.exploration, experience.trajectory)
        trajectory = experience.trajectory.with_sensors(bonus.sensors)
        share_of_fade = jnp.minimum(state.updates / fade_updates, 1)
        progress: Any = _progress(state.success_rate, share_of_fade, self.envs.spec)
        won = scores.success
        if variant.task_agnostic:
            trajectory, progress = dataclasses.replace(trajectory, reward=jnp.zeros_like(trajectory.reward)), 0
            won = jnp.zeros_like(won)
        if learner.clip_task_reward:
            trajectory = dataclasses.replace(trajectory, reward=jnp.clip(trajectory.reward, -1, 1))

        with jax.named_scope("bonus"):
            bonus_state = absorb(state.bonus, trajectory.obs)
            bonus_state, intrinsic, bonus_metrics = checked_reward(bonus, bonus_state, trajectory, reward_key)
        with jax.named_scope("bonus_learning"):
            bonus_state, bonus_optimiser, losses = train_bonus(
                bonus, bonus_state, state.bonus_optimiser, trajectory, loss_key
            )

        scale, alpha = state.reward_scale, weighing.alpha(progress, share_of_fade) * weighing.share_left_by(trajectory)
        if learner.scale_rewards and not learner.clip_reward:
            scale = scale.after(trajectory, learner.gamma)
        bonus_returns = weighing.returns_after(state.bonus_returns, intrinsic, learner.gamma)
        paid = weighing.standardised(intrinsic, bonus_returns)
        paid = weighing.charged(paid, failures(trajectory, won, learner.gamma), learner.gamma, self.envs.spec.max_steps)
        rewards = weighing.rewards(trajectory.reward / scale.divisor, paid, alpha)
        if learner.clip_reward:
            rewards = jnp.clip(rewards, -1, 1)
        schedule = learner.schedule(state.updates / decay_updates, progress)
        horizon = BonusHorizon(bonus.value_discount, actors.percept.obs if bonus.value_spans_episodes else None)
        scaled = dataclasses.replace(trajectory, reward=trajectory.reward / scale.divisor)
        experience = experience._replace(trajectory=scaled, rewards=rewards, bonus_horizon=horizon)
        with jax.named_scope("learning"):
            learner_state, learning = learner.update(
                self.policy, state.learner, experience, schedule, learner_key, self._spread
            )
        # Only now, so that the learner saw the inputs that the actors did. An explorer stays as it is.
        own_params = {name: part for name, part in learner_state.params.items() if name != "explorer"}
        own_params = absorb(refit_inherited(own_params, trajectory.obs), trajectory.obs)
        learner_state = learner_state._replace(params=learner_state.params | own_params)

        with jax.named_scope("logging"):
            waiting, episodes = self._score(state.waiting_episodes, scores, areas, trajectory.done, bonus_metrics)
        after = state._replace(
            updates=state.updates + 1,
            actors=actors,
            learner=learner_state,
            bonus=bonus_state,
            bonus_optimiser=bonus_optimiser,
            success_rate=_recent_success(state.success_rate, episodes["success_rate"]),
            waiting_episodes=waiting,
            reward_scale=scale,
            bonus_returns=bonus_returns,
            exploration=exploration,
        )
        _require_same_arrays(state, after)
        metrics = {**learning, **episodes, **counts, "alpha": alpha, "lr": schedule.lr, "reward_divisor": scale.divisor}
        metrics |= {"intrinsic_reward": intrinsic.mean(), "intrinsic_std": intrinsic.std()}
        metrics |= {"intrinsic_spread": intrinsic.max() - intrinsic.min()}
        own = {name: value for name, value in (bonus_metrics | losses).items() if name not in bonus.means_over_episodes}
        return _strongly_typed(after), with_own_metrics(metrics, bonus, own)

    def _score(
        self, waiting: Array, scores: Score, areas: dict[str, Array], done: Array, bonus_metrics: Metrics
    ) -> tuple[Array, dict[str, Any]]:
        figures = scores.figures(self.envs.spec) | areas
        for name in self.variant.bonus.means_over_episodes:
            total, weight = bonus_metrics[name]
            figures[name] = jnp.full(done.shape, total / jnp.maximum(weight, 1))
        waiting, means = score_episodes(waiting, figures, scores.steps, done)
        means |= task_columns.over_own_episodes(self.envs.spec, means)
        if not self.envs.spec.num_places or "cells_visited" not in means:
            means["cells_visited"] = Mean(jnp.float32(0), jnp.float32(0))
        return waiting, {**means, "episodes": done.sum(), "scored_episodes": means["return_mean"].weight}


def _keys(seed: Array, updates: Array | int, count: int) -> Key:
    return jax.random.split(jax.random.fold_in(jax.random.key(seed), updates), count)


def _progress(success_rate: Array, share_of_fade: Array, spec: Spec) -> Array:
    """What alpha and the barrier fade with. A task that has shown no success may have none to report."""
    return success_rate if spec.reports_success else jnp.where(success_rate > 0, success_rate, share_of_fade)


def _recent_success(rate: Array, successes: Mean) -> Array:
    latest = successes.total / jnp.maximum(successes.weight, 1)
    return rate + (1 - _SUCCESS_MEMORY**successes.weight) * (latest - rate)


def _strongly_typed(state: TrainState) -> TrainState:
    """A Python number in a state would otherwise make the second update compile again."""
    return typed_like(state, state)


def _require_same_arrays(before: TrainState, after: TrainState) -> None:
    old, new = ({name: f"{x.dtype}{list(x.shape)}" for name, x in flatten(state).items()} for state in (before, after))
    for name in old | new:
        if old.get(name) != new.get(name):
            change = f"{name} was {old.get(name, 'absent')} and became {new.get(name, 'absent')}"
            raise UsageError(f"A state must keep its shapes and types, but {change}.")
