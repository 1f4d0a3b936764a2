"""The learners, and the return estimators under them."""

from collections.abc import Mapping
from typing import Any

from jaxplore.config.options import validate
from jaxplore.errors import unknown
from jaxplore.learners.base import Learner
from jaxplore.learners.impala import Impala
from jaxplore.learners.ppo import PPO

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO, "impala": Impala}


def learner_from(settings: Mapping[str, Any]) -> Learner:
    typed = str(settings.get("name", "ppo")).strip()
    if (name := typed.casefold()) not in LEARNERS:
        raise unknown("learner", typed, LEARNERS)
    return validate(LEARNERS[name], {**settings, "name": name}, "learner", name)
