"""A trained policy that acts in one environment."""

import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp

from jaxplore.config.plugins import load, name_of
from jaxplore.errors import UsageError
from jaxplore.networks.policy import Memory, NetworkOptions, Policy
from jaxplore.types import Array, Key, PyTree, Spec

_OWN_PARTS = "encoding", "distribution"


def describe_policy(policy: Policy) -> dict[str, Any]:
    """Enough to rebuild it without its environment or its bonus, which may be a user's own code."""
    spec = {name: value for name, value in vars(policy.spec).items() if value is not None}
    for name in spec.keys() & _OWN_PARTS:
        spec[name] = {"class": name_of(type(spec[name])), "settings": spec[name].model_dump(mode="json")}
    return {
        "network": policy.options.model_dump(mode="json"),
        "spec": spec,
        "value_heads": policy.value_heads,
        "explorer": policy.explorer and describe_policy(policy.explorer),
    }


def rebuild_policy(description: Mapping[str, Any]) -> Policy:
    spec: dict[str, Any] = {name: tuple(x) if isinstance(x, list) else x for name, x in description["spec"].items()}
    for name in spec.keys() & _OWN_PARTS:
        spec[name] = load(spec[name]["class"]).model_validate(spec[name]["settings"])
    return Policy(
        NetworkOptions.model_validate(description["network"]),
        Spec(**spec),
        description["value_heads"],
        description["explorer"] and rebuild_policy(description["explorer"]),
    )


@functools.partial(jax.jit, static_argnums=0)
def _act(policy: Policy, params: PyTree, obs: Array, memory: Memory, key: Key) -> tuple[Array, Memory]:
    outputs = policy.look(params, memory, obs[None], jnp.zeros(1, bool))
    action = policy.distribution.sample(outputs.logits, policy.distribution.noise(key, (1,)))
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
