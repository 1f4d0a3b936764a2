"""The four RIDE variants: two ways to train an embedding, times two ways to aggregate its distances."""

from typing import Any

import jax.numpy as jnp

from jaxplore.bonuses.dynamics import Dynamics
from jaxplore.bonuses.embedding import EmbeddingBonus, EmbeddingState
from jaxplore.bonuses.simclr import SimCLR
from jaxplore.bonuses.visits import Visits
from jaxplore.config.bonuses import ImpactOptions
from jaxplore.memory import EpisodicMemory
from jaxplore.types import Array, Key, Spec, Trajectory


class Impact(ImpactOptions, EmbeddingBonus):
    def init_memory(self, key: Key, spec: Spec, size: int, num_envs: int) -> Any:
        if self.aggregate == "min":
            return EpisodicMemory(spec.max_steps, size).init(num_envs)
        return Visits(self).init(key, spec, num_envs)

    def reward(self, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[EmbeddingState, Array]:
        """d(phi(o), phi(o')) / sqrt(N_ep(o')), or the least d(phi(o_i), phi(o')) over this episode."""
        phi, next_phi = self.embed_steps(state.params, trajectory)
        if self.aggregate == "min":
            episode = EpisodicMemory(trajectory.spec.max_steps, phi.shape[-1])
            memory, least = episode.update(state.memory, trajectory.first, phi, next_phi, self.distances, "min")
            return state._replace(memory=memory), least
        visit_state, visits = Visits(self).update(state.memory, trajectory, key)
        return state._replace(memory=visit_state), self.distance(phi, next_phi) / jnp.sqrt(visits)


class RIDE(Impact, Dynamics):
    """Raileanu and Rocktäschel (2020), or with `min` RIDE-MinAgg."""


class RIDESimCLR(Impact, SimCLR):
    """RIDE-SimCLR, or with `min` EC-SimCLR."""
