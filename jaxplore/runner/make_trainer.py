"""`make_trainer`: from a config to the pure functions that `train` runs."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.agents.agent import Agent
from jaxplore.config import plugins
from jaxplore.config.layers import Source
from jaxplore.errors import UsageError, warn
from jaxplore.experiment.resolving import Config, resolve
from jaxplore.loading.saved_agents import first_weights, inherited_obs_form, load_explorer
from jaxplore.metrics.columns import derived
from jaxplore.training.trainer import Hyperparameters, Trainer, TrainState
from jaxplore.types import Array, PyTree


class StandaloneTrainer(Trainer):
    """What `make_trainer` returns. `init` and `update` are pure, so they can be jitted, vmapped and scanned.

    Attributes:
        num_updates: How many updates make up the config's budget.
        frames_per_update: The environments times the steps of an unroll.
    """

    first_weights: Callable[[Any], PyTree] | None = None
    """By seed, the parameters that `init` puts in place of fresh ones."""

    def init(self, seed: int | Array) -> TrainState:
        """Make the state that `train` starts a seed from.

        Args:
            seed: One whole number, which may be traced.

        Returns:
            The whole state of that agent, as one pytree.
        """
        given: Any = seed if isinstance(seed, jax.Array) else np.asarray(seed)
        is_whole = given.shape == () and jnp.issubdtype(given.dtype, jnp.integer)
        if not is_whole or not (isinstance(given, jax.core.Tracer) or 0 <= int(given) < 2**32):
            raise UsageError(f"A seed is one whole number from 0 to {2**32 - 1:,}. For several, vmap `init`.")
        seed = jnp.asarray(seed, jnp.uint32)
        hyperparameters = Hyperparameters.of(self.variant, 0)._replace(seed=seed)
        state = self.start(hyperparameters, self.explorer and self.explorer.params_for(seed))
        if self.first_weights:
            return state._replace(learner=state.learner.with_weights(self.first_weights(seed)))
        return state

    def update(self, state: TrainState) -> tuple[TrainState, dict[str, Array]]:
        """Act for one unroll, and learn from it.

        Args:
            state: What `init` or the last `update` gave.

        Returns:
            The next state, and a scalar for each column of `metrics.csv`. A mean over episodes is NaN where
            `scored_episodes` is 0.
        """
        state, totals = self.update_with_totals(state)
        means = {name: jnp.where(weight > 0, total / weight, jnp.nan) for name, (total, weight) in totals.items()}
        means |= derived(means)
        return state, means | {name: means[name].astype(jnp.int32) for name in ("episodes", "scored_episodes")}

    def agent(self, state: TrainState) -> Agent:
        """Take the policy out of a state.

        Args:
            state: One seed's state.

        Returns:
            The `Agent`, as `load_agent` gives it.
        """
        return Agent(self.policy, state.learner.params)


def make_trainer(config: Source | Config = None, **overrides: Any) -> StandaloneTrainer:
    """Make the pure functions that `train` runs, for a loop of your own. They write nothing.

    Args:
        config: The name of a preset, the path of a YAML file, or a mapping. By default every key has its default. It
            must have one variant.
        **overrides: Top-level keys of the config, as for `train`.

    Returns:
        The trainer. Its `init` takes the seed.
    """
    overrides = {key: value for key, value in overrides.items() if key not in ("resume", "accept_edits")}
    plugins.forget_edited()
    resolved = resolve(config, overrides)
    for notice in resolved.notices:
        warn(notice)
    variants = resolved.variants
    if len(variants) > 1:
        raise UsageError(f"A trainer is for one variant, and this config has {len(variants)}: {'; '.join(variants)}.")
    (variant,) = variants.values()
    variant.env.prepare_devices()
    variant = variant.reading_as(inherited_obs_form(variant))
    explorer = load_explorer(variant, False, resolved.seeds)
    trainer = StandaloneTrainer(variant, explorer, log=resolved.log)
    trainer.first_weights = first_weights(variant, trainer.policy, False, resolved.seeds)
    return trainer
