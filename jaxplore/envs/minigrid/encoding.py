"""How networks read a MiniGrid view."""

from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from jaxplore.envs.encoding import Encoding
from jaxplore.envs.minigrid import cells
from jaxplore.types import Array

_KINDS = np.arange(cells.EMPTY, cells.LOCKED_DOOR + 1, dtype=np.uint8)
_COLOURS = np.arange(cells.NUM_COLOURS, dtype=np.uint8)


class Planes(Encoding):
    is_symbolic: ClassVar[bool] = True

    def encode(self, obs: Array, options: Any) -> Array | tuple[Array, Array]:
        """A boolean plane for each kind of cell, and the colours that `network.colours` asks for."""
        colours = getattr(options, "colours", "all")  # The networks of a bonus see every colour.
        kind, colour, door_state = obs[..., 0], obs[..., 1], obs[..., 2]
        kind = jnp.where(door_state > 0, cells.LAVA + door_state, kind)
        is_object = (kind >= cells.OPEN_DOOR) & (kind != cells.GOAL) & (kind != cells.LAVA)
        colour = jnp.where(is_object, colour, cells.NUM_COLOURS)
        planes = kind[..., None] == _KINDS
        if colours == "all":
            return jnp.concatenate([planes, colour[..., None] == _COLOURS], -1)
        near = colour[len(obs) // 2, -2:]  # The cell ahead, and the carried object.
        if colours == "match":
            planes = jnp.concatenate([planes, (is_object & (colour == near[1]))[..., None]], -1)
        return planes, (near[:, None] == _COLOURS).ravel()
