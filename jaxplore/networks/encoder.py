"""From observations to feature vectors."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.config.networks import EncoderOptions
from jaxplore.envs.minigrid import cells
from jaxplore.errors import UsageError
from jaxplore.networks.layers import Convolution, dense
from jaxplore.types import Array, Spec

_KINDS = np.arange(cells.EMPTY, cells.LOCKED_DOOR + 1, dtype=np.uint8)
_COLOURS = np.arange(cells.NUM_COLOURS, dtype=np.uint8)


def grid_planes(obs: Array, colours: str) -> tuple[Array, Array]:
    """Boolean planes [N, V, V, planes] of a MiniGrid view, and features [N, features] that belong to no cell."""
    kind, colour, door_state = obs[..., 0], obs[..., 1], obs[..., 2]
    kind = jnp.where(door_state > 0, cells.LAVA + door_state, kind)
    is_object = (kind >= cells.OPEN_DOOR) & (kind != cells.GOAL) & (kind != cells.LAVA)
    colour = jnp.where(is_object, colour, cells.NUM_COLOURS)
    planes = kind[..., None] == _KINDS
    near = colour[:, obs.shape[1] // 2, -2:]  # The cell ahead, and the carried object.
    if colours == "all":
        planes = jnp.concatenate([planes, colour[..., None] == _COLOURS], -1)
    elif colours == "match":
        planes = jnp.concatenate([planes, (is_object & (colour == near[:, 1, None, None]))[..., None]], -1)
    return planes, (near[..., None] == _COLOURS).reshape(len(obs), -1)[:, : 0 if colours == "all" else None]


class Encoder(nn.Module):
    """Observations [..., *obs_shape] to features [..., width]: optional convolutions, then dense layers."""

    options: EncoderOptions
    spec: Spec
    colours: str = "all"

    @nn.compact
    def __call__(self, obs: Array) -> Array:
        options, kind, dtype = self.options, self.spec.obs_kind, jnp.dtype(self.options.dtype)
        batch_shape = obs.shape[: obs.ndim - len(self.spec.obs_shape)]
        x = obs.reshape(-1, *self.spec.obs_shape)
        extras = jnp.zeros((len(x), 0))
        if options.input == "auto" and kind == "grid":
            x, extras = jax.lax.optimization_barrier(grid_planes(x, self.colours))
        if options.input == "scaled" or (options.input == "auto" and kind == "image"):
            x = x.astype(dtype) / 255

        channels = (32,) * 5 if options.channels is None and kind == "image" else options.channels or ()
        if channels and kind == "vector":
            raise UsageError("Convolutions need a grid or an image, and this observation is a vector.")
        for layer, depth in enumerate(channels):
            stride = options.strides[min(layer, len(options.strides) - 1)]
            x = nn.elu(Convolution(depth, stride, options.convolution)(x.astype(dtype)))

        x = jnp.concatenate([x.reshape(len(x), -1), extras.astype(x.dtype)], -1)
        # The barriers keep planes as bits until they are laid out, which halves their cost on a CPU.
        x = (jax.lax.optimization_barrier(x) if x.dtype == bool else x).astype(dtype)
        for layer, width in enumerate(options.widths):
            x = dense(width, dtype=dtype)(x)
            x = nn.relu(nn.LayerNorm(dtype=dtype)(x) if options.layer_norm and layer == 0 else x)
        return x.reshape(*batch_shape, -1).astype(jnp.float32)
