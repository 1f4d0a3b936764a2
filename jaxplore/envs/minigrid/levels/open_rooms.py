"""Small tasks that end on a goal square: Empty, DoorKey and FourRooms."""

from typing import Any, ClassVar

from jaxplore.envs.minigrid import cells
from jaxplore.envs.minigrid.levels.builder import LevelBuilder
from jaxplore.envs.minigrid.state import GridState
from jaxplore.envs.minigrid.task import Task
from jaxplore.types import Key


def corner_to_corner(key: Key, size: int) -> LevelBuilder:
    """A square room with the agent in its first corner and the goal in the opposite one."""
    level = LevelBuilder(key, size, size)
    level.agent = (1, 1)
    level.put((size - 2, size - 2), cells.GOAL_CELL)
    return level


class Empty(Task):
    transparent: ClassVar[bool] = True

    size: int
    random_start: bool

    @property
    def step_limit(self) -> int:
        return 4 * self.size**2

    def generate(self, key: Key) -> GridState:
        level = corner_to_corner(key, self.size)
        if self.random_start:
            level.place_agent()
        return level.build()

    def farama(self) -> tuple[str, dict[str, Any]]:
        start = None if self.random_start else (1, 1)
        return "minigrid.envs:EmptyEnv", {"size": self.size, "agent_start_pos": start}


class DoorKey(Task):
    size: int

    @property
    def step_limit(self) -> int:
        return 10 * self.size**2

    @property
    def fewest_steps(self) -> int:
        return 4  # Take the key, unlock, and walk through the door.

    def generate(self, key: Key) -> GridState:
        level = corner_to_corner(key, self.size)
        split = level.integer(2, self.size - 2)
        level.fill(level.x == split, cells.WALL_CELL)
        level.place_agent(level.x < split)
        level.put((split, level.integer(1, self.size - 2)), cells.cell(cells.LOCKED_DOOR, cells.YELLOW))
        level.place(cells.cell(cells.KEY, cells.YELLOW), level.x < split)
        return level.build()

    def farama(self) -> tuple[str, dict[str, Any]]:
        return "minigrid.envs:DoorKeyEnv", {"size": self.size}


class FourRooms(Task):
    @property
    def step_limit(self) -> int:
        return 100

    def generate(self, key: Key) -> GridState:
        level = LevelBuilder(key, 19, 19)
        level.fill((level.x == 9) | (level.y == 9), cells.WALL_CELL)
        for start in (0, 9):
            level.put((9, start + level.integer(1, 9)), cells.EMPTY)
            level.put((start + level.integer(1, 9), 9), cells.EMPTY)
        level.place_agent()
        level.place(cells.GOAL_CELL)
        return level.build()

    def farama(self) -> tuple[str, dict[str, Any]]:
        return "minigrid.envs:FourRoomsEnv", {}
