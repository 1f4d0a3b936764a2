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
    """A network phi that maps an observation to a vector.

    As in every part with networks, `init` returns a dict of parameters by name. Merge the dicts of all parts into the
    bonus's `params`, and pass that whole dict to the other methods.
    """

    network: EncoderOptions = EncoderOptions(widths=(64,))
    """The embedding's encoder. On a grid, it sees the colour of every object."""
    embedding_size: EmbeddingSize = 32
    """The width of the embedding's final linear layer. With 0, the encoder's output is the embedding."""

    def init(self, key: Key, spec: Spec) -> tuple[dict[str, PyTree], int]:
        """Initialise the network.

        Args:
            key: A JAX random key.
            spec: The environment's `Spec`.

        Returns:
            Its parameters, as `{"embedding": ...}`.
            The length of an embedding, `size`.
        """
        phi, params = EmbeddingNetwork(self.network, spec, self.embedding_size).init_with_output(
            key, blank_observation(spec)
        )
        return {"embedding": params}, len(phi)

    def embed(self, params: PyTree, spec: Spec, obs: Array) -> Array:
        """Embed observations.

        Args:
            params: The bonus's whole dict of parameters.
            spec: The environment's `Spec`.
            obs: Observations, `[..., *obs_shape]`.

        Returns:
            Their embeddings, `[..., size]`.
        """
        return jnp.asarray(EmbeddingNetwork(self.network, spec, self.embedding_size).apply(params["embedding"], obs))

    def features(self, params: PyTree, spec: Spec, obs: Array) -> Array:
        """Compute what the embedding's final linear layer reads, for a further head of your own.

        Args:
            params: The bonus's whole dict of parameters.
            spec: The environment's `Spec`.
            obs: Observations, `[..., *obs_shape]`.

        Returns:
            The encoder's output, `[..., width]`.
        """
        return jnp.asarray(EmbeddingNetwork(self.network, spec, 0).apply(params["embedding"], obs))

    def embed_steps(self, params: PyTree, trajectory: Trajectory) -> tuple[Array, Array]:
        """Embed the observations before and after each step of an unroll.

        Args:
            params: The bonus's whole dict of parameters.
            trajectory: One unroll. Its arrays start with the axes `[T, B]`.

        Returns:
            The embeddings of `trajectory.obs`, `[T, B, size]`.
            The embeddings of `trajectory.next_obs`, `[T, B, size]`.
        """
        phi, next_phi = self.embed(params, trajectory.spec, jnp.stack([trajectory.obs, trajectory.next_obs]))
        return phi, next_phi

    def distance(self, a: Array, b: Array) -> Array:
        """Compute the Euclidean distance between matching embeddings. `Dynamics` and `SimCLR` have their own distances.

        Args:
            a: Embeddings, `[..., size]`.
            b: The embeddings to compare them with, `[..., size]`.

        Returns:
            The distances, `[...]`.
        """
        return norm(a - b)


def norm(vectors: Array, squared: bool = False) -> Array:
    """The Euclidean norm over the last axis, with a gradient of zero at zero."""
    square = jnp.square(vectors).sum(-1)
    return square if squared else jnp.where(square == 0, 0, jnp.sqrt(jnp.where(square == 0, 1, square)))


def distances(queries: Array, stored: Array, squared: bool = False) -> Array:
    """The Euclidean distance from each of [T, size] to each of [N, size]."""
    # Centring keeps the digits that the expansion would cancel.
    queries, stored = queries - queries[0], stored - queries[0]
    products = jnp.matmul(queries, stored.T, precision="highest")
    squares = jnp.square(queries).sum(-1)[:, None] + jnp.square(stored).sum(-1) - 2 * products
    return jnp.maximum(squares, 0) if squared else jnp.sqrt(jnp.maximum(squares, 1e-20))


def episode_bounds(first: Array) -> tuple[Array, Array]:
    """For each step [T, B], return the times of the first and last steps of its episode within the unroll."""
    time = jnp.arange(len(first))[:, None]
    start = jax.lax.cummax(jnp.where(first, time, 0))
    end = jax.lax.cummin(jnp.where(jnp.roll(first, -1, 0), time, len(first) - 1), reverse=True)
    return start, end


def at_times(values: Array, times: Array) -> Array:
    """Index `values` [T, B, ...] along time, with separate `times` [..., B] for each environment."""
    return values[times, jnp.arange(values.shape[1])]
