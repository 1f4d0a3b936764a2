"""Exploration in reinforcement learning, end to end in JAX.

Names are imported on first use, so that a program can still set JAX's environment variables after this import.
"""

import importlib
from typing import TYPE_CHECKING, Any

from jaxplore.system import xla_faults as _xla_faults

if TYPE_CHECKING:
    from jaxplore.bonuses import make_bonus
    from jaxplore.bonuses.base import Bonus, LearnedBonus
    from jaxplore.envs import make
    from jaxplore.envs.base import Env
    from jaxplore.envs.check import check_env
    from jaxplore.errors import RunError, UsageError
    from jaxplore.exchange.to_gymnasium import to_gymnasium
    from jaxplore.learners.base import Learner
    from jaxplore.loading.run import load_agent, load_run
    from jaxplore.runner.make_trainer import make_trainer
    from jaxplore.runner.train import train
    from jaxplore.starts.base import Starts
    from jaxplore.training.check_bonus import check_bonus
    from jaxplore.training.check_learner import check_learner
    from jaxplore.types import Spec, Step, Trajectory

_xla_faults.avoid_faulty_sums()

_HOMES = {
    "bonuses": ("make_bonus",),
    "bonuses.base": ("Bonus", "LearnedBonus"),
    "envs": ("make",),
    "envs.base": ("Env",),
    "envs.check": ("check_env",),
    "errors": ("RunError", "UsageError"),
    "exchange.to_gymnasium": ("to_gymnasium",),
    "learners.base": ("Learner",),
    "runner.make_trainer": ("make_trainer",),
    "loading.run": ("load_agent", "load_run"),
    "runner.train": ("train",),
    "starts.base": ("Starts",),
    "training.check_bonus": ("check_bonus",),
    "training.check_learner": ("check_learner",),
    "types": ("Spec", "Step", "Trajectory"),
}

__all__ = [
    "Bonus", "Env", "LearnedBonus", "Learner", "RunError", "Spec", "Starts", "Step", "Trajectory", "UsageError",
    "check_bonus", "check_env", "check_learner", "load_agent", "load_run", "make", "make_bonus", "make_trainer",
    "to_gymnasium", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("jaxplore")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"jaxplore.{home}"), name)
    raise AttributeError(f"module 'jaxplore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
