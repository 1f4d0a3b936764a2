"""Training an embedding by SimCLR's loss, with nearness in time in place of image augmentation."""

from typing import Annotated

import chex
import jax
import jax.numpy as jnp
import optax
from pydantic import Field

from jaxplore.config.options import Count, Positive
from jaxplore.config.parts import Part
from jaxplore.parts.embedding import Embedding, at_times, episode_bounds
from jaxplore.types import Array, Key, Metrics, PyTree, Trajectory


def _unit(vectors: Array) -> Array:
    return vectors * jax.lax.rsqrt(jnp.square(vectors).sum(-1, keepdims=True) + 1e-12)


def nt_xent(past: Array, future: Array, temperature: Array | float) -> Array:
    """The loss of N positive pairs, each [N, size]. The other 2N - 2 samples are a sample's negatives."""
    chex.assert_equal_shape([past, future])
    samples = _unit(jnp.concatenate([past, future]))
    index = jnp.arange(len(samples))
    logits = jnp.where(index[:, None] == index, -1e9, samples @ samples.T / temperature)
    return optax.softmax_cross_entropy_with_integer_labels(logits, jnp.roll(index, len(past))).mean()


class SimCLR(Part):
    temperature: Positive = 0.1
    """NT-Xent's tau."""
    reach: Count = 2
    """k: a positive pair lies up to this many steps before and after its anchor."""
    min_offset: Annotated[int, Field(ge=0, le=1)] = 1
    """Offsets start at 1 in the paper's text, and at 0 in its figure."""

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

    def loss(self, params: PyTree, embedding: Embedding, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        """NT-Xent within each environment's unroll."""
        pairs = at_times(trajectory.obs, self.pair_times(trajectory.first, key))
        past, future = embedding.embed(params, trajectory.spec, pairs)
        loss = jax.vmap(nt_xent, (1, 1, None))(past, future, self.temperature).mean()
        return loss, {"contrastive_loss": loss}
