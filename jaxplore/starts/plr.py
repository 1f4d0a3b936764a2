"""Prioritised level replay (Jiang et al., 2021): return to the levels whose values were predicted worst."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.config.options import Fraction, Positive
from jaxplore.errors import UsageError
from jaxplore.starts.base import FRESH, Levels, Played, Start, Starts
from jaxplore.types import Array, Key, Metrics

_MOST_LEVELS = 100_000


class PLRState(NamedTuple):
    scores: Array
    """[levels]: the mean size of the advantages in the last episode that ended there."""
    is_scored: Array
    last_begun: Array
    """[levels]: how many episodes had begun when one last began there."""
    episodes: Array
    under_way: Array
    """[B, 2]: the sum of the sizes of the advantages in each environment's episode so far, and its steps."""


class PLR(Starts):
    name: str = "plr"
    temperature: Positive = 0.1
    """The paper's beta. A level's weight is 1 / rank ** (1 / beta), so a lower value favours the top ranks more."""
    staleness: Fraction = 0.3
    """The paper's rho: the share of replays that are drawn by how long ago a level was played, instead of by rank."""

    def init(self, levels: Levels, key: Key, num_envs: int) -> PLRState:
        if not 1 <= levels.count <= _MOST_LEVELS:
            raise UsageError(f"starts=plr chooses among fixed levels. Set env.num_levels, up to {_MOST_LEVELS:,}.")
        zeros = jnp.zeros(levels.count, jnp.int32)
        return PLRState(zeros * 0.0, zeros > 0, zeros, jnp.int32(0), jnp.zeros((num_envs, 2)))

    def probabilities(self, state: PLRState) -> Array:
        """[levels]. A level is replayed as often as levels are scored, and otherwise an unscored one is drawn."""
        ranks = 1 + jnp.argsort(jnp.argsort(jnp.where(state.is_scored, -state.scores, jnp.inf)))
        by_rank = state.is_scored * ranks ** (-1.0 / self.temperature)
        by_age = state.is_scored * (state.episodes - state.last_begun + 1e-6)
        replay = (1 - self.staleness) * _normalised(by_rank) + self.staleness * _normalised(by_age)
        return state.is_scored.mean() * replay + ~state.is_scored / len(ranks)

    def choose(self, state: PLRState, levels: Levels, key: Key, count: int) -> tuple[Start, Array]:
        chosen = jax.random.choice(key, levels.count, (count,), p=self.probabilities(state))
        return levels.start(chosen), chosen

    def update(self, state: PLRState, levels: Levels, played: Played, key: Key) -> PLRState:
        def step(state: PLRState, now: tuple[Array, ...]) -> tuple[PLRState, None]:
            level, first, done, advantage = now
            under_way = ~first[:, None] * state.under_way + jnp.stack([abs(advantage), jnp.ones(len(level))], 1)
            began, ended = first & (level != FRESH), done & (level != FRESH)
            # An index past the last level writes nothing.
            begun_at, ended_at = jnp.where(began, level, levels.count), jnp.where(ended, level, levels.count)
            return PLRState(
                scores=state.scores.at[ended_at].set(under_way[:, 0] / under_way[:, 1], mode="drop"),
                is_scored=state.is_scored.at[ended_at].set(True, mode="drop"),
                last_begun=state.last_begun.at[begun_at].max(state.episodes + jnp.cumsum(began), mode="drop"),
                episodes=state.episodes + began.sum(),
                under_way=under_way,
            ), None

        play = played.trajectory
        return jax.lax.scan(step, state, (played.label, play.first, play.done, played.advantages))[0]

    def metrics(self, state: PLRState) -> Metrics:
        return {"levels_scored": state.is_scored.sum()}


def _normalised(weights: Array) -> Array:
    return weights / jnp.maximum(weights.sum(), 1e-30)
