"""Drawing a house. The camera is level, so all pixels of a column look along one line over the floor.

Each column finds the first wall on its line, and the few nearest boxes before it. Only those are tested for each pixel.
"""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.house.scene import Scene, ray_spans
from jaxplore.maths.fusion import stored_on_cpu
from jaxplore.maths.lookup import lookup
from jaxplore.simulators.first_person import CAMERA_METRES, FIELD_OF_VIEW_DEGREES
from jaxplore.simulators.habitat.houses import CEILING_METRES, TILE_METRES
from jaxplore.types import Array

EYE_METRES = CAMERA_METRES + 0.2
"""Habitat's agent stands on a navigation mesh that lies 0.2 m above the floor."""
_NEAREST_BOXES, _SLICES = 5, 8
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


def _key(depth: Array, label: Array, labels: int) -> Array:
    """Positive floats sort as their bits do. With a label in the lowest bits, one `min` finds both."""
    return jax.lax.bitcast_convert_type(depth, jnp.int32) & -_span(labels) | label


def _depth_and_label(key: Array, labels: int) -> tuple[Array, Array]:
    middle = key & -_span(labels) | _span(labels) // 2
    return jax.lax.bitcast_convert_type(middle, jnp.float32), key & _span(labels) - 1


def _span(labels: int) -> int:
    """The least power of 2 that has room for this many labels."""
    return 1 << (labels - 1).bit_length()


def _least_above(keys: Array, bound: Array) -> Array:
    """The least of `keys` [N, columns] that is above each column's `bound`."""

    def whole(keys: Array, bound: Array) -> Array:
        return jnp.where(keys > bound, keys, _NOTHING).min(0)

    def in_slices(keys: Array, bound: Array) -> Array:
        """This spares a CPU from writing out every masked key. The last slice may overlap the one before it."""
        size = -(-len(keys) // _SLICES)
        slices = [keys[min(first, len(keys) - size) :][:size] for first in range(0, len(keys), size)]
        least = functools.reduce(jnp.minimum, [jnp.where(each > bound, each, _NOTHING) for each in slices])
        return jax.lax.optimization_barrier(least).min(0)

    return jax.lax.platform_dependent(keys, bound, cpu=in_slices, default=whole)


def _boxes_in_view(scene: Scene, position: Array, rays: Array) -> Array:
    """[boxes, columns]. A column with too few repeats its wall."""
    count = scene.low.shape[1]
    keys = stored_on_cpu(_key(_distances(scene, position, rays), jnp.arange(count, dtype=jnp.int32)[:, None], count))
    is_wall = (scene.low[2] == 0) & (scene.high[2] == CEILING_METRES)
    wall = jnp.where(is_wall[:, None], keys, _NOTHING).min(0)
    found = [keys.min(0)]
    for _ in range(_NEAREST_BOXES - 1):
        found.append(jnp.minimum(_least_above(keys, found[-1]), wall))
    return _depth_and_label(jnp.stack([*found, wall]), count)[1]


def _first_hits(scene: Scene, position: Array, rays: Array) -> tuple[Array, Array, Array]:
    """For each pixel [rows, columns]: the depth, the box, and the axis of the face."""
    faces = 4 * scene.low.shape[1]  # A face's label is 4 * its box + its axis.
    slopes = -_offsets(rays.shape[1])[:, None]
    slopes = np.where(slopes == 0, np.float32(1e-9), slopes)
    depth = np.where(slopes > 0, CEILING_METRES - EYE_METRES, -EYE_METRES).astype(np.float32) / slopes
    tiles = scene.slabs.shape[1:]
    x, y = (
        jnp.clip((position[axis] + depth * rays[axis]) / TILE_METRES, 0, tiles[axis] - 1).astype(jnp.int32)
        for axis in (0, 1)
    )
    nearest = _key(depth, 4 * _at(scene.slabs, ((slopes > 0) * tiles[0] + x) * tiles[1] + y) + 2, faces)

    boxes = _boxes_in_view(scene, position, rays)
    low, high = scene.low[:, boxes], scene.high[:, boxes]
    enters, leaves, is_across_y = ray_spans(low, high, position, rays)
    # A pixel meets a box if its slope lies between those of the corners where its line enters and leaves.
    bottom, top = low[2] - EYE_METRES, high[2] - EYE_METRES
    least, most = jnp.minimum(bottom / enters, bottom / leaves), jnp.maximum(top / enters, top / leaves)
    # The eye sees the underside of a box above it, and the top of one below it. This is that face's height, or 0.
    level_face = jnp.where(bottom > 0, bottom, jnp.minimum(top, 0))
    of_columns = least, most, level_face, _key(enters, 4 * boxes + is_across_y, faces), 4 * boxes + 2
    for least, most, height, side, level_label in zip(*stored_on_cpu(of_columns), strict=True):
        hit = jnp.maximum(side, _key(height * (1 / slopes), level_label, faces))
        nearest = jnp.where((least <= slopes) & (slopes <= most), jnp.minimum(nearest, hit), nearest)
    depth, face = _depth_and_label(stored_on_cpu(nearest), faces)
    return depth, face >> 2, face & 3


def _at(table: Array, index: Array) -> Array:
    # Fused, a CPU would work out each index inside the lookup, one pixel at a time.
    return lookup(table.ravel(), stored_on_cpu(index))


def _packed(scene: Scene) -> tuple[Array, Array]:
    """Several numbers to a word, because each table that a pixel reads costs as much as finding its box.

    The first [3, N] holds each box's low end and its side in millimetres. The second [N, 3, 2] holds each face's first
    panel, and its rows and columns of panels.
    """
    sides = scene.high - scene.low
    low, side, panels = (
        jnp.round(each).astype(jnp.int32) for each in (1000 * scene.low, 1000 * sides, sides * scene.panels_per_metre)
    )
    shape = jnp.roll(panels, -1, 0) << 8 | jnp.roll(panels, -2, 0)
    return low << 16 | side, scene.first_panel << 16 | shape.T[..., None]


def look(scene: Scene, position: Array, heading: Array, size: int) -> tuple[Array, Array]:
    """The picture, uint8 [size, size, 3], and the depth along the camera's axis in metres, [size, size]."""
    rays, slopes, count = stored_on_cpu(_rays(heading, size)), -_offsets(size)[:, None], scene.low.shape[1]
    depth, box, axis = _first_hits(scene, position, rays)
    directions = rays[0], rays[1], slopes
    point = [start + depth * direction for start, direction in zip((*position, EYE_METRES), directions, strict=True)]

    def on_axis(values: tuple | list, shift: int) -> Array:
        return jnp.where(axis == 0, values[shift], jnp.where(axis == 1, values[(shift + 1) % 3], values[shift - 1]))

    spans, faces = stored_on_cpu(_packed(scene))
    face = _at(faces, 6 * box + 2 * axis + (on_axis(directions, 0) < 0))
    first, rows, columns = face >> 16, face >> 8 & 255, face & 255

    def panel_along(shift: int, panels: Array) -> Array:
        """The index of the panel along the axis that comes `shift` after the face's own."""
        span = _at(spans, jnp.where(axis + shift > 2, axis + shift - 3, axis + shift) * count + box)
        share = (1000 * on_axis(point, shift) - (span >> 16)) / (span & 0xFFFF)
        return jnp.clip((share * panels).astype(jnp.int32), 0, panels - 1)

    panel = first + panel_along(1, rows) * columns + panel_along(2, columns)
    word = _at(scene.palette, jnp.clip(panel, 0, len(scene.palette) - 1))
    word = jax.lax.optimization_barrier(word)  # Or a GPU would find it again for each of red, green and blue.
    return jax.lax.bitcast_convert_type(word, jnp.uint8)[..., :3], depth
