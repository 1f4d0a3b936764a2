"""A learned embedding phi of observations."""

from typing import Annotated, Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from pydantic import Field

from jaxplore.config.parts import Part
from jaxplore.networks.encoder import Encoder, EncoderOptions, blank_observation
from jaxplore.networks.layers import dense
from jaxplore.types import Array, Key, PyTree, Spec, Trajectory

EmbeddingSize = Annotated[int, Field(ge=0, le=16384)]
_LONGEST_COMPARED_DIRECTLY = 64


class EmbeddingState(NamedTuple):
    params: dict[str, PyTree]
    memory: Any = ()


class EmbeddingNetwork(nn.Module):
    options: EncoderOptions
    spec: Spec
    size: int

    @nn.compact
    def __call__(self, obs: Array) -> Array:
        features = Encoder(self.options, self.spec)(obs)
        return dense(self.size, 1.0)(features) if self.size else features


class Embedding(Part):
    """Like every part with networks, it gives a dict of their parameters by name, and reads the bonus's whole dict."""

    network: EncoderOptions = EncoderOptions(widths=(64,))
    """The embedding network. Its one-hot planes hold every cell's colour."""
    embedding_size: EmbeddingSize = 32
    """The width of a last, linear layer. 0 leaves it out."""

    def init(self, key: Key, spec: Spec) -> tuple[dict[str, PyTree], int]:
        """Its parameters, and the length of an embedding."""
        phi, params = EmbeddingNetwork(self.network, spec, self.embedding_size).init_with_output(
            key, blank_observation(spec)
        )
        return {"embedding": params}, len(phi)

    def embed(self, params: PyTree, spec: Spec, obs: Array) -> Array:
        return jnp.asarray(EmbeddingNetwork(self.network, spec, self.embedding_size).apply(params["embedding"], obs))

    def embed_steps(self, params: PyTree, trajectory: Trajectory) -> tuple[Array, Array]:
        """phi(o) and phi(o'), each [T, B, size]."""
        phi, next_phi = self.embed(params, trajectory.spec, jnp.stack([trajectory.obs, trajectory.next_obs]))
        return phi, next_phi

    def distance(self, a: Array, b: Array) -> Array:
        """Between embeddings [..., size], unless the part that trains them has a distance of its own."""
        return norm(a - b)


def norm(vectors: Array, squared: bool = False) -> Array:
    """The Euclidean norm over the last axis, with a gradient of zero at zero."""
    square = jnp.square(vectors).sum(-1)
    return square if squared else jnp.where(square == 0, 0, jnp.sqrt(jnp.where(square == 0, 1, square)))


def distances(queries: Array, stored: Array, squared: bool = False) -> Array:
    """The Euclidean distance from each of [T, size] to each of [N, size]."""
    on_accelerator = _squares_directly if queries.shape[1] <= _LONGEST_COMPARED_DIRECTLY else _squares_by_product
    squares = jax.lax.platform_dependent(queries, stored, cpu=_squares_by_product, default=on_accelerator)
    return jnp.maximum(squares, 0) if squared else jnp.sqrt(jnp.maximum(squares, 1e-20))


def _squares_by_product(queries: Array, stored: Array) -> Array:
    # Centring keeps the digits that the expansion would cancel.
    queries, stored = queries - queries[0], stored - queries[0]
    products = jnp.matmul(queries, stored.T, precision="highest")
    return jnp.square(queries).sum(-1)[:, None] + jnp.square(stored).sum(-1) - 2 * products


def _squares_directly(queries: Array, stored: Array) -> Array:
    """One kernel that reads `stored` once. The product needs a centred copy of it, and its norms."""
    return jnp.square(queries[:, None] - stored).sum(-1)


def episode_bounds(first: Array) -> tuple[Array, Array]:
    """For each step of an unroll [T, B], the earliest and the latest step of it in the same episode."""
    time = jnp.arange(len(first))[:, None]
    start = jax.lax.cummax(jnp.where(first, time, 0))
    end = jax.lax.cummin(jnp.where(jnp.roll(first, -1, 0), time, len(first) - 1), reverse=True)
    return start, end


def at_times(values: Array, times: Array) -> Array:
    """From `values` [T, B, ...], each environment's own `times` [..., B]."""
    return values[times, jnp.arange(values.shape[1])]
