"""A bonus of your own: jaxplore train --bonus examples/own_bonus.py:Curious --sweep bonus.power=0.5,1"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

import jaxplore
from jaxplore.memory import EpisodicCounts, fingerprint


class State(NamedTuple):
    counts: tuple
    new_share: jax.Array


class Curious(jaxplore.Bonus):
    """Pays for views that are rare in this episode, and more where the policy was unsure."""

    power: float = 0.5  # A setting: --set and --sweep reach it as bonus.power.

    def init(self, key: jax.Array, spec: jaxplore.Spec, num_envs: int) -> State:
        return State(EpisodicCounts(spec.max_steps).init(num_envs), jnp.float32(0))

    def reward(self, state: State, trajectory: jaxplore.Trajectory, key: jax.Array) -> tuple[State, jax.Array]:
        keys = fingerprint(trajectory.obs, 2), fingerprint(trajectory.next_obs, 2)
        counts, visits = EpisodicCounts(trajectory.spec.max_steps).update(state.counts, trajectory.first, *keys)
        doubt = 1 - jax.nn.softmax(trajectory.logits).max(-1)
        return State(counts, (visits == 1).mean()), (1 + doubt) / visits**self.power

    def metrics(self, state: State) -> dict[str, jax.Array]:
        return {"new_share": state.new_share}
