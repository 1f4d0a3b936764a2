"""Exploration in reinforcement learning, end to end in JAX.

Names are imported on first use, so that the command line can answer without loading JAX.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxplore.bonuses import make_bonus
    from jaxplore.bonuses.base import Bonus, LearnedBonus
    from jaxplore.envs import make
    from jaxplore.envs.base import Env
    from jaxplore.errors import RunError, UsageError
    from jaxplore.runs.run import load_agent, load_run
    from jaxplore.runs.train import train
    from jaxplore.training.conformance import check_bonus
    from jaxplore.types import Spec, Step, Trajectory

_HOMES = {
    "bonuses": ("make_bonus",),
    "bonuses.base": ("Bonus", "LearnedBonus"),
    "envs": ("make",),
    "envs.base": ("Env",),
    "errors": ("RunError", "UsageError"),
    "runs.run": ("load_agent", "load_run"),
    "runs.train": ("train",),
    "training.conformance": ("check_bonus",),
    "types": ("Spec", "Step", "Trajectory"),
}

__all__ = [
    "Bonus",
    "Env",
    "LearnedBonus",
    "RunError",
    "Spec",
    "Step",
    "Trajectory",
    "UsageError",
    "check_bonus",
    "load_agent",
    "load_run",
    "make",
    "make_bonus",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("jaxplore")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"jaxplore.{home}"), name)
    raise AttributeError(f"module 'jaxplore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
