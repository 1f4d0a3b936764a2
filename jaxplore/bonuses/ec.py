"""Episodic curiosity (Savinov et al., 2019), with its reachability network trained online."""

import functools
from typing import Annotated, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from pydantic import Field

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.config.options import Count
from jaxplore.memory import EpisodicMemory
from jaxplore.networks.layers import Width, dense
from jaxplore.parts.embedding import Embedding, EmbeddingState, at_times, episode_bounds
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


class EC(LearnedBonus):
    """Learned unreachability: beta - the mean, or the greatest, chance that o' is reachable from this episode."""

    beta: float = 1.0
    """What the aggregate reachability is subtracted from."""
    reach: Count = 2
    """k: pairs up to this many steps apart are reachable."""
    gap: Count = 5
    """Gamma: pairs at least `gap` times `reach` steps apart are not."""
    aggregate: Literal["max", "mean"] = "mean"
    """How the comparator's scores are pooled over the episode."""
    head_widths: Annotated[tuple[Width, ...], Field(min_length=1)] = (32,)
    """The comparator's hidden layers."""
    embedding: Embedding = Embedding()

    def init(self, key: Key, spec: Spec, num_envs: int) -> EmbeddingState:
        embedding_key, comparator_key, _ = jax.random.split(key, 3)
        params, size = self.embedding.init(embedding_key, spec)
        params["comparator"] = Comparator(self.head_widths).init(comparator_key, jnp.zeros(size), jnp.zeros(size))
        return EmbeddingState(params, EpisodicMemory(spec.max_steps, size).init(num_envs))

    def reachability(self, params: PyTree, earlier: Array, later: Array) -> Array:
        return Comparator(self.head_widths).apply(params["comparator"], earlier, later)  # type: ignore[return-value]

    def _scores(self, params: PyTree, queries: Array, stored: Array) -> Array:
        """The chance [T, N] that each query is reachable from each stored embedding."""
        if len(self.head_widths) > 1 or self.head_widths[0] > 64:
            return jax.nn.sigmoid(jax.lax.map(lambda query: self.reachability(params, stored, query), queries))
        # The same network a hidden unit at a time, which for a small one is several times faster on a CPU.
        own = params["comparator"]["params"]
        halves = (own["Dense_0"], stored), (own["Dense_1"], queries)
        earlier, later = jax.lax.optimization_barrier([(x @ half["kernel"] + half["bias"]).T for half, x in halves])
        units = (own["weights"][i] * nn.relu(earlier[i] + later[i][:, None]) for i in range(len(later)))
        return jax.nn.sigmoid(sum(units, own["bias"]))

    def reward(self, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[EmbeddingState, Array]:
        phi, next_phi = self.embedding.embed_steps(state.params, trajectory)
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
        phi = self.embedding.embed(params, trajectory.spec, trajectory.obs)
        logits = self.reachability(params, phi, at_times(phi, jnp.minimum(partners, end)))
        valid = partners <= end
        losses = jnp.where(valid, optax.sigmoid_binary_cross_entropy(logits, is_near), 0)
        loss = (losses.sum((1, 2)) / jnp.maximum(valid.sum((1, 2)), 1)).mean()
        return loss, {"reachability_loss": loss}
