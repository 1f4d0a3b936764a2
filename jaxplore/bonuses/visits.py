"""Visit counts as a bonus's options describe them: what is counted, and when it is forgotten."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.config.bonuses import CountOptions, DiscountOptions, KeyedOptions, TableOptions
from jaxplore.memory import EpisodicCounts, LifelongCounts, fingerprint, simhash
from jaxplore.memory.lifelong import CountTable
from jaxplore.types import Array, Key, Metrics, Spec, Trajectory


class VisitState(NamedTuple):
    counts: Any
    projection_seed: Array
    """Fixes SimHash's projections for the whole run."""


def count_table(options: TableOptions) -> LifelongCounts:
    return LifelongCounts(options.count_slots or 2 ** (21 if options.shared_counts else 16), options.shared_counts)


def table_metrics(*counts: Any) -> Metrics:
    """How full the fullest hash table is, and how many visits have found no slot."""
    tables = [table for table in counts if isinstance(table, CountTable)]
    if not tables:
        return {}
    return {
        "count_table_load": jnp.stack([table.used / table.visits.shape[1] for table in tables]).max(),
        "count_overflow": jnp.stack([table.overflow for table in tables]).sum(dtype=jnp.float32),
    }


def discounted(options: DiscountOptions, reward: Array | float, visits: Array) -> Array:
    return reward / jnp.sqrt(visits) if options.discount == "sqrt" else reward * (visits == 1).astype(float)


def count_keys(options: KeyedOptions, spec: Spec, values: Array, projection_seed: Array) -> Array:
    """Keys [T, B, 2] for observations, or for anything else made of them."""
    if spec.obs_kind == "grid":
        return fingerprint(values, 2)
    return simhash(values, jax.random.key(projection_seed), options.hash_bits, 2)


def state_keys(options: KeyedOptions, trajectory: Trajectory, projection_seed: Array) -> tuple[Array, Array]:
    """The keys of `obs` and of `next_obs`."""
    if options.count_key == "full_state":
        return trajectory.sensors["full_state"], trajectory.next_sensors["full_state"]
    return (
        count_keys(options, trajectory.spec, trajectory.obs, projection_seed),
        count_keys(options, trajectory.spec, trajectory.next_obs, projection_seed),
    )


@dataclass(frozen=True)
class Visits:
    """N(o'), this visit included. It is episodic unless the options say otherwise."""

    options: KeyedOptions

    def init(self, key: Key, spec: Spec, num_envs: int) -> VisitState:
        options = self.options
        outlives_episodes = isinstance(options, CountOptions) and options.counts != "episodic"
        counts = count_table(options) if outlives_episodes else EpisodicCounts(spec.max_steps)  # type: ignore[arg-type]
        return VisitState(counts.init(num_envs), jax.random.bits(key))

    def update(self, state: VisitState, trajectory: Trajectory, key: Key) -> tuple[VisitState, Array]:
        return self.count(state, trajectory, *state_keys(self.options, trajectory, state.projection_seed), key)

    def count(
        self, state: VisitState, trajectory: Trajectory, keys: Array, next_keys: Array, key: Key
    ) -> tuple[VisitState, Array]:
        options = self.options
        counts: Any
        if isinstance(options, CountOptions) and options.counts != "episodic":
            shape = len(next_keys), len(state.counts.used)
            clear = jax.random.bernoulli(key, options.clear_probability, shape)
            counts, visits = count_table(options).update(
                state.counts, next_keys, clear if options.counts == "random" else None
            )
        else:
            episodic = EpisodicCounts(trajectory.spec.max_steps)
            counts, visits = episodic.update(state.counts, trajectory.first, keys, next_keys)
        return state._replace(counts=counts), visits.astype(jnp.float32)
