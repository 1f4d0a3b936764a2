from typing import Any, ClassVar

from jaxplore.envs.base import ALL_SENSORS
from jaxplore.envs.host.options import HostOptions
from jaxplore.envs.options import StepLimit


class GymOptions(HostOptions):
    max_steps: StepLimit | None = None
    """The step limit. By default the environment's own, or 1,000 where it has none and seems endless."""
    end_on_success: bool = True
    """When false an episode of Farama's MiniGrid goes on past its first success. `task_agnostic` turns it off."""
    as_declared: bool = True
    """False is for runs of formats 1 and 2. It takes every uint8 array of two or three axes for a picture with its
    channels last, and the step limit from the task's spec or its first level."""

    simulator: ClassVar[str] = "gym.simulator:Gym"
    extra: ClassVar[str] = "gymnasium"
    listed_ids: ClassVar[dict[str, str]] = {"gym:CartPole-v1": "Or any Gymnasium id with discrete actions"}

    @property
    def _is_grid(self) -> bool:
        """By the name alone, so that reading a config runs none of the task's code."""
        name = self.name.rpartition(":")[2].rpartition("/")[2].strip() if self.as_declared else self.name
        return name.casefold().startswith(("minigrid-", "babyai-"))

    @property
    def sensors(self) -> tuple[str, ...]:
        return ALL_SENSORS if self._is_grid else ()

    def for_workers(self) -> dict[str, Any]:
        return super().for_workers() | {"is_grid": self._is_grid}
