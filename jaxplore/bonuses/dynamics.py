"""Embeddings trained by forward and inverse dynamics (Pathak et al., 2017), and the ICM bonus."""

import jax
import jax.numpy as jnp
import optax

from jaxplore.bonuses.embedding import EmbeddingBonus, EmbeddingState, norm
from jaxplore.config.bonuses import DynamicsOptions
from jaxplore.networks.layers import MLP
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class InverseDynamics(EmbeddingBonus):
    """Trains phi so that the action can be told from phi(o) and phi(o')."""

    def init_heads(self, key: Key, spec: Spec, size: int) -> dict[str, PyTree]:
        return {"inverse": MLP(self.head_widths, spec.num_actions).init(key, jnp.zeros(2 * size))}

    def inverse_loss(self, params: PyTree, trajectory: Trajectory, phi: Array, next_phi: Array) -> Array:
        model = MLP(self.head_widths, trajectory.spec.num_actions)
        logits = model.apply(params["inverse"], jnp.concatenate([phi, next_phi], -1))
        return optax.softmax_cross_entropy_with_integer_labels(logits, trajectory.action).mean()

    def loss(self, params: PyTree, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        loss = self.inverse_loss(params, trajectory, *self.embed_steps(params, trajectory))
        return loss, {"inverse_loss": loss}


class Dynamics(DynamicsOptions, InverseDynamics):
    """Also trains phi so that phi(o') can be predicted from phi(o) and the action. No gradient is stopped."""

    def init_heads(self, key: Key, spec: Spec, size: int) -> dict[str, PyTree]:
        inverse_key, forward_key = jax.random.split(key)
        forward = MLP(self.head_widths, size).init(forward_key, jnp.zeros(size + spec.num_actions))
        return {**super().init_heads(inverse_key, spec, size), "forward": forward}

    def forward_error(self, params: PyTree, trajectory: Trajectory, phi: Array, next_phi: Array) -> Array:
        inputs = jnp.concatenate([phi, jax.nn.one_hot(trajectory.action, trajectory.spec.num_actions)], -1)
        predicted = MLP(self.head_widths, phi.shape[-1]).apply(params["forward"], inputs)
        return norm(predicted - next_phi, self.squared)  # type: ignore[operator]

    def loss(self, params: PyTree, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        embeddings = self.embed_steps(params, trajectory)
        forward = self.forward_error(params, trajectory, *embeddings).mean()
        inverse = self.inverse_loss(params, trajectory, *embeddings)
        loss = self.forward_coef * forward + self.inverse_coef * inverse
        return loss, {"forward_loss": forward, "inverse_loss": inverse}

    def distance(self, a: Array, b: Array) -> Array:
        return norm(a - b, self.squared)

    def distances(self, queries: Array, stored: Array) -> Array:
        return super().distances(queries, stored) ** (2 if self.squared else 1)


class ICM(Dynamics):
    def reward(self, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[EmbeddingState, Array]:
        """|f(phi(o), a) - phi(o')|."""
        return state, self.forward_error(state.params, trajectory, *self.embed_steps(state.params, trajectory))
