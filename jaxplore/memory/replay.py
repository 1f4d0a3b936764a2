"""A buffer of past samples, for a loss that trains on more than the last unroll."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.types import Array, Key, PyTree


class ReplayState(NamedTuple):
    items: PyTree
    """Each leaf is [capacity, ...]."""
    cursor: Array
    size: Array


@dataclass(frozen=True)
class ReplayBuffer:
    """The newest `capacity` items of all of a seed's environments. Add in `reward`, and sample in `loss`."""

    capacity: int

    def init(self, example: PyTree) -> ReplayState:
        """Empty, for items of the shapes and types of `example`."""
        items = jax.tree.map(lambda leaf: jnp.zeros((self.capacity, *jnp.shape(leaf)), jnp.result_type(leaf)), example)
        return ReplayState(items, jnp.int32(0), jnp.int32(0))

    def add(self, state: ReplayState, items: PyTree) -> ReplayState:
        """Each leaf of `items` is [T, B, ...]."""
        items = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:])[-self.capacity :], items)
        count = len(jax.tree.leaves(items)[0])
        slots = (state.cursor + jnp.arange(count)) % self.capacity
        kept = jax.tree.map(lambda old, new: old.at[slots].set(new, unique_indices=True), state.items, items)
        return ReplayState(kept, (state.cursor + count) % self.capacity, jnp.minimum(state.size + count, self.capacity))

    def sample(self, state: ReplayState, key: Key, count: int) -> PyTree:
        """`count` items, drawn evenly and with replacement."""
        slots = jax.random.randint(key, (count,), 0, state.size)
        return jax.tree.map(lambda leaf: leaf[slots], state.items)
