"""Drawing a house. The camera is level, so all pixels of a column look along one line over the floor.

Each column finds the first wall on its line, and the few nearest boxes before it. Only those are tested for each pixel.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.house.scene import Scene, ray_spans
from jaxplore.maths.fusion import unfused_on_cpu
from jaxplore.maths.lookup import lookup
from jaxplore.simulators.first_person import CAMERA_METRES, FIELD_OF_VIEW_DEGREES
from jaxplore.simulators.habitat.houses import CEILING_METRES, TILE_METRES
from jaxplore.types import Array

EYE_METRES = CAMERA_METRES + 0.2
"""Habitat's agent stands on a navigation mesh that lies 0.2 m above the floor."""
_NEAREST_BOXES = 5
_NOTHING = np.int32(2**31 - 1)


def _offsets(size: int) -> np.ndarray:
    """Of each pixel's middle from the middle of the picture, at a depth of 1."""
    return ((np.arange(size) + 0.5) / size * 2 - 1).astype(np.float32) * math.tan(
        math.radians(FIELD_OF_VIEW_DEGREES / 2)
    )


def _rays(heading: Array, size: int) -> Array:
    """[2, columns], each as long as a depth of 1. `heading` is in radians clockwise from east."""
    cos, sin, across = jnp.cos(heading), jnp.sin(heading), _offsets(size)
    return jnp.stack([cos - across * sin, -sin - across * cos])


def _distances(scene: Scene, position: Array, rays: Array) -> Array:
    """[N, columns]: the depth at which each column's line meets each box, or infinity."""
    enters, leaves, _ = ray_spans(scene.low[..., None], scene.high[..., None], position, rays)
    return jnp.where((enters > 0) & (enters <= leaves) & scene.is_solid[:, None], enters, jnp.inf)


def level_depth(scene: Scene, position: Array, heading: Array, size: int) -> Array:
    """[columns]: the depth at the camera's own height."""
    is_in_the_way = (scene.low[2] < EYE_METRES) & (scene.high[2] > EYE_METRES)
    return _distances(scene, position, _rays(heading, size)).min(0, where=is_in_the_way[:, None], initial=jnp.inf)


def _boxes_in_view(scene: Scene, position: Array, rays: Array) -> Array:
    """[boxes, columns]. A column with too few repeats its wall."""
    # Positive floats sort as their bits do. With the box's index in the lowest bits, one `min` finds both.
    bits = jax.lax.bitcast_convert_type(_distances(scene, position, rays), jnp.int32)
    index_bits = len(bits).bit_length()
    keys = bits >> index_bits << index_bits | jnp.arange(len(bits), dtype=jnp.int32)[:, None]
    is_wall = (scene.low[2] == 0) & (scene.high[2] == CEILING_METRES)
    wall = jnp.where(is_wall[:, None], keys, _NOTHING).min(0)
    found = [keys.min(0)]
    for _ in range(_NEAREST_BOXES - 1):
        found.append(jnp.minimum(jnp.where(keys > found[-1], keys, _NOTHING).min(0), wall))
    return jnp.stack([*found, wall]) & 2**index_bits - 1


def _first_hits(scene: Scene, position: Array, rays: Array) -> tuple[Array, Array, Array]:
    """For each pixel [rows, columns]: the depth, the box, and the axis of the face."""
    slopes = -_offsets(rays.shape[1])[:, None]
    slopes = np.where(slopes == 0, np.float32(1e-9), slopes)
    depth = np.where(slopes > 0, CEILING_METRES - EYE_METRES, -EYE_METRES).astype(np.float32) / slopes
    tiles = scene.slabs.shape[1:]
    x, y = (
        jnp.clip((position[axis] + depth * rays[axis]) / TILE_METRES, 0, tiles[axis] - 1).astype(jnp.int32)
        for axis in (0, 1)
    )
    box = _at(scene.slabs, ((slopes > 0) * tiles[0] + x) * tiles[1] + y)
    axis = jnp.full_like(box, 2)

    boxes = _boxes_in_view(scene, position, rays)
    low, high = scene.low[:, boxes], scene.high[:, boxes]
    of_columns = boxes, low[2] - EYE_METRES, high[2] - EYE_METRES, *ray_spans(low, high, position, rays)
    for own, bottom, top, enters, leaves, is_across_y in zip(*unfused_on_cpu(of_columns), strict=True):
        near, far = jnp.where(slopes > 0, bottom, top) * (1 / slopes), jnp.where(slopes > 0, top, bottom) * (1 / slopes)
        meets = jnp.maximum(enters, near)
        is_hit = (meets <= jnp.minimum(leaves, far)) & (meets < depth)
        depth, box = jnp.where(is_hit, meets, depth), jnp.where(is_hit, own, box)
        axis = jnp.where(is_hit, jnp.where(near > enters, 2, is_across_y), axis)
    return depth, box, axis


def _at(table: Array, index: Array) -> Array:
    # Fused, a CPU would work out each index inside the lookup, one pixel at a time.
    return lookup(table.ravel(), unfused_on_cpu(index))


def look(scene: Scene, position: Array, heading: Array, size: int) -> tuple[Array, Array]:
    """The picture, uint8 [size, size, 3], and the depth along the camera's axis in metres, [size, size]."""
    rays, slopes, count = _rays(heading, size), -_offsets(size)[:, None], scene.low.shape[1]
    depth, box, axis = unfused_on_cpu(_first_hits(scene, position, rays))
    directions = rays[0], rays[1], slopes
    point = [start + depth * direction for start, direction in zip((*position, EYE_METRES), directions, strict=True)]

    def on_axis(values: tuple | list, shift: int) -> Array:
        return jnp.where(axis == 0, values[shift], jnp.where(axis == 1, values[(shift + 1) % 3], values[shift - 1]))

    def panel_along(shift: int) -> tuple[Array, Array]:
        """The index and the number of the panels along the axis that comes `shift` after the face's own."""
        own = (axis + shift) % 3 * count + box
        low, per_metre = _at(scene.low, own), _at(scene.panels_per_metre, own)
        panels = jnp.round((_at(scene.high, own) - low) * per_metre)
        return jnp.clip(jnp.floor((on_axis(point, shift) - low) * per_metre), 0, panels - 1), panels

    (row, _), (column, columns) = panel_along(1), panel_along(2)
    first = _at(scene.first_panel, 6 * box + 2 * axis + (on_axis(directions, 0) < 0))
    word = _at(scene.palette, jnp.clip(first + (row * columns + column).astype(jnp.int32), 0, len(scene.palette) - 1))
    word = jax.lax.optimization_barrier(word)  # Or a GPU would find it again for each of red, green and blue.
    return jax.lax.bitcast_convert_type(word, jnp.uint8)[..., :3], depth
