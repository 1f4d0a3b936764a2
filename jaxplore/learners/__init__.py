"""PPO and IMPALA, and the return estimators under them."""

from jaxplore.learners.base import Learner
from jaxplore.learners.impala import Impala
from jaxplore.learners.ppo import PPO

LEARNER_CLASSES: dict[str, type[Learner]] = {"ppo": PPO, "impala": Impala}
