"""Bringing any task's returns to the size that the defaults were tuned for."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.types import Array, Trajectory


class RewardScale(NamedTuple):
    returns: Array
    """Each environment's discounted sum of rewards in this episode."""
    largest: Array
    """The greatest size that one has had."""

    @staticmethod
    def start(num_envs: int) -> "RewardScale":
        return RewardScale(jnp.zeros(num_envs, jnp.float32), jnp.float32(0))

    def after(self, trajectory: Trajectory, gamma: Array | float) -> "RewardScale":
        def step(returns: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            first, reward = now
            returns = jnp.where(first, 0, gamma * returns) + reward
            return returns, jnp.abs(returns).max()

        returns, sizes = jax.lax.scan(step, self.returns, (trajectory.first, trajectory.reward))
        return RewardScale(returns, jnp.maximum(self.largest, sizes.max()))

    @property
    def divisor(self) -> Array:
        """It brings the largest return to between 0.1 and 1, so it is exactly 1 on MiniGrid."""
        return jnp.where(self.largest > 0, self.largest / jnp.clip(self.largest, 0.1, 1), 1)
