"""E3B (Henaff et al., 2022): how far an embedding lies outside the ellipse of this episode's."""

import jax
import jax.numpy as jnp

from jaxplore.bonuses.dynamics import InverseDynamics
from jaxplore.bonuses.embedding import EmbeddingState
from jaxplore.config.bonuses import E3BOptions
from jaxplore.types import Array, Key, Spec, Trajectory


def _absorb(inverse: Array, phi: Array) -> tuple[Array, Array]:
    """The inverse of C + phi phi^T by Sherman and Morrison, and phi^T C^-1 phi."""
    solved = (inverse * phi).sum(-1)
    bonus = (phi * solved).sum()
    return inverse - jnp.outer(solved, solved) / (1 + bonus), bonus


class E3B(E3BOptions, InverseDynamics):
    def init_memory(self, key: Key, spec: Spec, size: int, num_envs: int) -> Array:
        return jnp.zeros((num_envs, size, size))

    def reward(self, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[EmbeddingState, Array]:
        """phi(o')^T C^-1 phi(o'), with C = ridge * I + the sum of phi phi^T over this episode."""

        def step(inverse: Array, now: tuple[Array, Array, Array]) -> tuple[Array, Array]:
            first, phi, next_phi = now
            at_start = (jnp.eye(len(phi)) - jnp.outer(phi, phi) / (self.ridge + (phi * phi).sum())) / self.ridge
            return _absorb(jnp.where(first, at_start, inverse), next_phi)

        inputs = trajectory.first, *self.embed_steps(state.params, trajectory)
        memory, bonus = jax.lax.scan(jax.vmap(step), state.memory, inputs)
        return state._replace(memory=memory), bonus
