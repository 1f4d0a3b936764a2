"""E3B (Henaff et al., 2022): how far an embedding lies outside the ellipse of this episode's."""

import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.config.options import Positive
from jaxplore.parts.dynamics import InverseDynamics
from jaxplore.parts.embedding import Embedding, EmbeddingState
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


def _absorb(inverse: Array, phi: Array) -> tuple[Array, Array]:
    """The inverse of C + phi phi^T by Sherman and Morrison, and phi^T C^-1 phi."""
    solved = (inverse * phi).sum(-1)
    bonus = (phi * solved).sum()
    return inverse - jnp.outer(solved, solved) / (1 + bonus), bonus


class E3B(LearnedBonus):
    """Elliptical novelty within the episode: phi(o')^T C^-1 phi(o'), with C = ridge * I + the sum of phi phi^T."""

    ridge: Positive = 0.1
    """The covariance starts each episode at this multiple of the identity."""
    embedding: Embedding = Embedding()
    dynamics: InverseDynamics = InverseDynamics()

    def init(self, key: Key, spec: Spec, num_envs: int) -> EmbeddingState:
        embedding_key, dynamics_key, _ = jax.random.split(key, 3)
        params, size = self.embedding.init(embedding_key, spec)
        return EmbeddingState(params | self.dynamics.init(dynamics_key, spec, size), jnp.zeros((num_envs, size, size)))

    def reward(self, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[EmbeddingState, Array]:
        def step(inverse: Array, now: tuple[Array, Array, Array]) -> tuple[Array, Array]:
            first, phi, next_phi = now
            at_start = (jnp.eye(len(phi)) - jnp.outer(phi, phi) / (self.ridge + (phi * phi).sum())) / self.ridge
            return _absorb(jnp.where(first, at_start, inverse), next_phi)

        inputs = trajectory.first, *self.embedding.embed_steps(state.params, trajectory)
        memory, bonus = jax.lax.scan(jax.vmap(step), state.memory, inputs)
        return state._replace(memory=memory), bonus

    def loss(self, params: PyTree, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        return self.dynamics.loss(params, trajectory, *self.embedding.embed_steps(params, trajectory))
