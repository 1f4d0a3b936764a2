"""Reading a table at many places, in a form that stays fast under `vmap`."""

import jax
import jax.numpy as jnp

from jaxplore.types import Array


@jax.custom_batching.custom_vmap
def lookup(table: Array, index: Array) -> Array:
    """`table[index]` for a flat table. Every index must be within it, and no gradient passes through."""
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


@lookup.def_vmap
def _in_one_table(count: int, is_batched: list[bool], tables: Array, index: Array) -> tuple[Array, bool]:
    """Lay the tables end to end. By its own rule, a GPU would first write out each index beside its table's number."""
    has_tables, has_indices = is_batched
    if has_tables:
        starts = jnp.arange(count, dtype=index.dtype) * tables.shape[1]
        index = index + starts.reshape(count, *[1] * (index.ndim - has_indices))
    return lookup(tables.ravel(), index), True
