"""A state as a flat dict of plain arrays, which is how it crosses between chunks and lies in a checkpoint."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp

from jaxplore.types import PyTree

Flat = dict[str, Any]


def _name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def _is_key(leaf: Any) -> bool:
    return jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def flatten(tree: PyTree) -> Flat:
    """Arrays by dotted path. Random keys become their data, and empty arrays are left out."""
    flat = {}
    for path, leaf in jax.tree.leaves_with_path(jax.tree.map(jnp.asarray, tree)):
        if leaf.size:
            flat[_name(path)] = jax.random.key_data(leaf) if _is_key(leaf) else leaf.astype(leaf.dtype)
    return flat


def unflatten(flat: Mapping[str, Any], like: PyTree, prefix: str = "") -> PyTree:
    """The tree of the structure of `like` whose paths, after `prefix`, are in `flat`."""

    def leaf(path: tuple, shape: Any) -> Any:
        if not shape.size:
            return jnp.zeros(shape.shape, shape.dtype)
        array = flat[(prefix + _name(path)).rstrip(".")]
        return jax.random.wrap_key_data(array) if _is_key(shape) else array

    return jax.tree.map_with_path(leaf, like)
