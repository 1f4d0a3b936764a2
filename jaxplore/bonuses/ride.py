"""RIDE (Raileanu and Rocktäschel, 2020), and the RIDE-SimCLR paper's RIDE-MinAgg."""

import jax

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.parts.dynamics import Dynamics
from jaxplore.parts.embedding import Embedding, EmbeddingState
from jaxplore.parts.impact import Impact
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class RIDE(LearnedBonus):
    """Change of a dynamics embedding, discounted by counts: |phi(o') - phi(o)| / sqrt(N_ep(o'))."""

    embedding: Embedding = Embedding()
    dynamics: Dynamics = Dynamics(forward_coef=10.0)
    impact: Impact = Impact(aggregate="step")

    def init(self, key: Key, spec: Spec, num_envs: int) -> EmbeddingState:
        embedding_key, dynamics_key, impact_key = jax.random.split(key, 3)
        params, size = self.embedding.init(embedding_key, spec)
        params |= self.dynamics.init(dynamics_key, spec, size)
        return EmbeddingState(params, self.impact.init(impact_key, spec, size, num_envs))

    def reward(self, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[EmbeddingState, Array]:
        phi, next_phi = self.embedding.embed_steps(state.params, trajectory)
        memory, reward = self.impact.update(state.memory, trajectory, phi, next_phi, self.dynamics, key)
        return state._replace(memory=memory), reward

    def loss(self, params: PyTree, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        return self.dynamics.loss(params, trajectory, *self.embedding.embed_steps(params, trajectory))


class RIDEMinAgg(RIDE):
    """Distance to the episode in a dynamics embedding: the least |phi(o') - phi(o_i)|."""

    dynamics: Dynamics = Dynamics(forward_coef=0.1)
    impact: Impact = Impact(aggregate="min")
