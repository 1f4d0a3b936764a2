"""Paying for how far a step moves an embedding."""

from typing import Any, Literal

import jax.numpy as jnp

from jaxplore.config.parts import Composed, Part
from jaxplore.memory import EpisodicMemory
from jaxplore.parts.dynamics import Dynamics
from jaxplore.parts.simclr import SimCLR
from jaxplore.parts.visits import EpisodicVisits
from jaxplore.types import Array, Key, Spec, Trajectory


class Impact(Part, Composed):
    aggregate: Literal["step", "min"] = "step"
    """The last step's distance over the root of the episodic count, or the least distance to this episode."""
    visits: EpisodicVisits = EpisodicVisits()

    @property
    def sensors(self) -> tuple[str, ...]:
        return self.visits.sensors

    def init(self, key: Key, spec: Spec, size: int, num_envs: int) -> Any:
        if self.aggregate == "min":
            return EpisodicMemory(spec.max_steps, size).init(num_envs)
        return self.visits.init(key, spec, num_envs)

    def update(
        self, state: Any, trajectory: Trajectory, phi: Array, next_phi: Array, metric: Dynamics | SimCLR, key: Key
    ) -> tuple[Any, Array]:
        """d(phi(o), phi(o')) / sqrt(N_ep(o')), or the least d(phi(o_i), phi(o')) over this episode. `metric` has d."""
        if self.aggregate == "min":
            episode = EpisodicMemory(trajectory.spec.max_steps, phi.shape[-1])
            return episode.update(state, trajectory.first, phi, next_phi, metric.distances, "min")
        state, visits = self.visits.update(state, trajectory, key)
        return state, metric.distance(phi, next_phi) / jnp.sqrt(visits)
