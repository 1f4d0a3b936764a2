"""Everything met in the current episode, private to each environment."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import chex
import jax
import jax.numpy as jnp
from pydantic import Field

from jaxplore.errors import warn
from jaxplore.types import Array, select

_BLOCK = 4096
Neighbours = Annotated[int, Field(ge=1, le=256)]


class EpisodicState(NamedTuple):
    items: Array
    """[B, slots, size], as they were computed at the visit."""
    length: Array


@dataclass(frozen=True)
class EpisodicMemory:
    """Holds an episode's start and each of its up to `max_steps` next items, or else the newest `capacity` of them."""

    max_steps: int
    size: int
    dtype: str = "float32"
    capacity: int = 2**14
    slices: int = 1
    """Scores are combined over this many slices of the memory before they are pooled. Where comparing is cheap, that
    spares a CPU from writing them all out."""

    @property
    def _slots(self) -> int:
        return min(self.max_steps + 1, self.capacity)

    def init(self, num_envs: int) -> EpisodicState:
        if self.max_steps >= self.capacity:
            warn(f"An episode can last {self.max_steps:,} steps, and the bonus remembers its last {self.capacity:,}.")
        return EpisodicState(jnp.zeros((num_envs, self._slots, self.size), self.dtype), jnp.zeros(num_envs, jnp.int32))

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
        return self._update(state, first, items, next_items, compare, _REDUCTIONS[reduce], is_mean=reduce == "mean")

    def nearest(
        self,
        state: EpisodicState,
        first: Array,
        items: Array,
        next_items: Array,
        compare: Callable[[Array, Array], Array],
        count: int,
    ) -> tuple[EpisodicState, Array]:
        """As `update`, but it gives the least scores [T, B, count], in order, and inf for any that lack."""

        def least(scores: Array, axis: int = 1) -> Array:
            scores = jnp.pad(scores, ((0, 0), (0, max(0, count - scores.shape[1]))), constant_values=jnp.inf)
            return -jax.lax.top_k(-scores, count)[0]

        reduction = least, lambda a, b: least(jnp.concatenate([a, b], 1)), jnp.inf
        return self._update(state, first, items, next_items, compare, reduction)

    def _update(
        self,
        state: EpisodicState,
        first: Array,
        items: Array,
        next_items: Array,
        compare: Callable[[Array, Array], Array],
        reduction: tuple[Callable, Callable, float],
        is_mean: bool = False,
    ) -> tuple[EpisodicState, Array]:
        chex.assert_shape([items, next_items], (*first.shape, self.size))
        pool, combine, nothing = reduction

        slots, longest = self._slots, jnp.minimum(state.length.max(), self._slots)

        def pooled(queries: Array, stored: Array, mask: Array) -> Array:
            return pool(jnp.where(mask, compare(queries, stored), nothing), axis=1)

        def over_slots(queries: Array, stored: Array, is_filled: Array) -> Array:
            if self.slices == 1:
                return pooled(queries, stored, is_filled)
            return jax.lax.platform_dependent(queries, stored, is_filled, cpu=in_slices, default=pooled)

        def in_slices(queries: Array, stored: Array, is_filled: Array) -> Array:
            padding = -len(stored) % (8 * self.slices)
            columns = jnp.pad(stored.T, ((0, 0), (0, padding))).reshape(self.size, self.slices, -1)
            is_filled = jnp.pad(is_filled, (0, padding)).reshape(self.slices, -1)
            columns, is_filled = jax.lax.optimization_barrier((columns, is_filled))
            scores = (jnp.where(is_filled[i], compare(queries, columns[:, i].T), nothing) for i in range(self.slices))
            return pool(functools.reduce(combine, scores), axis=1)

        def over_stored(state: EpisodicState, queries: Array) -> Array:
            """A large memory goes a block at a time, and only as far as it is filled."""
            if slots <= _BLOCK:
                return over_slots(queries, state.items, jnp.arange(slots) < state.length)

            def block(number: Array | int) -> Array:
                start = jnp.minimum(number * _BLOCK, slots - _BLOCK)
                index = start + jnp.arange(_BLOCK)
                is_filled = (index >= number * _BLOCK) & (index < state.length)
                return over_slots(queries, jax.lax.dynamic_slice_in_dim(state.items, start, _BLOCK), is_filled)

            return jax.lax.fori_loop(1, -(-longest // _BLOCK), lambda n, so_far: combine(so_far, block(n)), block(0))

        def one_env(state: EpisodicState, first: Array, items: Array, queries: Array) -> tuple[EpisodicState, Array]:
            time = jnp.arange(len(first), dtype=jnp.int32)
            started = jax.lax.cummax(jnp.where(first, time, -1))  # -1: before this unroll
            is_old = started < 0
            same_episode = started[:, None] == started
            with_start = jax.vmap(compare)(queries[:, None], items[started, None])[:, 0]
            total = select(is_old, over_stored(state, queries), pool(with_start, axis=1))
            total = combine(total, pooled(queries, queries, same_episode & (time < time[:, None])))
            if is_mean:
                total /= jnp.where(is_old, jnp.minimum(state.length, slots) + time, time - started + 1)

            earlier = jnp.where(is_old, state.length + time, time - started + 1)
            is_kept = same_episode[-1] & (earlier > earlier[-1] - slots)
            kept = state.items.at[0].set(jnp.where(is_old[-1], state.items[0], items[started[-1]]))
            kept = kept.at[jnp.where(is_kept, earlier % slots, slots)].set(queries, mode="drop")
            return EpisodicState(kept, earlier[-1] + 1), total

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
    """Exact visit counts within an episode, or within its newest `capacity` steps. It keeps each step's key."""

    max_steps: int
    capacity: int = 2**17

    @property
    def _memory(self) -> EpisodicMemory:
        return EpisodicMemory(self.max_steps, 2, "uint32", self.capacity, slices=16)

    def init(self, num_envs: int) -> EpisodicState:
        return self._memory.init(num_envs)

    def update(self, state: EpisodicState, first: Array, keys: Array, next_keys: Array) -> tuple[EpisodicState, Array]:
        """The visits [T, B] to `next_keys` [T, B, 2], this one and the episode's start included."""
        state, earlier = self._memory.update(state, first, keys, next_keys, same_key, "sum")
        return state, earlier + 1
