"""Bonuses made of counts alone: count, C-BET and MADE."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import Bonus
from jaxplore.bonuses.visits import (
    Visits,
    VisitState,
    count_keys,
    count_table,
    discounted,
    state_keys,
    table_metrics,
)
from jaxplore.config.bonuses import CBETOptions, DiscountOptions, MADEOptions
from jaxplore.memory import fingerprint
from jaxplore.memory.episodic import same_key
from jaxplore.memory.lifelong import CountTable
from jaxplore.types import Array, Key, Metrics, Spec, Trajectory


class Count(DiscountOptions, Bonus):
    def init(self, key: Key, spec: Spec, num_envs: int) -> VisitState:
        return Visits(self).init(key, spec, num_envs)

    def reward(self, state: VisitState, trajectory: Trajectory, key: Key) -> tuple[VisitState, Array]:
        """1 / sqrt(N(o'))."""
        state, visits = Visits(self).update(state, trajectory, key)
        return state, discounted(self, 1.0, visits)

    def metrics(self, state: VisitState) -> Metrics:
        return table_metrics(state.counts)


class CBETState(NamedTuple):
    views: VisitState
    changes: VisitState


class CBET(CBETOptions, Bonus):
    def init(self, key: Key, spec: Spec, num_envs: int) -> CBETState:
        return CBETState(*(Visits(self).init(own_key, spec, num_envs) for own_key in jax.random.split(key)))

    def reward(self, state: CBETState, trajectory: Trajectory, key: Key) -> tuple[CBETState, Array]:
        """1 / (N(o') + N(change of the panorama)) (Parisi et al., 2021)."""
        view_key, change_key = jax.random.split(key)
        views, view_visits = Visits(self).update(state.views, trajectory, view_key)
        change = trajectory.next_sensors["panorama"].astype(jnp.int16) - trajectory.sensors["panorama"]
        keys = count_keys(self, trajectory.spec, change, state.changes.projection_seed)
        nothing = jnp.zeros_like(keys)  # An episode starts with a view, but with no change.
        changes, change_visits = Visits(self).count(state.changes, trajectory, nothing, keys, change_key)
        return CBETState(views, changes), 1 / (view_visits + change_visits)

    def metrics(self, state: CBETState) -> Metrics:
        return table_metrics(state.views.counts, state.changes.counts)


class MADEState(NamedTuple):
    table: CountTable
    recent: Array
    """The keys of each environment's last steps, oldest first: [B, window - 1, 2]."""
    projection_seed: Array


class MADE(MADEOptions, Bonus):
    def init(self, key: Key, spec: Spec, num_envs: int) -> MADEState:
        recent = jnp.zeros((num_envs, self.window - 1, 2), jnp.uint32)
        return MADEState(count_table(self).init(num_envs), recent, jax.random.bits(key))

    def reward(self, state: MADEState, trajectory: Trajectory, key: Key) -> tuple[MADEState, Array]:
        """1 / sqrt(N_all(o, a) * N_recent(o, a)) (Zhang et al., 2021)."""
        keys, _ = state_keys(self, trajectory, state.projection_seed)
        pairs = fingerprint(jnp.concatenate([keys, trajectory.action[..., None].astype(jnp.uint32)], -1), 2)
        table, ever = count_table(self).update(state.table, pairs)

        queries = pairs.swapaxes(0, 1)
        history = jnp.concatenate([state.recent, queries], 1)
        age = jnp.arange(len(pairs))[:, None] + self.window - 1 - jnp.arange(history.shape[1])
        lately = (jax.vmap(same_key)(queries, history) & (age >= 0) & (age < self.window)).sum(-1).T
        state = state._replace(table=table, recent=history[:, len(pairs) :])
        return state, jax.lax.rsqrt(ever.astype(jnp.float32) * lately)

    def metrics(self, state: MADEState) -> Metrics:
        return table_metrics(state.table)
