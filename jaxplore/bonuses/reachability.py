"""Episodic curiosity (Savinov et al., 2019), with its reachability network trained online."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from jaxplore.bonuses.embedding import EmbeddingBonus, EmbeddingState, at_times, episode_bounds
from jaxplore.config.bonuses import ECOptions
from jaxplore.memory import EpisodicMemory
from jaxplore.memory.episodic import EpisodicState
from jaxplore.networks.layers import dense
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class Comparator(nn.Module):
    """The logit that `later` is reachable from `earlier`: an MLP on the pair, whose halves may broadcast."""

    widths: tuple[int, ...]

    @nn.compact
    def __call__(self, earlier: Array, later: Array) -> Array:
        x = nn.relu(dense(self.widths[0], 1.0)(earlier) + dense(self.widths[0], 1.0)(later))
        for width in self.widths[1:]:
            x = nn.relu(dense(width)(x))
        # A product and a sum fuse, so the hidden layer of all pairs is never held in memory.
        weights = self.param("weights", nn.initializers.normal(self.widths[-1] ** -0.5), (self.widths[-1],))
        return (x * weights).sum(-1) + self.param("bias", nn.initializers.zeros, ())


class EC(ECOptions, EmbeddingBonus):
    def init_heads(self, key: Key, spec: Spec, size: int) -> dict[str, PyTree]:
        return {"comparator": Comparator(self.head_widths).init(key, jnp.zeros(size), jnp.zeros(size))}

    def init_memory(self, key: Key, spec: Spec, size: int, num_envs: int) -> EpisodicState:
        return EpisodicMemory(spec.max_steps, size).init(num_envs)

    def reachability(self, params: PyTree, earlier: Array, later: Array) -> Array:
        return Comparator(self.head_widths).apply(params["comparator"], earlier, later)  # type: ignore[return-value]

    def _scores(self, params: PyTree, queries: Array, stored: Array) -> Array:
        return jax.nn.sigmoid(jax.lax.map(lambda query: self.reachability(params, stored, query), queries))

    def reward(self, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[EmbeddingState, Array]:
        """beta - the greatest, or the mean, chance that o' is reachable from an o_i of this episode."""
        phi, next_phi = self.embed_steps(state.params, trajectory)
        episode = EpisodicMemory(trajectory.spec.max_steps, phi.shape[-1])
        scores = functools.partial(self._scores, state.params)
        memory, pooled = episode.update(state.memory, trajectory.first, phi, next_phi, scores, self.aggregate)
        return state._replace(memory=memory), self.beta - pooled

    def loss(self, params: PyTree, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        """Cross-entropy on one near and one far pair for each step, both within its episode."""
        _, end = episode_bounds(trajectory.first)
        time = jnp.arange(len(end))[:, None]
        near_key, far_key = jax.random.split(key)
        near = time + jax.random.randint(near_key, end.shape, 1, self.reach + 1)
        far = jax.random.randint(far_key, end.shape, time + self.gap * self.reach, end + 1)
        partners, is_near = jnp.stack([near, far]), jnp.array([1.0, 0.0])[:, None, None]
        phi = self.embed(params, trajectory.spec, trajectory.obs)
        logits = self.reachability(params, phi, at_times(phi, jnp.minimum(partners, end)))
        valid = partners <= end
        losses = jnp.where(valid, optax.sigmoid_binary_cross_entropy(logits, is_near), 0)
        loss = (losses.sum((1, 2)) / jnp.maximum(valid.sum((1, 2)), 1)).mean()
        return loss, {"reachability_loss": loss}
