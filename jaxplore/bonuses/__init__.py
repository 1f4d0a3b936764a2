"""Exploration bonuses. `make_bonus` builds one from its name."""

import pkgutil
from typing import Any

from jaxplore.bonuses.base import Bonus
from jaxplore.config.bonuses import BONUSES, BonusOptions, bonus_options


def make_bonus(name: str, **options: Any) -> Bonus:
    """A bonus with its defaults. `options` are the keys of a config's `bonus` section."""
    return build_bonus(bonus_options({**options, "name": name}))


def build_bonus(options: BonusOptions) -> Bonus:
    if isinstance(options, Bonus):
        return options
    implementation = pkgutil.resolve_name(f"jaxplore.bonuses.{BONUSES[options.name].implementation}")
    return implementation.model_construct(**dict(options))
