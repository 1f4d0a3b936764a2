"""Lay out a level step by step, inside a traced function."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.minigrid import cells
from jaxplore.envs.minigrid.state import GridState
from jaxplore.maths.geometry import EAST
from jaxplore.maths.hashing import stream
from jaxplore.types import Array, Key

Position = tuple[Any, Any]
_WORDS_PER_DRAW = 32


def beside(region: Array) -> Array:
    """The squares that share a side with one of `region`."""
    padded = jnp.pad(region, 1)
    return padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


def beside_doors(grid: Array) -> Array:
    return beside(cells.is_kind(grid, cells.OPEN_DOOR, cells.CLOSED_DOOR, cells.LOCKED_DOOR))


class LevelBuilder:
    """Builds a level step by step, starting from an empty grid with an outer wall.

    Coordinates and cells may be traced. A region is a bool `[width, height]` mask, made with `rectangle` or from the
    coordinate arrays `x` and `y`. To choose the agent's start yourself, set `agent` to (x, y), and `direction`.

    Args:
        key: The random key from which all of the builder's choices are drawn.
        width: The width of the grid in cells, including the outer wall.
        height: The height of the grid in cells, including the outer wall.
    """

    def __init__(self, key: Key, width: int, height: int) -> None:
        self._key = key
        self._words_used = 0
        self.x, self.y = jnp.indices((width, height))
        self.grid = jnp.full((width, height), cells.WALL_CELL, jnp.uint16)
        self.fill(self.rectangle(1, 1, width - 2, height - 2), cells.EMPTY)
        self.agent: Position = (-1, -1)
        self.direction: Any = EAST

    def _word(self) -> Array:
        # A call to jax.random per choice would dominate both compiling and generating.
        draw, index = divmod(self._words_used, _WORDS_PER_DRAW)
        if index == 0:
            self._words = jax.random.bits(jax.random.fold_in(self._key, draw), (_WORDS_PER_DRAW,), jnp.uint32)
        self._words_used += 1
        return self._words[index]

    def words(self, *shape: int) -> Array:
        """Draw distinct random integers.

        Args:
            *shape: The shape of the result.

        Returns:
            A uint32 array of that shape.
        """
        return stream(self._word(), jnp.arange(np.prod(shape, dtype=int), dtype=jnp.uint32).reshape(shape))

    def integer(self, low: Any, high: Any, shape: tuple[int, ...] = ()) -> Array:
        """Draw random integers uniformly.

        Args:
            low: The lowest value.
            high: One more than the highest value.
            shape: The shape of the result. The default gives a scalar.

        Returns:
            An int32 array of that shape.
        """
        return low + (self.words(*shape) >> 1).astype(jnp.int32) % (high - low)

    def colour(self) -> Array:
        """Draw one of the 6 colours uniformly.

        Returns:
            An integer scalar.
        """
        return self.integer(0, cells.NUM_COLOURS)

    def permutation(self, length: int) -> Array:
        """Draw a random permutation.

        Args:
            length: The number of elements.

        Returns:
            The integers from 0 to `length - 1` in random order, `[length]`.
        """
        words = self.words(length)
        return (words[:, None] > words).sum(1)

    def choose(self, allowed: Array) -> tuple[Array, ...]:
        """Choose one true entry of a mask uniformly.

        Args:
            allowed: A bool array of any shape, with at least one true entry.

        Returns:
            The entry's index, as one scalar for each axis.
        """
        priority = jnp.where(allowed, self.words(*allowed.shape) | 1, 0)
        flat = jnp.where(priority == priority.max(), jnp.arange(allowed.size).reshape(allowed.shape), 0).max()
        return jnp.unravel_index(flat, allowed.shape)

    def rectangle(self, left: Any, top: Any, width: Any, height: Any) -> Array:
        """Make a rectangular region.

        Args:
            left: The x of its first column.
            top: The y of its first row.
            width: Its number of columns.
            height: Its number of rows.

        Returns:
            A bool mask with the shape of the grid.
        """
        return (self.x >= left) & (self.x < left + width) & (self.y >= top) & (self.y < top + height)

    def at(self, position: Position) -> Array:
        """Make a region of a single square.

        Args:
            position: The coordinates (x, y).

        Returns:
            A bool mask with the shape of the grid.
        """
        return (self.x == position[0]) & (self.y == position[1])

    def fill(self, region: Array, cell: Any) -> None:
        """Set every square of a region, replacing what was there.

        Args:
            region: A bool `[width, height]` mask.
            cell: A packed cell, from `cell`.
        """
        self.grid = jnp.where(region, jnp.asarray(cell, jnp.uint16), self.grid)

    def put(self, position: Position, cell: Any) -> None:
        """Set one square, replacing what was there.

        Args:
            position: The coordinates (x, y).
            cell: A packed cell, from `cell`.
        """
        self.fill(self.at(position), cell)

    def _doorsteps(self) -> Array:
        return beside_doors(self.grid)

    def _put_on_one_of(self, allowed: Array, cell: Any) -> Position:
        x, y = self.choose(allowed)
        self.put((x, y), cell)
        return x, y

    def _free_for(self, cell: Any, region: Array | bool, may_block_doors: bool) -> Array:
        """The empty squares of `region`. The agent cannot move lava or a wall out of the way of a door."""
        free = region & (self.grid == cells.EMPTY)
        if may_block_doors or (isinstance(cell, int) and cells.kind_of(cell) not in (cells.LAVA, cells.WALL)):
            return free
        return free & ~(cells.is_kind(jnp.asarray(cell, jnp.uint16), cells.LAVA, cells.WALL) & self._doorsteps())

    def place(self, cell: Any, region: Array | bool = True, *, may_block_doors: bool = False) -> Position:
        """Put a cell on a random empty square of a region, never under the agent.

        Args:
            cell: A packed cell, from `cell`.
            region: A bool `[width, height]` mask. The default is the whole grid.
            may_block_doors: Lets lava or a wall land beside a door. By default they avoid the doors built so far.

        Returns:
            The chosen position (x, y).
        """
        return self._put_on_one_of(self._free_for(cell, region, may_block_doors) & ~self.at(self.agent), cell)

    def place_agent(self, region: Array | bool = True) -> None:
        """Start the agent on a random empty square of a region, facing a random direction.

        Args:
            region: A bool `[width, height]` mask. The default is the whole grid.
        """
        x, y = self.choose(region & (self.grid == cells.EMPTY))
        self.agent, self.direction = (x, y), self.integer(0, 4)

    def build(self) -> GridState:
        """Finish the level.

        Returns:
            The state at the start of an episode.

        Raises:
            ValueError: If the agent has not been placed.
        """
        if isinstance(self.agent[0], int) and self.agent[0] < 0:
            raise ValueError("The level has no agent. Call place_agent, or set `agent`, before build.")
        return GridState(
            grid=self.grid,
            position=jnp.array(self.agent, jnp.int32),
            direction=jnp.asarray(self.direction, jnp.int32),
            carrying=jnp.uint16(cells.EMPTY),
            steps=jnp.int32(0),
            motion=jnp.zeros(2, jnp.int32),
            won=jnp.bool_(False),
            noise=self._word(),
        )
