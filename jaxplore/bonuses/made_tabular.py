"""MADE (Zhang et al., 2021), in its tabular form."""

from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import Bonus
from jaxplore.config.options import Count
from jaxplore.errors import UsageError
from jaxplore.memory import fingerprint
from jaxplore.memory.episodic import same_key
from jaxplore.memory.lifelong import CountTable
from jaxplore.parts.visits import CountKeys, CountTables
from jaxplore.types import Array, Key, Spec, Trajectory


class TabularState(NamedTuple):
    table: CountTable
    recent: Array
    """The keys of each environment's last steps, oldest first: [B, window - 1, 2]."""
    projection_seed: Array


class TabularMADE(Bonus):
    """Lifelong and recent counts of view-action pairs: 1 / sqrt(N_all(o, a) * N_recent(o, a))."""

    window: Count = 1024
    """How many of an environment's own last steps count as recent."""
    count_keys: CountKeys = CountKeys()
    tables: CountTables = CountTables()

    outlives_episodes: ClassVar[bool] = True

    def init(self, key: Key, spec: Spec, num_envs: int) -> TabularState:
        recent = jnp.zeros((num_envs, self.window - 1, 2), jnp.uint32)
        return TabularState(self.tables.lifelong.init(num_envs), recent, jax.random.bits(key, dtype=jnp.uint32))

    def reward(self, state: TabularState, trajectory: Trajectory, key: Key) -> tuple[TabularState, Array]:
        keys, _ = self.count_keys.of_steps(trajectory, state.projection_seed)
        actions = trajectory.action.reshape(*trajectory.first.shape, -1)
        if jnp.issubdtype(actions.dtype, jnp.floating):
            raise UsageError("The bonus made-tabular counts actions, so it needs discrete ones.")
        pairs = fingerprint(jnp.concatenate([keys, actions.astype(jnp.uint32)], -1), 2)
        table, ever = self.tables.lifelong.update(state.table, pairs)

        queries = pairs.swapaxes(0, 1)
        history = jnp.concatenate([state.recent, queries], 1)
        age = jnp.arange(len(pairs))[:, None] + self.window - 1 - jnp.arange(history.shape[1])
        lately = (jax.vmap(same_key)(queries, history) & (age >= 0) & (age < self.window)).sum(-1).T
        state = state._replace(table=table, recent=history[:, len(pairs) :])
        return state, jax.lax.rsqrt(ever.astype(jnp.float32) * lately)
