"""The learners, and what a learner of your own is written with. See docs/learners.md."""

from collections.abc import Mapping
from typing import Any

from jaxplore.config.plugins import from_registry
from jaxplore.learners.base import Experience, Learner, LearnerState, Schedule
from jaxplore.learners.impala import Impala
from jaxplore.learners.ppo import PPO
from jaxplore.learners.pqn import PQN
from jaxplore.networks.policy import Outputs, Policy

__all__ = ["Experience", "LearnerState", "Outputs", "Policy", "Schedule"]

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO, "impala": Impala, "pqn": PQN}


def learner_from(settings: Mapping[str, Any]) -> Learner:
    return from_registry("learner", {"name": "ppo", **settings}, LEARNERS, Learner)
