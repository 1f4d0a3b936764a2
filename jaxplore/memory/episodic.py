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
    """Stores a vector for each observation of the current episode, separately for each environment."""

    max_steps: int
    """The length of the longest episode, usually `spec.max_steps`."""
    size: int
    """The length of each stored vector."""
    dtype: str = "float32"
    """The dtype of the stored vectors."""
    capacity: int = 2**14
    """The most vectors to store per environment. A longer episode keeps only its newest ones."""
    slices: int = 1
    """Scores are combined across this many slices of the memory before they are pooled. If comparisons are cheap, this
    is faster than pooling every score."""

    @property
    def _slots(self) -> int:
        return min(self.max_steps + 1, self.capacity)

    def init(self, num_envs: int) -> EpisodicState:
        """Create an empty memory.

        Args:
            num_envs: The number of parallel environments, B.

        Returns:
            The state to pass to `update` or `nearest`.
        """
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
        """Compare each of `next_items` with every earlier vector of its episode, and then store it.

        Args:
            state: The state from `init`, or from the previous call.
            first: Whether each step is the first of its episode, bool `[T, B]`.
            items: The vectors before each step, `[T, B, size]`. Only those that start an episode are read.
            next_items: The vectors after each step, `[T, B, size]`.
            compare: A function from queries `[T, size]` and stored vectors `[N, size]` to scores `[T, N]`.
            reduce: How to pool a query's scores, which is `min`, `max`, `sum` or `mean`.

        Returns:
            The next state.
            The pooled score of each step, `[T, B]`.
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
        """Compare and store vectors as `update` does, but return the smallest scores instead of pooling them.

        Args:
            state: The state from `init`, or from the previous call.
            first: Whether each step is the first of its episode, bool `[T, B]`.
            items: The vectors before each step, `[T, B, size]`. Only those that start an episode are read.
            next_items: The vectors after each step, `[T, B, size]`.
            compare: A function from queries `[T, size]` and stored vectors `[N, size]` to scores `[T, N]`.
            count: How many scores to return for each step.

        Returns:
            The next state.
            The smallest scores in ascending order, `[T, B, count]`, padded with infinity if too few vectors are stored.
        """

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
            return (pooled if self.slices == 1 else in_slices)(queries, stored, is_filled)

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
    """Exact visit counts within the current episode, separately for each environment."""

    max_steps: int
    """The length of the longest episode, usually `spec.max_steps`."""
    capacity: int = 2**17
    """The most keys to store per environment, at one per step. A longer episode counts only its newest steps."""

    @property
    def _memory(self) -> EpisodicMemory:
        return EpisodicMemory(self.max_steps, 2, "uint32", self.capacity, slices=16)

    def init(self, num_envs: int) -> EpisodicState:
        """Create empty counts.

        Args:
            num_envs: The number of parallel environments, B.

        Returns:
            The state to pass to `update`.
        """
        return self._memory.init(num_envs)

    def update(self, state: EpisodicState, first: Array, keys: Array, next_keys: Array) -> tuple[EpisodicState, Array]:
        """Count the visits to each of `next_keys` in its episode.

        Args:
            state: The state from `init`, or from the previous call.
            first: Whether each step is the first of its episode, bool `[T, B]`.
            keys: The count keys before each step, uint32 `[T, B, 2]`. Only those that start an episode are read.
            next_keys: The count keys after each step, uint32 `[T, B, 2]`, as `fingerprint` makes them.

        Returns:
            The next state.
            The visit counts, `[T, B]`. They include the current visit and the episode's first observation.
        """
        state, earlier = self._memory.update(state, first, keys, next_keys, same_key, "sum")
        return state, earlier + 1
