"""Everything met in the current episode, private to each environment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp

from jaxplore.types import Array


class EpisodicState(NamedTuple):
    items: Array
    """[B, max_steps + 1, size], as they were computed at the visit."""
    length: Array


@dataclass(frozen=True)
class EpisodicMemory:
    """Holds an episode's start and each of its up to `max_steps` next items: (max_steps + 1) * size numbers."""

    max_steps: int
    size: int
    dtype: str = "float32"

    def init(self, num_envs: int) -> EpisodicState:
        items = jnp.zeros((num_envs, self.max_steps + 1, self.size), self.dtype)
        return EpisodicState(items, jnp.zeros(num_envs, jnp.int32))

    def update(
        self,
        state: EpisodicState,
        first: Array,
        items: Array,
        next_items: Array,
        compare: Callable[[Array, Array], Array],
        reduce: str,
    ) -> tuple[EpisodicState, Array]:
        """Compare each of `next_items` [T, B, size] with all that came before it in its episode, then add it.

        `compare` maps queries [T, size] and stored items [N, size] to scores [T, N], and `reduce` pools them by
        `min`, `max`, `sum` or `mean` to give [T, B]. Of `items`, only those that start an episode are read.
        """
        chex.assert_shape([items, next_items], (*first.shape, self.size))
        pool, combine, nothing = _REDUCTIONS[reduce]

        def one_env(state: EpisodicState, first: Array, items: Array, queries: Array) -> tuple[EpisodicState, Array]:
            time = jnp.arange(len(first))
            started = jax.lax.cummax(jnp.where(first, time, -1))  # -1: before this unroll
            is_old = started < 0
            same_episode = started[:, None] == started
            parts = (
                (state.items, is_old[:, None] & (jnp.arange(self.max_steps + 1) < state.length)),
                (items, started[:, None] == time),
                (queries, same_episode & (time < time[:, None])),
            )
            pooled = [pool(jnp.where(mask, compare(queries, stored), nothing), axis=1) for stored, mask in parts]

            earlier = jnp.where(is_old, state.length + time, time - started + 1)
            slots = jnp.where(same_episode[-1], earlier, self.max_steps + 1)
            kept = state.items.at[0].set(jnp.where(is_old[-1], state.items[0], items[started[-1]]))
            kept = kept.at[slots].set(queries, mode="drop")
            total = combine(combine(pooled[0], pooled[1]), pooled[2])
            return EpisodicState(kept, slots[-1] + 1), total / earlier if reduce == "mean" else total

        return jax.vmap(one_env, (0, 1, 1, 1), (0, 1))(state, first, items, next_items)


_REDUCTIONS: dict[str, tuple[Callable, Callable, float]] = {
    "min": (jnp.min, jnp.minimum, jnp.inf),
    "max": (jnp.max, jnp.maximum, -jnp.inf),
    "sum": (jnp.sum, jnp.add, 0),
    "mean": (jnp.sum, jnp.add, 0),
}


def same_key(queries: Array, stored: Array) -> Array:
    """Which of the count keys [T, 2] equal which of [N, 2]."""
    return (queries[:, None, 0] == stored[:, 0]) & (queries[:, None, 1] == stored[:, 1])


@dataclass(frozen=True)
class EpisodicCounts:
    """Exact visit counts within an episode. It keeps the episode's keys, so it cannot fill up."""

    max_steps: int

    @property
    def _memory(self) -> EpisodicMemory:
        return EpisodicMemory(self.max_steps, 2, "uint32")

    def init(self, num_envs: int) -> EpisodicState:
        return self._memory.init(num_envs)

    def update(self, state: EpisodicState, first: Array, keys: Array, next_keys: Array) -> tuple[EpisodicState, Array]:
        """The visits [T, B] to `next_keys` [T, B, 2], this one and the episode's start included."""
        state, earlier = self._memory.update(state, first, keys, next_keys, same_key, "sum")
        return state, earlier + 1
