from typing import ClassVar

from jaxplore.envs.base import ALL_SENSORS
from jaxplore.envs.host.options import HostOptions
from jaxplore.envs.options import StepLimit


class GymOptions(HostOptions):
    max_steps: StepLimit | None = None
    """The step limit. By default the environment's own, or 1,000 where it has none."""

    extra: ClassVar[str] = "gymnasium"
    listed_ids: ClassVar[dict[str, str]] = {"gym:CartPole-v1": "Or any Gymnasium id with discrete actions"}

    @property
    def _is_grid(self) -> bool:
        return self.name.casefold().startswith(("minigrid-", "babyai-"))

    @property
    def simulator(self) -> str:  # type: ignore[override]
        return "gym.simulator:FaramaGrid" if self._is_grid else "gym.simulator:Gym"

    @property
    def sensors(self) -> tuple[str, ...]:
        return ALL_SENSORS if self._is_grid else ()
