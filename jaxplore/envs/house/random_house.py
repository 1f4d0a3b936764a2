"""A new house of one storey from a random key, by the rules of the numbered ones in `simulators/habitat/houses.py`.

Arrays have fixed sizes under `jit`, so the rooms, the doors and the boxes lie in slots, of which some stay empty.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.house.scene import Boxes
from jaxplore.simulators.habitat.houses import (
    CEILING_METRES,
    DOOR_METRES,
    FEWEST_TILES,
    FURNITURE,
    HALF_DOOR,
    HALF_WALL,
    LEAST_SIDE,
    MOST_AREA,
    MOST_TILES,
    TILE_METRES,
)
from jaxplore.types import Array, Key

_ROOMS, _BOXES, _TRIES_AT_FURNITURE = 18, 192, 8
_SHARED_WALLS = 3 * _ROOMS - 6
"""The most edges of a planar graph."""


class _Doors(NamedTuple):
    rooms: Array
    """[doors, 2]: the room on the lower side, and the one on the higher."""
    axis: Array
    """The axis along which one walks through it."""
    centre: Array
    exists: Array


def _on(axis: Array, across: Array, along: Array) -> Array:
    """Points [..., 2] that lie at `across` on `axis`, and at `along` on the other."""
    return jnp.stack([jnp.where(axis == 0, across, along), jnp.where(axis == 0, along, across)], -1)


def _one_of(draw: Array, first: Array, last: Array, spacing: float) -> Array:
    """One of the evenly spaced numbers from `first` to `last`, by a `draw` from 0 to 1."""
    return first + spacing * jnp.floor(draw * ((last - first) / spacing + 1))


def _colours(key: Key, count: int, value: float) -> Array:
    """[count, 3], from a random hue, saturation and value."""
    hue, saturation, share = jax.random.uniform(key, (3, count, 1), jnp.float32)
    purity = jnp.clip(abs((6 * hue + jnp.array([0, 4, 2])) % 6 - 3) - 1, 0, 1)
    return value * (0.8 + 0.2 * share) * (1 - (0.15 + 0.45 * saturation) * (1 - purity))


def _rooms(key: Key) -> tuple[Array, Array]:
    """The low and the high corners [rooms, 2]. The longer side of a large room is cut, until none is left."""
    size_key, cut_key = jax.random.split(key)
    size = jax.random.randint(size_key, (2,), np.array(FEWEST_TILES), np.array(MOST_TILES) + 1) * TILE_METRES

    def split(corners: tuple[Array, Array], now: tuple[Array, Array]) -> tuple[tuple[Array, Array], None]:
        (low, high), (slot, draw) = corners, now
        sides = high - low
        is_large = (sides.prod(1) > MOST_AREA) & (sides.max(1) >= 2 * LEAST_SIDE)
        room = is_large.argmax()
        axis = sides[room].argmax()
        cut = _one_of(draw, low[room, axis] + LEAST_SIDE, high[room, axis] - LEAST_SIDE, 0.5)
        after = low.at[slot].set(low[room].at[axis].set(cut)), high.at[slot].set(high[room]).at[room, axis].set(cut)
        return (jnp.where(is_large.any(), after[0], low), jnp.where(is_large.any(), after[1], high)), None

    empty, draws = jnp.zeros((_ROOMS, 2), jnp.float32), jax.random.uniform(cut_key, (_ROOMS - 1,), jnp.float32)
    return jax.lax.scan(split, (empty, empty.at[0].set(size.astype(jnp.float32))), (jnp.arange(1, _ROOMS), draws))[0]


def _doors(key: Key, low: Array, high: Array) -> _Doors:
    """Enough to join all rooms, and a fifth of the other shared walls get one too."""
    order_key, key = jax.random.split(key)
    start, end = jnp.maximum(low[:, None], low)[..., ::-1], jnp.minimum(high[:, None], high)[..., ::-1]
    is_shared = (high[:, None] == low) & (end - start >= 1.5)  # [room, room, axis]
    order = jax.lax.top_k((is_shared + jax.random.uniform(order_key, is_shared.shape)).ravel(), _SHARED_WALLS)[1]
    walls = one, other, axis = jnp.unravel_index(order, is_shared.shape)
    place, luck = jax.random.uniform(key, (2, _SHARED_WALLS), jnp.float32)

    def join(groups: Array, wall: tuple[Array, ...]) -> tuple[Array, Array]:
        a, b, is_shared, is_extra = wall
        has_door = is_shared & ((groups[a] != groups[b]) | is_extra)
        return jnp.where(has_door & (groups == groups[b]), groups[a], groups), has_door

    _, exists = jax.lax.scan(join, jnp.arange(_ROOMS), (one, other, is_shared[walls], luck < 0.2))
    along = _one_of(place, start[walls] + 0.75, end[walls] - 0.75, 0.25)
    return _Doors(jnp.stack([one, other], 1), axis, _on(axis, high[one, axis], along), exists)


def _boxes(low: Array, high: Array, bottom: Array | float, top: Array | float, colour: Array, exists: Array) -> Boxes:
    """Between corners [N, 2] on the floor plan. Those that do not exist become padding."""
    low, high = (
        jnp.where(exists[:, None], jnp.column_stack([corner, jnp.broadcast_to(height, len(corner))]), 0)
        for corner, height in ((low, bottom), (high, top))
    )
    low, high, colour = (each.astype(jnp.float32) for each in (low, high, jnp.broadcast_to(colour, low.shape)))
    return Boxes(low, high, colour, jnp.ones((len(low), 3, 2), bool))


def _walls(key: Key, low: Array, high: Array, doors: _Doors) -> list[Boxes]:
    """Each room has its own half of each wall. A stretch of it begins at a corner or a door, and ends at the next."""
    paint, exists = _colours(key, _ROOMS, 0.95), (high > low).all(1)

    def pieces(
        room: Array, axis: Array, is_high: Array, start: Array, end: Array, bottom: float, exists: Array
    ) -> Boxes:
        near = jnp.where(is_high, high[room, axis] - HALF_WALL, low[room, axis])
        corners = _on(axis, near, start), _on(axis, near + HALF_WALL, end)
        return _boxes(*corners, bottom, CEILING_METRES, paint[room], exists)

    # Each door comes twice, once for the room on either side.
    door_axis, has_door = jnp.repeat(doors.axis, 2), jnp.repeat(doors.exists, 2)
    of_doors = doors.rooms.ravel(), door_axis, jnp.arange(len(door_axis)) % 2 == 0
    middle = jnp.repeat(jnp.where(doors.axis == 0, doors.centre[:, 1], doors.centre[:, 0]), 2)
    lintels = pieces(*of_doors, middle - HALF_DOOR, middle + HALF_DOOR, DOOR_METRES, has_door)

    room, axis, is_high = of_corners = jnp.indices((_ROOMS, 2, 2)).reshape(3, -1)
    start = jnp.concatenate([low[room, 1 - axis], middle + HALF_DOOR])
    exists = jnp.concatenate([exists[room], has_door])
    room, axis, is_high = (jnp.concatenate(both) for both in zip(of_corners, of_doors, strict=True))
    is_on_it = (room[:, None] == of_doors[0]) & (axis[:, None] == of_doors[1]) & (is_high[:, None] == of_doors[2])
    next_door = jnp.where(is_on_it & has_door & (middle > start[:, None]), middle - HALF_DOOR, jnp.inf).min(1)
    return [pieces(room, axis, is_high, start, jnp.minimum(next_door, high[room, 1 - axis]), 0, exists), lintels]


def _furniture(key: Key, low: Array, high: Array, doors: _Doors) -> Boxes:
    """Of one room: against its walls, and clear of the doors and of each other, so that no way is blocked."""
    colour_key, key = jax.random.split(key)
    kind, axis, side, place = jax.random.uniform(key, (4, _TRIES_AT_FURNITURE), jnp.float32)
    length, depth, height = jnp.array(FURNITURE, jnp.float32)[(kind * len(FURNITURE)).astype(int)].T
    axis = (axis < 0.5).astype(int)
    across = jnp.where(side < 0.5, low[axis] + HALF_WALL, high[axis] - HALF_WALL - depth)
    along = low[1 - axis] + HALF_WALL + place * (high[1 - axis] - low[1 - axis] - 2 * HALF_WALL - length)
    near, far = _on(axis, across, along), _on(axis, across + depth, along + length)

    def crowds(other_near: Array, other_far: Array) -> Array:
        return ((near[:, None] <= other_far + 0.7) & (far[:, None] >= other_near - 0.7)).all(-1)

    fits = (high > low).all() & ~(crowds(doors.centre - 0.2, doors.centre + 0.2) & doors.exists).any(1)
    clashes = crowds(near, far)
    for index in range(1, _TRIES_AT_FURNITURE):
        fits = fits.at[index].min(~(clashes[index] & fits)[:index].any())
    return _boxes(near, far, 0, height, _colours(colour_key, _TRIES_AT_FURNITURE, 0.7), fits)


def random_boxes(key: Key) -> Boxes:
    rooms_key, doors_key, floors_key, walls_key, furniture_key = jax.random.split(key, 5)
    low, high = _rooms(rooms_key)
    doors, exists = _doors(doors_key, low, high), (high > low).all(1)
    floors = _boxes(low, high, 0, 0, _colours(floors_key, _ROOMS, 0.5), exists)
    ceilings = _boxes(low, high, CEILING_METRES, CEILING_METRES, jnp.array([0.95, 0.95, 0.92]), exists)
    furniture = jax.vmap(_furniture, (0, 0, 0, None))(jax.random.split(furniture_key, _ROOMS), low, high, doors)
    furniture = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:]), furniture)
    parts = floors, ceilings, *_walls(walls_key, low, high, doors), furniture
    boxes = jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *parts)
    # The padding goes last. If the slots run out, only some furniture is lost.
    kept = jnp.argsort(boxes.high[:, 0] == 0)[:_BOXES]
    return jax.tree.map(lambda leaf: leaf[kept], boxes)
