"""`make_trainer`: from a config to the pure functions that `train` runs."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.config.layers import Source
from jaxplore.errors import UsageError, warn
from jaxplore.runs.config import Config, resolve
from jaxplore.runs.run import Run, is_finite
from jaxplore.training.trainer import Explorer, Trainer
from jaxplore.training.variant import Variant
from jaxplore.types import PyTree


def make_trainer(config: Source | Config = None, **overrides: Any) -> Trainer:
    """The trainer of one variant, from the arguments of `train`. It writes nothing, and `init` takes the seed."""
    overrides.pop("resume", None)
    resolved = resolve(config, overrides)[0]
    for notice in resolved.notices:
        warn(notice)
    variants = resolved.variants
    if len(variants) > 1:
        raise UsageError(f"A trainer is for one variant, and this config has {len(variants)}: {'; '.join(variants)}.")
    (variant,) = variants.values()
    variant.env.prepare_devices()
    return Trainer(variant, load_explorer(variant))


def load_explorer(variant: Variant, trust: bool = False, seeds: Sequence[int] | None = None) -> Explorer | None:
    """A seed takes the explorer of the same seed where there is one, or else the explorers in turn.

    Those that `seeds` take, by default all, must not have diverged.
    """
    if not variant.explorer:
        return None
    run = Run(variant.explorer, trust)
    agent = functools.cache(lambda seed: run._agent(seed, variant.explorer_variant))

    def taken_by(seed: int) -> int:
        return seed if seed in run.seeds else run.seeds[seed % len(run.seeds)]

    for taken in map(taken_by, seeds or run.seeds):
        if not is_finite(agent(taken).params):
            raise UsageError(f"The explorer in {run.path}, seed {taken}, diverged: its weights are NaN or infinite.")

    def params_for(seed: Any) -> PyTree:
        with jax.ensure_compile_time_eval():
            if isinstance(seed, int):
                return agent(taken_by(seed)).params
            every = jax.tree.map(lambda *leaves: jnp.stack(leaves), *(agent(each).params for each in run.seeds))
        is_same = np.array(run.seeds, np.uint32) == seed
        index = jnp.where(is_same.any(), is_same.argmax(), (seed % len(run.seeds)).astype(int))
        return jax.tree.map(lambda leaf: leaf[index], every)

    return Explorer(agent(run.seeds[0])._policy, params_for)
