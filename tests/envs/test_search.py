"""The search for a win, and builders that keep doors clear."""

import jax
import numpy as np
import pytest
from typer.testing import CliRunner

import jaxplore
from jaxplore.cli import app
from jaxplore.envs.fixed_levels import level_key
from jaxplore.envs.minigrid import cells
from jaxplore.envs.minigrid.search import winnable
from jaxplore.minigrid import CLOSED_DOOR, GOAL, LAVA, WALL, LevelBuilder, RoomGridBuilder, Task, cell
from tests.support import tiered


def grids(env, count):
    return np.asarray(jax.jit(jax.vmap(lambda n: env.reset(level_key(n))[0].grid))(np.arange(count, dtype=np.uint32)))


def test_the_levels_without_a_win_are_those_in_which_a_ball_has_replaced_the_key_that_is_needed():
    env = jaxplore.make("MiniGrid-ObstructedMaze-2Dlhb-v0")
    levels = grids(env, 12)
    expected = []
    for grid in levels:
        is_north = np.argwhere(grid & cells.TARGET)[0, 1] < 5
        wall = grid[11:15, 5 if is_north else 10]
        (door,) = wall[cells.kind_of(wall) == cells.LOCKED_DOOR]
        expected.append(bool((grid >> 8 == cell(cells.KEY, cells.colour_of(door))).any()))
    assert list(winnable(env, np.arange(12))) == expected and not all(expected)


KINDS = "MemoryS7", "KeyCorridorS4R3", "RedBlueDoors-6x6", "Dynamic-Obstacles-6x6", "MultiRoom-N6", "LockedRoom"


@pytest.mark.parametrize("task", tiered([*KINDS, "ObstructedMaze-2Q"], [], KINDS[:4]))
def test_every_level_of_a_sound_task_is_won(task):
    assert all(winnable(jaxplore.make(f"MiniGrid-{task}-v{int('Maze' in task)}"), np.arange(10)))


class Pit(Task):
    """Two rooms and a door, with lava at random."""

    has_goal: bool = True
    blocks: bool = False

    @property
    def step_limit(self):
        return 50

    def generate(self, key):
        level = LevelBuilder(key, 8, 5)
        level.fill(level.x == 3, cell(WALL))
        level.put((3, 2), cell(CLOSED_DOOR))
        level.agent = (1, 2)
        if self.has_goal:
            level.put((5, 2), cell(GOAL))
        level.place(cell(LAVA), may_block_doors=self.blocks)
        return level.build()


def test_lava_blocks_a_door_only_when_it_is_allowed_to():
    blocked = {blocks: cells.kind_of(grids(jaxplore.make(Pit(blocks=blocks)), 40)) == LAVA for blocks in (False, True)}
    blocked = {blocks: lava[:, [2, 4], 2].any(1) for blocks, lava in blocked.items()}
    assert blocked[True].any() and not blocked[False].any()
    assert list(winnable(jaxplore.make(Pit(blocks=True)), np.arange(40))) == (~blocked[True]).tolist()


def test_lava_in_a_room_avoids_the_doors_that_come_later():
    @jax.jit
    @jax.vmap
    def grid(key):
        level = RoomGridBuilder(key, 5, 2, 2)
        for room in (0, 0), (1, 1):
            level.add_object(room, cell(LAVA + 0 * level.colour()))
        level.connect_all()
        return level.grid

    kinds = cells.kind_of(np.asarray(grid(jax.random.split(jax.random.key(0), 100))))
    for level in kinds:
        doors, lava = np.argwhere(level == CLOSED_DOOR), np.argwhere(level == LAVA)
        assert len(lava) == 2 and np.abs(doors[:, None] - lava).sum(-1).min() > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("has_goal", "status", "finding"), [(True, 0, "ok      A search won 5 of 5"), (False, 1, "0 of 5")]
)
def test_the_command_fails_a_task_that_cannot_be_won(has_goal, status, finding):
    result = CliRunner().invoke(app, ["check", f"{__file__}:Pit", "--set", f"has_goal={has_goal}", "--count", "5"])
    assert result.exit_code == status and finding in result.output
