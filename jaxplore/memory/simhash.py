"""SimHash: a key that similar images tend to share."""

import jax

from jaxplore.hashing import fingerprint
from jaxplore.types import Array, Key


def simhash(values: Array, key: Key, bits: int = 128, batch_dims: int = 0) -> Array:
    """The signs of `bits` Gaussian projections, which `key` fixes, folded into a count key [*batch, 2]."""
    flat = values.reshape(*values.shape[:batch_dims], -1).astype("float32")
    return fingerprint(flat @ jax.random.normal(key, (flat.shape[-1], bits)) > 0, batch_dims)
