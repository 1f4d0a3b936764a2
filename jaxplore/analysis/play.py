"""The seed that a figure shows, playing its episodes a stretch at a time so that no figure need keep them whole."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxplore.analysis import divergence
from jaxplore.analysis.series import Series
from jaxplore.bonuses.base import Bonus
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError, warn
from jaxplore.networks.agent import Agent
from jaxplore.runs.player import BATCH_BYTES, UNROLL, Player, episode_numbers, even_share, random_params
from jaxplore.training.flat import flatten, unflatten
from jaxplore.training.rollout import Score
from jaxplore.training.variant import check_sensors
from jaxplore.types import PyTree, Spec, Trajectory, bytes_of

_CANDIDATE_LEVELS = 8
MOST_EPISODES = 1000
_MOST_ON_HOST = 100


@dataclass(frozen=True)
class Stretch:
    """One unroll of a batch of episodes, as [T, B] NumPy arrays."""

    trajectory: Any
    scores: Any
    live: np.ndarray
    """The steps that belong to the episodes. What follows an episode's end means nothing."""
    rewards: np.ndarray
    """The bonus before standardising and alpha, if it was asked for."""
    values: np.ndarray
    first_episode: int
    """Which of the episodes is in column 0."""
    first_step: int


@dataclass(frozen=True)
class Subject:
    """One seed of a series, with its policy and its bonus as training left them."""

    series: Series
    env: EnvOptions
    seed: int
    agent: Agent
    diverged: list[int]
    """The series' seeds that were passed over."""
    checkpoint: int | None = None

    @property
    def label(self) -> str:
        return divergence.marked(self.series.label, self.diverged)

    @property
    def bonus(self) -> Bonus:
        bonus = self.series.run.config.variants[self.series.variant].bonus
        check_sensors(bonus, self.env)
        return bonus

    def row(self) -> dict[str, Any]:
        """How its rows of numbers begin."""
        names = {"variant": self.series.label, "env": self.env.id, "seed": self.seed}
        return names | {"diverged_seeds": self.diverged, "colour": self.series.colour}

    def test_levels(self, episodes: int) -> list[int]:
        """Those that `evaluate` plays."""
        require_few_enough(episodes)
        return self.series.test_levels(self.env, episodes).tolist()

    def _player(self, episodes: int, bonus: Bonus | None) -> Player:
        """With as many environments as fit."""
        drawn = [name for name in ("odometry", "top_down") if name in self.env.sensors]
        sensors = [*drawn, *self.env.figure_sensors, *(bonus.sensors if bonus else ())]
        one = Player(self.env, self.agent._policy, 1, sensors)
        each = one.bytes_to_play(keeps_observations=True)
        if bonus:
            states = [jax.eval_shape(lambda n=n: bonus.init(jax.random.key(0), one.envs.spec, n)) for n in (1, 2)]
            each += 4 * (bytes_of(states[1]) - bytes_of(states[0]))
        most = min(BATCH_BYTES // each, _MOST_ON_HOST if self.env.runs_on_host else episodes)
        return Player(self.env, self.agent._policy, even_share(episodes, most), sensors)

    def play(self, levels: Sequence[int], *, with_bonus: bool = False, at_random: bool = False) -> Iterator[Stretch]:
        """An episode on each level, batch after batch. A level's first episode is the one that `evaluate` plays."""
        require_few_enough(len(levels))
        if not 0 <= min(levels) <= max(levels) < 2**32:
            raise UsageError(f"A level is a number from 0 to {2**32 - 1:,}, not {levels[0]}.")
        numbers = episode_numbers(levels)
        bonus = self.bonus if with_bonus else None
        player = self._player(len(levels), bonus)
        params = random_params(self.agent.params) if at_random else self.agent.params
        trained = self.bonus_state(player.envs.spec, player.count)[1] if bonus else None
        start, advance, pay = jax.jit(player.start), jax.jit(player.advance), jax.jit(_pay)
        with player.envs.running(1) as check:
            for first in range(0, len(levels), player.count):
                batch = np.arange(first, first + player.count)
                ended, batch = batch >= len(levels), batch % len(levels)
                actors, state = start(np.array(levels, np.uint32)[batch]), trained
                for index, noise in zip(itertools.count(), player.noises(numbers[batch])):
                    actors, (trajectory, _, acting, *_), scores = advance(params, actors, noise)
                    state, rewards = pay(bonus, state, trajectory, index) if bonus else (None, np.zeros(0))
                    trajectory, scores, rewards, values = jax.device_get((trajectory, scores, rewards, acting.values))
                    check()
                    live = ~ended & (np.cumsum(trajectory.done, 0) == trajectory.done)
                    if np.isnan(trajectory.logits[live]).any() or (bonus and not np.isfinite(rewards[live]).all()):
                        raise UsageError(f"{self.series.label}: seed {self.seed} diverged, and gives NaN as it plays.")
                    yield Stretch(trajectory, scores, live, rewards, values, first, index * UNROLL)
                    if (ended := ended | trajectory.done.any(0)).all():
                        break

    def outcomes(self, levels: Sequence[int]) -> Score:
        """The score at the end of each episode."""
        ends = []
        for stretch in self.play(levels):
            for step, column in np.argwhere(stretch.live & stretch.trajectory.done):
                score = jax.tree.map(lambda x, at=(step, column): x[at], stretch.scores)
                ends.append((stretch.first_episode + column, score))
        return jax.tree.map(lambda *each: np.array(each), *(score for _, score in sorted(ends, key=lambda end: end[0])))

    def telling_level(self) -> int:
        """Of the first few test levels, one that it wins if it can, and on which it gets far."""
        levels = self.test_levels(_CANDIDATE_LEVELS)
        final = self.outcomes(levels)
        return levels[np.lexsort([final.cells_visited, final.success])[-1]]

    def bonus_state(self, spec: Spec, count: int) -> tuple[PyTree, PyTree]:
        """For `count` environments: an untrained state, and one with the saved networks and lifelong counts."""
        fresh = jax.jit(lambda bonus: bonus.init(jax.random.key(self.seed), spec, count))(self.bonus)
        saved = self.series.run._state(self.seed, self.series.variant, self.checkpoint)[0]

        def restored(name: str, blank: Any) -> Any:
            old = saved.get(f"bonus.{name}".rstrip("."), blank)
            if old.shape == blank.shape:
                return old
            return old[np.arange(len(blank)) % len(old)] if old.shape[1:] == blank.shape[1:] else blank

        return fresh, unflatten({name: restored(name, blank) for name, blank in flatten(fresh).items()}, fresh)


def require_few_enough(episodes: int) -> None:
    if not 1 <= episodes <= MOST_EPISODES:
        raise UsageError(f"The number of episodes must be from 1 to {MOST_EPISODES:,}, not {episodes:,}.")


def _pay(bonus: Bonus, state: PyTree, unroll: Trajectory, index: int) -> tuple[PyTree, Any]:
    return bonus.reward(state, unroll.with_sensors(bonus.sensors), jax.random.fold_in(jax.random.key(1), index))


def one_task(series: Series, task: str | None, settings: Mapping[str, Any] | None = None) -> EnvOptions:
    env, *others = tasks = series.envs(task, settings)
    if others:
        raise UsageError(f"Choose one task of the mixture with --env: {', '.join(each.id for each in tasks)}.")
    return env


def _subject(series: Series, task: str | None) -> Subject | None:
    """The median of the seeds that did not diverge, if there is one."""
    env, diverged = one_task(series, task), list(series.diverged)
    while sound := [seed for seed in series.seeds if seed not in diverged]:
        seed = series.typical_seed(sound)
        agent = series.run.agent(seed, series.variant)
        if divergence.is_finite(agent.params):
            return Subject(series, env, seed, agent, sorted(diverged))
        diverged.append(seed)
    return None


def subjects(chosen: Sequence[Series], task: str | None) -> list[Subject]:
    """All on one task, so that they can be compared: the one named, or else the one that they share."""
    if not task and len(tasks := dict.fromkeys(series.env_id for series in chosen)) > 1:
        raise UsageError(f"These trained on different tasks. Choose one for all with --env: {', '.join(tasks)}.")
    found = [_subject(series, task) for series in chosen]
    lost = "; ".join(
        f"{series.label}: {divergence.wording(subject.diverged if subject else series.seeds)}"
        for series, subject in zip(chosen, found, strict=True)
        if not subject or subject.diverged
    )
    if not any(found):
        raise UsageError(f"There is no agent to show, because training turned NaN or infinite. {lost}.")
    if lost:
        warn(f"{lost}. The figure shows no seed that diverged.")
    return [subject for subject in found if subject]


def require_bonus(chosen: Sequence[Series], figure: str) -> list[Series]:
    if paid := [series for series in chosen if series.bonus != "none"]:
        return paid
    raise UsageError(f"{figure} shows a bonus, and {chosen[0].run.path} trained with none.")


def usual_episodes(env: EnvOptions, episodes: int | None) -> int:
    return episodes if episodes is not None else env.drawn_episodes or env.usual_episodes
