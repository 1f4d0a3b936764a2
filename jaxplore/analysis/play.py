"""Trained policies playing one episode on each of some numbered levels."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.analysis.series import Series
from jaxplore.bonuses.base import Bonus
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError
from jaxplore.networks.policy import Policy, mismatch
from jaxplore.runs import machine
from jaxplore.training.flat import flatten, unflatten
from jaxplore.training.rollout import ActorState, Score, place_actors, rollout
from jaxplore.training.variant import check_sensors
from jaxplore.types import Array, Key, PyTree, Spec, Trajectory

UNROLL = 50
_CANDIDATE_LEVELS = 8
_MOST_RECORDED = 1000


class Player:
    """`count` environments and a policy. Level n is the same for every policy, and comes from no training seed."""

    def __init__(self, env: EnvOptions, policy: Policy, count: int, sensors: Sequence[str]) -> None:
        machine.use_compilation_cache()
        self.envs, self.policy = env.make_vector(count, 0, tuple(dict.fromkeys(sensors))), policy
        if fault := mismatch(policy.spec, self.envs.spec):
            raise UsageError(f"The agent cannot act in {env.id}: {fault}.")

    def start(self, levels: Array) -> ActorState:
        return place_actors(self.policy, *self.envs.start(levels))

    def advance(self, params: PyTree, actors: ActorState, key: Key) -> tuple[ActorState, Trajectory, Score]:
        actors, experience, scores = rollout(self.envs, self.policy, params, actors, UNROLL, key)
        return actors, experience.trajectory, scores


def action_keys(stream: int = 0) -> Iterator[Key]:
    return (jax.random.fold_in(jax.random.key(stream), index) for index in itertools.count())


def random_params(params: PyTree) -> PyTree:
    """With no weights, every action is as likely as the next."""
    return jax.tree.map(jnp.zeros_like, params)


@dataclass(frozen=True)
class Episodes:
    """One in each column of [T, B] NumPy arrays. What follows an episode's end means nothing."""

    trajectory: Trajectory
    scores: Score

    @property
    def lengths(self) -> np.ndarray:
        return np.argmax(self.trajectory.done, 0) + 1

    @property
    def live(self) -> np.ndarray:
        return np.arange(len(self.trajectory.first))[:, None] < self.lengths

    @property
    def final(self) -> Score:
        return jax.tree.map(lambda x: x[self.lengths - 1, np.arange(x.shape[1])], self.scores)

    def unrolls(self) -> Iterator[Trajectory]:
        for start in range(0, len(self.trajectory.first), UNROLL):
            yield jax.tree.map(lambda x, start=start: x[start : start + UNROLL], self.trajectory)


class Subject:
    """One seed of a series, with its policy and its bonus as training left them."""

    def __init__(self, series: Series, env: EnvOptions) -> None:
        self.series, self.env, self.seed = series, env, series.typical_seed
        self.agent = series.run.agent(self.seed, series.variant)

    @property
    def bonus(self) -> Bonus:
        bonus = self.series.run.config.variants[self.series.variant].bonus
        check_sensors(bonus, self.env)
        return bonus

    def play(self, levels: Sequence[int], *, sensors: Sequence[str] = (), at_random: bool = False) -> Episodes:
        if not 1 <= len(levels) <= _MOST_RECORDED:
            raise UsageError(f"The number of episodes must be from 1 to {_MOST_RECORDED:,}, not {len(levels):,}.")
        if not 0 <= min(levels) <= max(levels) < 2**32:
            raise UsageError(f"A level is a number from 0 to {2**32 - 1:,}, not {levels[0]}.")
        drawn = [name for name in ("odometry", "top_down") if name in self.env.sensors]
        player = Player(self.env, self.agent._policy, len(levels), [*drawn, *self.env.figure_sensors, *sensors])
        params = random_params(self.agent.params) if at_random else self.agent.params
        advance, parts, ended = jax.jit(player.advance), [], np.zeros(len(levels), bool)
        with player.envs.running(1) as check:
            actors = jax.jit(player.start)(np.array(levels, np.uint32))
            for key in action_keys():
                actors, *part = advance(params, actors, key)
                parts.append(jax.device_get(part))
                check()
                if (ended := ended | parts[-1][0].done.any(0)).all():
                    break
        return Episodes(*jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts))

    def telling_level(self) -> int:
        """Of the first few levels, one that it wins if it can, and on which it gets far."""
        final = self.play(range(_CANDIDATE_LEVELS)).final
        return int(np.lexsort([final.cells_visited, final.success])[-1])

    def bonus_state(self, spec: Spec, count: int) -> tuple[PyTree, PyTree]:
        """For `count` environments: an untrained state, and one with the saved networks and lifelong counts."""
        fresh = jax.jit(lambda bonus: bonus.init(jax.random.key(self.seed), spec, count))(self.bonus)
        saved = self.series.run._state(self.seed, self.series.variant)[0]

        def restored(name: str, blank: Any) -> Any:
            old = saved.get(f"bonus.{name}".rstrip("."), blank)
            if old.shape == blank.shape:
                return old
            return old[np.arange(len(blank)) % len(old)] if old.shape[1:] == blank.shape[1:] else blank

        return fresh, unflatten({name: restored(name, blank) for name, blank in flatten(fresh).items()}, fresh)

    def play_for_bonus(self, levels: Sequence[int]) -> tuple[Episodes, np.ndarray]:
        """The episodes, and the bonus [T, B] of each step before standardising and alpha."""
        bonus = self.bonus
        episodes = self.play(levels, sensors=bonus.sensors)
        _, state = self.bonus_state(episodes.trajectory.spec, len(levels))
        pay, rewards = jax.jit(type(bonus).reward), []
        for unroll, key in zip(episodes.unrolls(), action_keys(1), strict=False):
            asked = [{name: all_of[name] for name in bonus.sensors} for all_of in (unroll.sensors, unroll.next_sensors)]
            state, reward = pay(bonus, state, dataclasses.replace(unroll, sensors=asked[0], next_sensors=asked[1]), key)
            rewards.append(reward)
        return episodes, np.concatenate(rewards)


def subjects(chosen: Sequence[Series], task: str | None) -> list[Subject]:
    """All on one task, so that they can be compared: the one named, or else the one that they share."""
    if not task and len(tasks := dict.fromkeys(series.task for series in chosen)) > 1:
        raise UsageError(f"These trained on different tasks. Choose one for all with --env: {', '.join(tasks)}.")
    return [Subject(series, series.env(task)) for series in chosen]


def require_bonus(chosen: Sequence[Series], figure: str) -> list[Series]:
    if paid := [series for series in chosen if series.bonus != "none"]:
        return paid
    raise UsageError(f"{figure} shows a bonus, and {chosen[0].run.path} trained with none.")


def usual_episodes(env: EnvOptions, episodes: int | None) -> int:
    return episodes if episodes is not None else env.drawn_episodes or env.usual_episodes
