"""Embeddings trained by SimCLR, with nearness in time in place of image augmentation."""

import jax
import jax.numpy as jnp
import optax

from jaxplore.bonuses.embedding import EmbeddingBonus, EmbeddingState, at_times, episode_bounds
from jaxplore.config.bonuses import SimCLROptions
from jaxplore.types import Array, Key, Metrics, PyTree, Trajectory


def _unit(vectors: Array) -> Array:
    return vectors * jax.lax.rsqrt(jnp.square(vectors).sum(-1, keepdims=True) + 1e-12)


def nt_xent(past: Array, future: Array, temperature: Array | float) -> Array:
    """The loss of N positive pairs, each [N, size]. The other 2N - 2 samples are a sample's negatives."""
    samples = _unit(jnp.concatenate([past, future]))
    index = jnp.arange(len(samples))
    logits = jnp.where(index[:, None] == index, -1e9, samples @ samples.T / temperature)
    return optax.softmax_cross_entropy_with_integer_labels(logits, jnp.roll(index, len(past))).mean()


class SimCLR(SimCLROptions, EmbeddingBonus):
    def distance(self, a: Array, b: Array) -> Array:
        """(1 - cos) / 2, written as a difference so that equal embeddings give exactly zero."""
        return jnp.square(_unit(a) - _unit(b)).sum(-1) / 4

    def distances(self, queries: Array, stored: Array) -> Array:
        return jnp.maximum(1 - jnp.matmul(_unit(queries), _unit(stored).T, precision="highest"), 0) / 2

    def pair_times(self, first: Array, key: Key) -> Array:
        """The steps [2, N, B] just before and just after N anchors. A pair never spans two episodes."""
        steps, num_envs = first.shape
        count = min(steps, max(2, steps // (4 * self.reach)))
        anchor_key, offset_key = jax.random.split(key)
        anchors = jnp.argsort(jax.random.bits(anchor_key, (steps, num_envs)), axis=0)[:count]
        back, ahead = jax.random.randint(offset_key, (2, count, num_envs), self.min_offset, self.reach + 1)
        start, end = (at_times(bound, anchors) for bound in episode_bounds(first))
        return jnp.stack([jnp.maximum(anchors - back, start), jnp.minimum(anchors + ahead, end)])

    def loss(self, params: PyTree, state: EmbeddingState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        """NT-Xent within each environment's unroll."""
        pairs = at_times(trajectory.obs, self.pair_times(trajectory.first, key))
        past, future = self.embed(params, trajectory.spec, pairs)
        loss = jax.vmap(nt_xent, (1, 1, None))(past, future, self.temperature).mean()
        return loss, {"contrastive_loss": loss}
