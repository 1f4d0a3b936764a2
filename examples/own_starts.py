"""Starts of your own: jaxplore train --set starts=examples/own_starts.py:Rehearse --sweep starts.share=0.1,0.5"""

import jax
import jax.numpy as jnp

import jaxplore
from jaxplore.starts import FRESH, Levels, Played, Start


class Rehearse(jaxplore.Starts):
    """Begins some episodes at the states of the last unroll whose values were predicted worst."""

    share: float = 0.25  # A setting: --set and --sweep reach it as starts.share.

    def init(self, levels: Levels, key: jax.Array, num_envs: int) -> Start:
        return levels.blank(num_envs)

    def choose(self, state: Start, levels: Levels, key: jax.Array, count: int) -> tuple[Start, jax.Array]:
        is_offered = jax.random.bernoulli(key, self.share, (count,)) & (state.steps > 0)  # A blank start has 0 steps.
        return state, jnp.where(is_offered, 0, FRESH)

    def update(self, state: Start, levels: Levels, played: Played, key: jax.Array) -> Start:
        times = jnp.abs(played.advantages).argmax(0)  # The most surprising step of each environment.
        return jax.tree.map(lambda leaf: leaf[times, jnp.arange(len(times))], played.start)

    def metrics(self, state: Start) -> dict[str, jax.Array]:
        return {"rehearsed_step": state.steps.mean()}
