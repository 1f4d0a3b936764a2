"""Bringing any task's returns to the size that the defaults were tuned for."""

from typing import NamedTuple

import jax.numpy as jnp

from jaxplore.recurrence import decayed_sums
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
        returns = decayed_sums(jnp.where(trajectory.first, 0, gamma), trajectory.reward, self.returns)
        return RewardScale(returns[-1], jnp.maximum(self.largest, jnp.abs(returns).max()))

    @property
    def divisor(self) -> Array:
        """It brings the largest return to between 0.1 and 1, so it is exactly 1 on MiniGrid."""
        return jnp.where(self.largest > 0, self.largest / jnp.clip(self.largest, 0.1, 1), 1)
