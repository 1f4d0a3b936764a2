"""A trained policy that acts in one environment."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp

from jaxplore.config.networks import NetworkOptions
from jaxplore.errors import UsageError
from jaxplore.networks.policy import Memory, Policy
from jaxplore.types import Array, Key, PyTree, Spec


def describe_policy(policy: Policy) -> dict[str, Any]:
    """Enough to rebuild it without its environment or its bonus, which may be a user's own code."""
    return {
        "network": policy.options.model_dump(mode="json"),
        "spec": dataclasses.asdict(policy.spec),
        "value_heads": policy.value_heads,
        "explorer": policy.explorer and describe_policy(policy.explorer),
    }


def rebuild_policy(description: Mapping[str, Any]) -> Policy:
    spec: dict[str, Any] = {name: tuple(x) if isinstance(x, list) else x for name, x in description["spec"].items()}
    return Policy(
        NetworkOptions.model_validate(description["network"]),
        Spec(**spec),
        description["value_heads"],
        description["explorer"] and rebuild_policy(description["explorer"]),
    )


@functools.partial(jax.jit, static_argnums=0)
def _act(policy: Policy, params: PyTree, obs: Array, memory: Memory, key: Key) -> tuple[Array, Memory]:
    outputs = policy.look(params, memory, obs[None], jnp.zeros(1, bool))
    action = jax.random.categorical(key, outputs.logits).astype(jnp.int32)
    return action[0], Memory(outputs.cores, action)


class Agent:
    def __init__(self, policy: Policy, params: PyTree) -> None:
        self._policy, self.params = policy, params

    def initial_memory(self) -> Memory:
        """The memory for the start of an episode."""
        return self._policy.initial_memory(1)

    def act(self, obs: Any, memory: Memory, key: Key) -> tuple[Array, Memory]:
        """Sample an action for one observation. It works under `jit` and `vmap`."""
        if isinstance(obs, Mapping):
            raise UsageError('The agent acts on an array. From Farama\'s minigrid, pass obs["image"].')
        if (shape := jnp.shape(obs)) != self._policy.spec.obs_shape:
            raise UsageError(f"The agent acts on one observation of shape {self._policy.spec.obs_shape}, not {shape}.")
        return _act(self._policy, self.params, obs, memory, key)
