"""Running statistics of vector observations. They lie among a network's parameters, and so go wherever those do."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxplore.types import Array, PyTree

STATISTICS = "input_statistics"
_MOST_DEVIATIONS = 5


def standardised(module: nn.Module, obs: Array) -> Array:
    """Each number of `obs` [N, ...] in deviations from its mean. Until `absorb` has run, it is as it came."""
    zeros = jnp.zeros(obs.shape[1:], jnp.float32)
    statistics = module.param(STATISTICS, lambda _: {"count": jnp.float32(0), "mean": zeros, "variance": zeros})
    count, mean, variance = (jax.lax.stop_gradient(statistics[name]) for name in ("count", "mean", "variance"))
    # The floor keeps the rounding errors of a constant reading from being blown up into a signal.
    deviation = jnp.maximum(jnp.sqrt(variance), 1e-5 * jnp.abs(mean) + 1e-15)
    return jnp.where(count > 0, jnp.clip((obs - mean) / deviation, -_MOST_DEVIATIONS, _MOST_DEVIATIONS), obs)


def absorb(tree: PyTree, obs: Array) -> PyTree:
    """`tree`, with `obs` [T, B, ...] added to the statistics of every encoder in it. Each step weighs the same."""

    def is_encoder(node: Any) -> bool:
        # A user's network of some other input keeps its empty statistics.
        return isinstance(node, dict) and STATISTICS in node and node[STATISTICS]["mean"].shape == obs.shape[2:]

    def added(old: dict[str, Array]) -> dict[str, Array]:
        values = obs.reshape(-1, *obs.shape[2:]).astype(jnp.float32)
        count = old["count"] + len(values)
        share, shift = len(values) / count, values.mean(0) - old["mean"]
        variance = (1 - share) * (old["variance"] + share * shift**2) + share * values.var(0)
        return {"count": count, "mean": old["mean"] + share * shift, "variance": variance}

    return jax.tree.map(
        lambda node: node | {STATISTICS: added(node[STATISTICS])} if is_encoder(node) else node,
        tree,
        is_leaf=is_encoder,
    )
