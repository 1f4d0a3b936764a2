"""`make_trainer`: from a config to the pure functions that `train` runs."""

from typing import Any

from jaxplore.config import plugins
from jaxplore.config.layers import Source
from jaxplore.errors import UsageError, warn
from jaxplore.runs.config import Config, resolve
from jaxplore.runs.saved_agents import first_weights, inherited_obs_form, load_explorer
from jaxplore.training.trainer import Trainer


def make_trainer(config: Source | Config = None, **overrides: Any) -> Trainer:
    """The trainer of one variant, from the arguments of `train`. It writes nothing, and `init` takes the seed."""
    overrides = {key: value for key, value in overrides.items() if key not in ("resume", "accept_edits")}
    plugins.forget_edited()
    resolved = resolve(config, overrides)[0]
    for notice in resolved.notices:
        warn(notice)
    variants = resolved.variants
    if len(variants) > 1:
        raise UsageError(f"A trainer is for one variant, and this config has {len(variants)}: {'; '.join(variants)}.")
    (variant,) = variants.values()
    variant.env.prepare_devices()
    variant = variant.reading_as(inherited_obs_form(variant))
    trainer = Trainer(variant, load_explorer(variant, False, resolved.seeds), log_exploration=resolved.log.exploration)
    trainer.first_weights = first_weights(variant, trainer.policy, False, resolved.seeds)
    return trainer
