"""What an environment says about its observations: how networks read one, and what identifies it for counting."""

import pkgutil
from typing import Any, ClassVar

import jax.numpy as jnp

from jaxplore.config.options import Options
from jaxplore.types import Array, Spec


class Encoding(Options):
    """Subclass it, and hand it over as `Spec(encoding=...)`. Both methods take one observation."""

    usual_channels: ClassVar[tuple[int, ...]] = ()
    """The convolutions of an encoder whose `channels` are not set."""

    def encode(self, obs: Array, options: Any) -> Array | tuple[Array, Array]:
        """The input of an encoder with these `options`: a vector, planes [X, Y, channels], or planes and a vector."""
        return obs

    def identify(self, obs: Array) -> Array:
        """What counts go by. Whole numbers are told apart exactly, and floats go through SimHash."""
        return obs


class VectorEncoding(Encoding):
    def identify(self, obs: Array) -> Array:
        return obs.astype(jnp.float32)


class ImageEncoding(VectorEncoding):
    usual_channels: ClassVar[tuple[int, ...]] = (32,) * 5

    def encode(self, obs: Array, options: Any) -> Array:
        return obs.astype(options.dtype) / 255


_BY_KIND = {"vector": "encoding:VectorEncoding", "image": "encoding:ImageEncoding", "grid": "minigrid.encoding:Planes"}


def encoding_of(spec: Spec) -> Encoding:
    return spec.encoding or pkgutil.resolve_name(f"jaxplore.envs.{_BY_KIND[spec.obs_kind]}")()
