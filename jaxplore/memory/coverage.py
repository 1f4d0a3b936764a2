"""The area that an agent has seen this episode, mapped from its own motion and view alone."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.geometry import NORTH, heading
from jaxplore.types import Array


class CoverageState(NamedTuple):
    seen_in: Array
    """[B, side, side]: the last episode that saw each cell, so that a new episode clears nothing."""
    episode: Array
    position: Array
    direction: Array
    area: Array

    @property
    def seen(self) -> Array:
        """This episode's map, bool [B, side, side]. It began at the centre, facing up."""
        return self.seen_in == self.episode[:, None, None]


@dataclass(frozen=True)
class CoverageMap:
    """A map on a grid, for an agent that stays within `extent` cells of its start along each axis."""

    extent: int
    view_size: int

    @property
    def cell_area(self) -> float:
        return 1.0

    @property
    def _centre(self) -> int:
        return self.extent + self.view_size - 1

    def init(self, num_envs: int) -> CoverageState:
        side = 2 * self._centre + 1
        zeros = jnp.zeros(num_envs, jnp.int32)
        return CoverageState(
            seen_in=jnp.zeros((num_envs, side, side), jnp.int32),
            episode=zeros + 1,
            position=jnp.full((num_envs, 2), self._centre, jnp.int32),
            direction=zeros + NORTH,
            area=zeros,
        )

    def update(
        self, state: CoverageState, first: Array, odometry: Array, view: Array, next_view: Array
    ) -> tuple[CoverageState, Array, Array]:
        """The newly seen area and the episode's area so far, each [T, B].

        `odometry` [T, B, 3] is each step's (cells forward, cells rightward, radians clockwise). `view` and
        `next_view` [T, B, V, V] mark the cells seen before and after it, with the agent at [V // 2, V - 1],
        facing up. The map starts empty, so an episode's first step is credited with the starting view.
        """
        state, areas = jax.lax.scan(
            lambda state, inputs: jax.vmap(self._step)(state, *inputs),
            state,
            (first, odometry, view, next_view),
        )
        return state, *areas

    def _step(
        self, state: CoverageState, first: Array, odometry: Array, view: Array, next_view: Array
    ) -> tuple[CoverageState, tuple[Array, Array]]:
        size, episode = self.view_size, state.episode + first
        position = jnp.where(first, self._centre, state.position)
        direction = jnp.where(first, NORTH, state.direction)
        forward, rightward, turn = jnp.round(odometry / np.array([1, 1, np.pi / 2], np.float32)).astype(jnp.int32)
        dx, dy = heading(direction)
        position += jnp.stack([dx * forward - dy * rightward, dy * forward + dx * rightward])
        direction = (direction + turn) & 3

        # Each environment has a corner of its own: with one for all, XLA copies the whole map at every step.
        start = first * np.array([self._centre - size // 2, self._centre - size + 1], np.int32)
        seen_in, at_start = _paint(state.seen_in, episode, first & view, start)
        turns = (direction - NORTH) & 3
        upright = jnp.select([turns == k for k in range(4)], [jnp.rot90(next_view, k) for k in range(4)])
        middle = position + jnp.stack(heading(direction)) * (size // 2)
        seen_in, after = _paint(seen_in, episode, upright, middle - size // 2)

        newly_seen = at_start + after
        area = jnp.where(first, 0, state.area) + newly_seen
        return CoverageState(seen_in, episode, position, direction, area), (newly_seen, area)


def _paint(seen_in: Array, episode: Array, seen: Array, corner: Array) -> tuple[Array, Array]:
    """Mark a square of the map, and count the cells that were not marked yet."""
    before = jax.lax.dynamic_slice(seen_in, corner, seen.shape, allow_negative_indices=False)
    marked = jnp.where(seen, episode, before)
    seen_in = jax.lax.dynamic_update_slice(seen_in, marked, corner, allow_negative_indices=False)
    return seen_in, (seen & (before != episode)).sum(dtype=jnp.int32)
