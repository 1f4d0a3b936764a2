"""The state of one MiniGrid episode."""

from typing import NamedTuple

from jaxplore.types import Array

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
