"""What the bonuses that learn an embedding of observations share."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.config.bonuses import EmbeddingOptions
from jaxplore.config.networks import EncoderOptions
from jaxplore.networks.encoder import Encoder
from jaxplore.networks.layers import dense
from jaxplore.types import Array, Key, PyTree, Spec, Trajectory


class Embedding(nn.Module):
    options: EncoderOptions
    spec: Spec
    size: int

    @nn.compact
    def __call__(self, obs: Array) -> Array:
        features = Encoder(self.options, self.spec, colours="all")(obs)
        return dense(self.size, 1.0)(features) if self.size else features


class EmbeddingState(NamedTuple):
    params: dict[str, PyTree]
    memory: Any


class EmbeddingBonus(EmbeddingOptions, LearnedBonus):
    """An embedding phi. A subclass says how it is trained, and what is paid for it."""

    def init_heads(self, key: Key, spec: Spec, size: int) -> dict[str, PyTree]:
        """The parameters of the networks that read an embedding of `size` numbers."""
        return {}

    def init_memory(self, key: Key, spec: Spec, size: int, num_envs: int) -> Any:
        return ()

    def init(self, key: Key, spec: Spec, num_envs: int) -> EmbeddingState:
        embedding_key, heads_key, memory_key = jax.random.split(key, 3)
        network = Embedding(self.network, spec, self.embedding_size)
        phi, params = network.init_with_output(embedding_key, jnp.zeros(spec.obs_shape, jnp.uint8))
        return EmbeddingState(
            {"embedding": params, **self.init_heads(heads_key, spec, len(phi))},
            self.init_memory(memory_key, spec, len(phi), num_envs),
        )

    def embed(self, params: PyTree, spec: Spec, obs: Array) -> Array:
        return Embedding(self.network, spec, self.embedding_size).apply(params["embedding"], obs)  # type: ignore[return-value]

    def embed_steps(self, params: PyTree, trajectory: Trajectory) -> tuple[Array, Array]:
        """phi(o) and phi(o'), each [T, B, size]."""
        phi, next_phi = self.embed(params, trajectory.spec, jnp.stack([trajectory.obs, trajectory.next_obs]))
        return phi, next_phi

    def distance(self, a: Array, b: Array) -> Array:
        """Between embeddings [..., size]."""
        return norm(a - b)

    def distances(self, queries: Array, stored: Array) -> Array:
        """`distance` from each of [T, size] to each of [N, size], as one matrix product."""
        # Centring keeps the digits that the expansion would cancel.
        queries, stored = queries - queries[0], stored - queries[0]
        products = jnp.matmul(queries, stored.T, precision="highest")
        return jnp.sqrt(
            jnp.maximum(jnp.square(queries).sum(-1)[:, None] + jnp.square(stored).sum(-1) - 2 * products, 0)
        )


def norm(vectors: Array, squared: bool = False) -> Array:
    """The Euclidean norm over the last axis, with a gradient of zero at zero."""
    square = jnp.square(vectors).sum(-1)
    return square if squared else jnp.where(square == 0, 0, jnp.sqrt(jnp.where(square == 0, 1, square)))


def episode_bounds(first: Array) -> tuple[Array, Array]:
    """For each step of an unroll [T, B], the earliest and the latest step of it in the same episode."""
    time = jnp.arange(len(first))[:, None]
    start = jax.lax.cummax(jnp.where(first, time, 0))
    end = jax.lax.cummin(jnp.where(jnp.roll(first, -1, 0), time, len(first) - 1), reverse=True)
    return start, end


def at_times(values: Array, times: Array) -> Array:
    """From `values` [T, B, ...], each environment's own `times` [..., B]."""
    return values[times, jnp.arange(values.shape[1])]
