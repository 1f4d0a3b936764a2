"""A state as a flat dict of plain arrays, which is how it crosses between chunks and lies in a checkpoint."""

import re
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp

from jaxplore.types import PyTree

Flat = dict[str, Any]


def _name(path: tuple) -> str:
    """Checkpoints have their own names for two fields, and do not say where in optax's chain a state lies."""
    name = jax.tree_util.keystr(path, simple=True, separator=".")
    name = re.sub(r"^actors\.levels\.", "actors.supply.", name)
    name = re.sub(r"^learner\.extra\b", "learner.replay", name)
    return re.sub(r"^(learner\.optimiser|bonus_optimiser)(\.\d+)+", r"\1", name)


def _is_key(leaf: Any) -> bool:
    return jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def names(tree: PyTree) -> dict[str, Any]:
    """Any leaves, by dotted path."""
    return {_name(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def flatten(tree: PyTree) -> Flat:
    """Arrays by dotted path. Random keys become their data, and empty arrays are left out."""
    arrays = names(jax.tree.map(jnp.asarray, tree))
    return {name: jax.random.key_data(x) if _is_key(x) else x.astype(x.dtype) for name, x in arrays.items() if x.size}


def unflatten(flat: Mapping[str, Any], like: PyTree, prefix: str = "") -> PyTree:
    """The tree of the structure of `like` whose paths, after `prefix`, are in `flat`."""

    def leaf(path: tuple, shape: Any) -> Any:
        if not shape.size:
            return jnp.zeros(shape.shape, shape.dtype)
        array = flat[(prefix + _name(path)).rstrip(".")]
        return jax.random.wrap_key_data(array) if _is_key(shape) else array

    return jax.tree.map_with_path(leaf, like)
