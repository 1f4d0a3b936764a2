"""Searching a MiniGrid level for a win, by the task's own rules and within its step limit.

A level has too many states to try them all. So the search goes on from the states that have got furthest, and keeps
only a few of those in which the agent has the same pose, load and progress. Each win that it reports was really played,
but it can miss one.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from jaxplore.envs.fixed_levels import level_key
from jaxplore.envs.minigrid import cells
from jaxplore.envs.minigrid.env import MiniGrid
from jaxplore.envs.minigrid.levels.builder import beside_doors
from jaxplore.envs.minigrid.state import GridState
from jaxplore.maths.hashing import fingerprint
from jaxplore.types import Array

_AT_ONCE = 32
_STATES_PER_CELL = 100
"""A try gives up after so many states for each cell of the grid."""
_VARIETIES = 1, 8
"""How many grids are kept for each pose, load and progress: in the first try, and then in a slower one."""
_PORTABLE = cells.KEY, cells.BALL, cells.BOX


def _progress(start: Array, grid: Array) -> Array:
    """The doors and objects that the agent has changed, less the objects that lie in the way of a door."""
    changed = cells.is_kind(start, cells.CLOSED_DOOR, cells.LOCKED_DOOR, *_PORTABLE) & (grid != start)
    unlocked = cells.is_kind(start, cells.LOCKED_DOOR) & changed
    return changed.sum() + unlocked.sum() - (cells.is_kind(grid, *_PORTABLE) & beside_doors(grid)).sum()


def winnable(env: MiniGrid, levels: np.ndarray) -> Iterator[bool]:
    """For each numbered level, whether the search finds a win."""
    generate = jax.jit(lambda number: env.reset(level_key(number))[0])
    num_actions, unpack = env.spec.num_actions, ravel_pytree(generate(np.uint32(0)))[1]

    def take(start: Array, packed: Array, action: Array) -> tuple[Array, ...]:
        state, step = env.step(unpack(packed), action)
        progress = _progress(start, state.grid)
        identity = jnp.array([*state.position, state.direction, state.carrying, progress], jnp.int32)
        world = fingerprint(state.grid)[0]
        return ravel_pytree(state)[0], identity, world, state.steps, step.success, step.terminated | step.truncated

    @jax.jit
    def expand(start: Array, parents: Array) -> tuple[Array, ...]:
        actions = jnp.arange(num_actions)
        children = jnp.repeat(parents, len(actions), 0), jnp.tile(actions, len(parents))
        return jax.vmap(take, (None, 0, 0))(start, *children)

    def search(start: GridState, variety: int) -> bool:
        order, seen = itertools.count(), defaultdict[tuple, set](set)
        frontier = [(0, 0, next(order), np.asarray(ravel_pytree(start)[0]))]
        while frontier and next(order) < _STATES_PER_CELL * start.grid.size:
            furthest, parents = frontier[0][0], list[np.ndarray]()
            while frontier and frontier[0][0] == furthest and len(parents) < _AT_ONCE:
                parents.append(heapq.heappop(frontier)[-1])
            batch = np.stack(parents + parents[:1] * (_AT_ONCE - len(parents)))
            states, identities, worlds, steps, won, ended = jax.device_get(expand(start.grid, batch))
            if won.any():
                return True
            for index, identity in enumerate(map(tuple, identities[: len(parents) * num_actions].tolist())):
                if len(known := seen[identity]) < variety and not ended[index] and worlds[index] not in known:
                    known.add(worlds[index])
                    heapq.heappush(frontier, (-identity[-1], int(steps[index]), next(order), states[index].copy()))
        return False

    return (any(search(generate(np.uint32(number)), variety) for variety in _VARIETIES) for number in levels)
