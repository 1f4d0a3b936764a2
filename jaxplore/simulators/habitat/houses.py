"""Houses made from a number: rooms, doorways and furniture, all of them boxes. X is east, Y north and Z up."""

from __future__ import annotations

import colorsys
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_STOREY_METRES, CEILING_METRES, DOOR_METRES = 2.7, 2.5, 2.1
HALF_WALL, HALF_DOOR, LEAST_SIDE, MOST_AREA = 0.05, 0.5, 2.5, 20
TILE_METRES = 0.5
"""Rooms are made of whole tiles."""
FEWEST_TILES, MOST_TILES = (20, 16), (28, 22)
"""The tiles along a house's width and along its depth."""
_FEWEST_TILES_IF_LARGE, MOST_TILES_IF_LARGE = (48, 44), (56, 50)
_STAIR_WIDTH, _STEPS, _TREAD = 1.5, 18, 0.25
# Along the wall, out from it, and up: a bed, a table, a sofa, a wardrobe and a bookcase.
FURNITURE = (1.4, 1.2, 0.5), (1.2, 0.8, 0.7), (1.6, 0.7, 0.6), (1.0, 0.6, 2.0), (0.8, 0.35, 1.8)


class Box(NamedTuple):
    low: tuple[float, ...]
    high: tuple[float, ...]
    colour: tuple[float, ...]
    hidden: tuple[tuple[int, int], ...] = ()
    """The faces that no camera can see, each as an axis and a sign."""


class _Room(NamedTuple):
    low: tuple[float, float]
    high: tuple[float, float]


class _Door(NamedTuple):
    axis: int
    """The axis along which one walks through it."""
    centre: tuple[float, float]
    floor: float


def _on(axis: int, across: float, along: float) -> tuple[float, float]:
    return (across, along) if axis == 0 else (along, across)


def _colour(random: np.random.Generator, value: float) -> tuple[float, ...]:
    return colorsys.hsv_to_rgb(random.random(), random.uniform(0.15, 0.6), value * random.uniform(0.8, 1))


def _split(room: _Room, random: np.random.Generator) -> list[_Room]:
    sides = np.subtract(room.high, room.low)
    axis = int(sides.argmax())
    if sides.prod() <= MOST_AREA or sides[axis] < 2 * LEAST_SIDE:
        return [room]
    cut = room.low[axis] + random.choice(np.arange(LEAST_SIDE, sides[axis] - LEAST_SIDE + 0.1, 0.5))
    first = _Room(room.low, _on(axis, cut, room.high[1 - axis]))
    second = _Room(_on(axis, cut, room.low[1 - axis]), room.high)
    return _split(first, random) + _split(second, random)


def _doors(rooms: list[_Room], floor: float, random: np.random.Generator) -> list[_Door]:
    """Enough to join all rooms, and a few more."""
    walls = []
    for (a, one), (b, other), axis in itertools.product(enumerate(rooms), enumerate(rooms), (0, 1)):
        start, end = max(one.low[1 - axis], other.low[1 - axis]), min(one.high[1 - axis], other.high[1 - axis])
        if one.high[axis] == other.low[axis] and end - start >= 1.5:
            along = random.choice(np.arange(start + 0.75, end - 0.7, 0.25))
            walls.append((a, b, _Door(axis, _on(axis, one.high[axis], along), floor)))
    joined, doors = np.arange(len(rooms)), []
    for index in random.permutation(len(walls)):
        a, b, door = walls[index]
        if joined[a] != joined[b] or random.random() < 0.2:
            joined[joined == joined[b]] = joined[a]
            doors.append(door)
    return doors


def _shell(room: _Room, floor: float, ceiling: float, doors: list[_Door], random: np.random.Generator) -> Iterator[Box]:
    """A room's floor, its ceiling, and its own half of each wall."""
    yield Box((*room.low, floor), (*room.high, floor), _colour(random, 0.5), ((2, -1),))
    yield Box((*room.low, ceiling), (*room.high, ceiling), (0.95, 0.95, 0.92), ((2, 1),))
    paint = _colour(random, 0.95)
    for axis, (line, outward) in ((a, side) for a in (0, 1) for side in ((room.low[a], -1), (room.high[a], 1))):
        start, end = room.low[1 - axis], room.high[1 - axis]
        pieces = []
        for door in sorted(doors, key=lambda door: door.centre):
            middle = door.centre[1 - axis]
            if door.axis == axis and door.centre[axis] == line and start < middle < end:
                left, right = middle - HALF_DOOR, middle + HALF_DOOR
                pieces += [(start, left, floor, ceiling), (left, right, floor, door.floor)]
                pieces.append((left, right, door.floor + DOOR_METRES, ceiling))
                start = right
        near, far = sorted([line, line - outward * HALF_WALL])
        for left, right, bottom, top in [*pieces, (start, end, floor, ceiling)]:
            hidden = (axis, outward), *[(2, -1)] * (bottom == floor), *[(2, 1)] * (top == ceiling)
            if top > bottom:
                yield Box((*_on(axis, near, left), bottom), (*_on(axis, far, right), top), paint, hidden)


def _furniture(room: _Room, floor: float, doors: list[_Door], random: np.random.Generator) -> Iterator[Box]:
    """Against the walls, and clear of the doors and of each other, so that no way is blocked."""
    taken = [(np.subtract(door.centre, 0.2), np.add(door.centre, 0.2)) for door in doors]
    for _ in range(8):
        (length, depth, height), axis = FURNITURE[random.integers(len(FURNITURE))], int(random.integers(2))
        across = random.choice([room.low[axis] + HALF_WALL, room.high[axis] - HALF_WALL - depth])
        along = random.uniform(room.low[1 - axis] + HALF_WALL, room.high[1 - axis] - HALF_WALL - length)
        low, high = np.array(_on(axis, across, along)), np.array(_on(axis, across + depth, along + length))
        if all((low > other_high + 0.7).any() or (high < other_low - 0.7).any() for other_low, other_high in taken):
            taken.append((low, high))
            yield Box((*low, floor), (*high, floor + height), _colour(random, 0.7), ((2, -1),))


def _stairs(depth: float, doors: list[_Door], random: np.random.Generator) -> Iterator[Box]:
    """They rise to the north, in a well of their own west of the rooms."""
    yield from _shell(_Room((-_STAIR_WIDTH, 0), (0, depth)), 0, _STOREY_METRES + CEILING_METRES, doors, random)
    for step in range(_STEPS):
        south = 1.5 + step * _TREAD
        north = depth if step == _STEPS - 1 else south + _TREAD
        bottom, top = (_STOREY_METRES * each / _STEPS for each in (step, step + 1))
        hidden = (0, -1), (0, 1), (1, 1), (2, -1)
        yield Box((-_STAIR_WIDTH, south, bottom), (-HALF_WALL, north, top), (0.6, 0.45, 0.3), hidden)


def has_two_storeys(number: int) -> bool:
    return number % 6 == 0


def house(number: int, large: bool = False) -> list[Box]:
    """A large house has 1 storey of 528 to 700 m², which is more than an episode can see."""
    random = np.random.default_rng([number, 1 + large])
    fewest, most = (_FEWEST_TILES_IF_LARGE, MOST_TILES_IF_LARGE) if large else (FEWEST_TILES, MOST_TILES)
    width, depth = (random.integers(fewest[axis], most[axis] + 1) * TILE_METRES for axis in (0, 1))
    floors = [0, _STOREY_METRES] if has_two_storeys(number) and not large else [0]
    stair_doors = [_Door(0, (0, 0.75), 0), _Door(0, (0, depth - 0.75), _STOREY_METRES)] * (len(floors) > 1)
    boxes = list(_stairs(depth, stair_doors, random)) if stair_doors else []
    for floor in floors:
        rooms = _split(_Room((0, 0), (width, depth)), random)
        doors = _doors(rooms, floor, random) + [door for door in stair_doors if door.floor == floor]
        for room in rooms:
            boxes += _shell(room, floor, floor + CEILING_METRES, doors, random)
            boxes += _furniture(room, floor, doors, random)
    return boxes
