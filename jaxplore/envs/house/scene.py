"""A house as arrays: its boxes, and the colour of each panel of their faces. X is east, Y north and Z up."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from jaxplore.simulators.habitat.houses import MOST_TILES, TILE_METRES, Box
from jaxplore.simulators.habitat.meshes import LIGHT, PANEL_METRES, shades
from jaxplore.types import Array

_PANELS_PER_BOX = 13
"""The size of the palette. Of 2,000 random houses, none has more than 10 panels for each of its slots for a box."""


class Boxes(NamedTuple):
    """A box that spans no floor area is only padding."""

    low: Array
    """[N, 3]."""
    high: Array
    colour: Array
    """[N, 3], from 0 to 1."""
    is_shown: Array
    """[N, 3, 2]: whether a camera can see the lower and the higher face on each axis."""

    @staticmethod
    def of(boxes: Sequence[Box]) -> "Boxes":
        is_shown = [[[(axis, sign) not in box.hidden for sign in (-1, 1)] for axis in range(3)] for box in boxes]
        low, high, colour = (jnp.array([box[field] for box in boxes], jnp.float32) for field in range(3))
        return Boxes(low, high, colour, jnp.array(is_shown))


class Scene(NamedTuple):
    low: Array
    """[3, N]."""
    high: Array
    panels_per_metre: Array
    """[3, N], along each axis of a box."""
    first_panel: Array
    """[N, 3, 2]: the number of each face's first panel."""
    palette: Array
    """[panels]: red, green and blue as the low bytes of a word."""
    slabs: Array
    """[2, *tiles]: the box that is the floor under each tile, and the one that is its ceiling."""

    @staticmethod
    def of(boxes: Boxes, tiles: tuple[int, int] = MOST_TILES) -> "Scene":
        """Panels are numbered as `write_scene` numbers them for Habitat, so they get the same shades."""
        sides = boxes.high - boxes.low
        counts = jnp.ceil(sides / PANEL_METRES - 1e-4).astype(jnp.int32)
        of_face = (jnp.roll(counts, -1, 1) * jnp.roll(counts, -2, 1))[..., None] * boxes.is_shown
        ends = jnp.cumsum(of_face.ravel())

        most = _PANELS_PER_BOX * len(sides)
        face = jnp.searchsorted(ends, jnp.arange(most), side="right")
        brightness = jnp.array(LIGHT, jnp.float32)[face // 2 % 3] * shades(most).astype(np.float32)
        red, green, blue = jnp.round(255 * boxes.colour[face // 6] * brightness[:, None]).astype(jnp.uint32).T

        middles = (np.moveaxis(np.indices(tiles), 0, -1)[..., None, :] + 0.5) * TILE_METRES
        is_slab = ((boxes.low[:, :2] < middles) & (middles < boxes.high[:, :2])).all(-1) & (sides[:, 2] == 0)
        slabs = jnp.stack([is_slab & (boxes.low[:, 2] == 0), is_slab & (boxes.low[:, 2] > 0)]).argmax(-1)
        return Scene(
            low=boxes.low.T,
            high=boxes.high.T,
            panels_per_metre=(counts / jnp.maximum(sides, 1e-3)).astype(jnp.float32).T,
            first_panel=ends.reshape(of_face.shape) - of_face,
            palette=red | green << 8 | blue << 16,
            slabs=slabs.astype(jnp.int32),
        )

    @property
    def is_solid(self) -> Array:
        """[N]: the walls, the lintels over the doors, and the furniture."""
        return (self.high > self.low).all(0)


def ray_spans(low: Array, high: Array, origin: Array, rays: Array) -> tuple[Array, Array, Array]:
    """Where level rays enter and leave rectangles, in lengths of the ray, and whether they enter across Y.

    The first axis of each argument is X and Y, and the others broadcast. A ray misses if it leaves before it enters.
    """
    inverse = 1 / jnp.where(abs(rays) < 1e-9, 1e-9, rays)
    ends = [
        ((low[axis] - origin[axis]) * inverse[axis], (high[axis] - origin[axis]) * inverse[axis]) for axis in (0, 1)
    ]
    (enters_x, enters_y), (leaves_x, leaves_y) = ([pick(*both) for both in ends] for pick in (jnp.minimum, jnp.maximum))
    return jnp.maximum(enters_x, enters_y), jnp.minimum(leaves_x, leaves_y), enters_y > enters_x
