"""The state of one MiniGrid episode."""

from typing import NamedTuple

import jax.numpy as jnp

from jaxplore.types import Array

EAST, SOUTH, WEST, NORTH = range(4)
LEFT, RIGHT, FORWARD, PICKUP, DROP, TOGGLE, DONE = range(7)
NUM_ACTIONS = 7


class GridState(NamedTuple):
    grid: Array
    """Packed cells, uint16 [width, height]."""
    position: Array
    """int32 (x, y)."""
    direction: Array
    carrying: Array
    """A packed cell, EMPTY when the hands are free."""
    steps: Array
    motion: Array
    """What the last action did: int32 (cells forward, quarter turns clockwise)."""
    won: Array
    """Whether this episode has had its success."""
    noise: Array
    """uint32 seed of whatever is random within the episode."""


def heading(direction: Array) -> tuple[Array, Array]:
    """The unit vector (dx, dy) of a direction."""
    dx = (direction == EAST).astype(jnp.int32) - (direction == WEST)
    dy = (direction == SOUTH).astype(jnp.int32) - (direction == NORTH)
    return dx, dy
