"""`make_trainer`: from a config to the pure functions that `train` runs."""

from typing import Any

from jaxplore.config.layers import Source
from jaxplore.errors import UsageError, warn
from jaxplore.runs.config import Config, resolve
from jaxplore.runs.saved_agents import first_weights, load_explorer
from jaxplore.training.trainer import Trainer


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
    trainer = Trainer(variant, load_explorer(variant), log_exploration=resolved.log.exploration)
    trainer.first_weights = first_weights(variant, trainer.policy)
    return trainer
