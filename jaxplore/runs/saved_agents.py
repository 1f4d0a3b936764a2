"""The agents of an earlier run, as a frozen explorer or as the weights to start from."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.config.layers import flatten
from jaxplore.errors import UsageError, warn
from jaxplore.networks.policy import Policy, mismatch
from jaxplore.runs.run import Run, is_finite
from jaxplore.training.flat import names
from jaxplore.training.trainer import SavedAgents
from jaxplore.training.variant import Variant
from jaxplore.types import PyTree

_FREE_TO_CHANGE = "head_init", "dtype"


def load_explorer(variant: Variant, trust: bool = False, seeds: Sequence[int] | None = None) -> SavedAgents | None:
    if not variant.explorer:
        return None
    return _load("explorer", Run(variant.explorer, trust), variant.explorer_variant, seeds)


def first_weights(
    variant: Variant, policy: Policy, trust: bool = False, seeds: Sequence[int] | None = None
) -> Callable[[Any], PyTree] | None:
    """By seed, the layers of `policy` that come from `variant.init`."""
    if not variant.init:
        return None
    run = Run(variant.init, trust)
    saved = _load("agent", run, variant.init_variant, seeds)
    if fault := mismatch(saved.policy.spec, policy.spec) or _other_network(saved.policy, policy):
        raise UsageError(f"The agent in {run.path} cannot start a run on {variant.env.id}: {fault}.")
    left_out = {"explorer"}
    if saved.policy.value_heads != policy.value_heads:
        warn(f"The agent in {run.path} differs in bonus.separate_value, so the value head starts afresh.")
        left_out.add("values")

    def kept(params: PyTree) -> PyTree:
        return {name: layer for name, layer in params.items() if name not in left_out}

    old, new = (
        {name: leaf.shape for name, leaf in names(kept(jax.eval_shape(each.initial_params, jax.random.key(0)))).items()}
        for each in (saved.policy, policy)
    )
    if unlike := [name for name in old | new if old.get(name) != new.get(name)]:
        raise UsageError(f"The agent in {run.path} reads its task in another way: its {unlike[0]} does not fit.")
    return lambda seed: kept(saved.params_for(seed))


def _other_network(saved: Policy, wanted: Policy) -> str | None:
    if saved.explorer and not wanted.explorer:
        return "it acted together with an explorer, so set the same explorer here"
    old, new = (flatten(each.options.model_dump(mode="json", exclude={*_FREE_TO_CHANGE})) for each in (saved, wanted))
    unlike = [f"network.{key}={old.get(key)}" for key in old | new if old.get(key) != new.get(key)]
    return f"it has another network. Set {' and '.join(unlike)}" if unlike else None


def _load(role: str, run: Run, variant: str | None, seeds: Sequence[int] | None) -> SavedAgents:
    """A seed takes the agent of the same seed where there is one, or else the agents in turn.

    Those that `seeds` take, by default all, must not have diverged.
    """
    agent = functools.cache(lambda seed: run._agent(seed, variant))

    def taken_by(seed: int) -> int:
        return seed if seed in run.seeds else run.seeds[seed % len(run.seeds)]

    for taken in map(taken_by, seeds or run.seeds):
        if not is_finite(agent(taken).params):
            raise UsageError(f"The {role} in {run.path}, seed {taken}, diverged: its weights are NaN or infinite.")

    def params_for(seed: Any) -> PyTree:
        with jax.ensure_compile_time_eval():
            if isinstance(seed, int):
                return agent(taken_by(seed)).params
            every = jax.tree.map(lambda *leaves: jnp.stack(leaves), *(agent(each).params for each in run.seeds))
        is_same = np.array(run.seeds, np.uint32) == seed
        index = jnp.where(is_same.any(), is_same.argmax(), (seed % len(run.seeds)).astype(int))
        return jax.tree.map(lambda leaf: leaf[index], every)

    return SavedAgents(agent(run.seeds[0])._policy, params_for)
