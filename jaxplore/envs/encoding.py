"""What an environment says about its observations: how networks read one, and what identifies it for counting."""

import pkgutil
from typing import Any, ClassVar

from jaxplore.config.options import Options
from jaxplore.types import Array, Spec


class Encoding(Options):
    """Subclass it, and hand it over as `Spec(encoding=...)`. Both methods take one observation."""

    usual_channels: ClassVar[tuple[int, ...]] = ()
    """The convolutions of an encoder whose `channels` are not set."""
    is_standardised: ClassVar[bool] = False
    """Whether `network.standardise_input` applies. `encode` must then leave the observation as it is."""
    is_symbolic: ClassVar[bool] = False
    """Whether near numbers mean unrelated things, so that counts stay exact whatever `bonus.hash_bits` says."""

    def encode(self, obs: Array, options: Any) -> Array | tuple[Array, Array]:
        """The input of an encoder with these `options`: a vector, planes [X, Y, channels], or planes and a vector."""
        return obs

    def identify(self, obs: Array) -> Array:
        """What counts go by."""
        return obs


class VectorEncoding(Encoding):
    is_standardised: ClassVar[bool] = True


class ImageEncoding(Encoding):
    usual_channels: ClassVar[tuple[int, ...]] = (32,) * 5

    def encode(self, obs: Array, options: Any) -> Array:
        return obs.astype(options.dtype) / 255


_BY_KIND = {"vector": "encoding:VectorEncoding", "image": "encoding:ImageEncoding", "grid": "minigrid.encoding:Planes"}


def encoding_of(spec: Spec) -> Encoding:
    return spec.encoding or pkgutil.resolve_name(f"jaxplore.envs.{_BY_KIND[spec.obs_kind]}")()
