"""An agent as one function in `jax.export`'s format, which holds its weights and needs nothing of ours."""

import json
from typing import TYPE_CHECKING, Any

import jax
import jax.export
import jax.numpy as jnp

from jaxplore.networks.policy import Memory
from jaxplore.types import Array, PyTree, Spec

if TYPE_CHECKING:
    from jaxplore.networks.agent import Agent

_PLATFORMS = "cpu", "cuda", "rocm", "tpu"


def serialised(agent: "Agent", spec: Spec, batch: int | None) -> bytes:
    """Of `(obs, memory, key) -> (action, memory)`. The memory is one vector, and zeros start an episode."""
    core, no_action = agent.initial_memory()

    def act(obs: PyTree, packed: Array, key: Array) -> tuple[Array, Array]:
        previous = packed[core.size :].reshape(no_action.shape).astype(no_action.dtype) + no_action
        memory = Memory(packed[None, : core.size], previous)
        action, memory = agent.act(obs, memory, jax.random.wrap_key_data(key, impl="threefry2x32"))
        parts = memory.core, memory.action - no_action
        return action, jnp.concatenate([part.ravel().astype(jnp.float32) for part in parts])

    def act_in_each(obs: PyTree, packed: Array, key: Array) -> tuple[Array, Array]:
        return jax.vmap(act)(obs, packed, jax.random.split(key, len(packed)))

    inputs = _observation(spec), jax.ShapeDtypeStruct((core.size + no_action.size,), jnp.float32)
    if batch:
        inputs = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct((batch, *leaf.shape), leaf.dtype), inputs)
    export = jax.export.export(jax.jit(act_in_each if batch else act), platforms=_PLATFORMS)
    return bytes(export(*inputs, jax.ShapeDtypeStruct((2,), jnp.uint32)).serialize())


def _observation(spec: Spec) -> PyTree:
    """As the task gives it, or as networks read it where it holds text or a choice of spaces."""
    if spec.obs_form and not any(f'"kind": "{kind}"' in spec.obs_form for kind in ("text", "one_of")):
        return _of_form(json.loads(spec.obs_form))
    return jax.ShapeDtypeStruct(spec.obs_shape, spec.obs_dtype or ("float32" if spec.obs_kind == "vector" else "uint8"))


def _of_form(form: dict[str, Any]) -> PyTree:
    if form["kind"] == "only_part":
        return _of_form(form["part"])
    if form["kind"] == "parts":
        parts = {key: _of_form(part) for key, part in form["parts"]}
        return parts if all(isinstance(key, str) for key in parts) else tuple(parts.values())
    is_bytes = form["kind"] == "picture" and (form["low"], form["high"]) == (0, 255)
    dtype = form.get("dtype") or ("int32" if form["kind"] == "choices" else "uint8" if is_bytes else "float32")
    return jax.ShapeDtypeStruct(tuple(form["shape"]), jax.dtypes.canonicalize_dtype(dtype))
