"""The keys of the `env` section: those of any environment, and those of our MiniGrid engine."""

from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator

from jaxplore.config.env_ids import MINIGRID_SENSORS
from jaxplore.config.options import Options, validate
from jaxplore.config.plugins import load_class

DEFAULT_ENV = "MiniGrid-KeyCorridorS3R3-v0"
StepLimit = Annotated[int, Field(ge=1, le=100_000)]


class EnvOptions(Options):
    id: str = DEFAULT_ENV
    """An id from `jaxplore list envs`, or `module:Class` for your own Task or Env."""

    of_the_machine: ClassVar[set[str]] = set()
    """Keys that do not change a result, so that a resumed run may change them."""
    usual_episodes: ClassVar[int] = 100
    """How many an evaluation plays."""

    @property
    def sensors(self) -> tuple[str, ...]:
        return load_class(self.id).sensors  # type: ignore[attr-defined]

    @property
    def figure_sensors(self) -> tuple[str, ...]:
        """What figures may read, and no bonus."""
        return ("pose", "world") if self.sensors is MINIGRID_SENSORS else ()

    def coefficients(self) -> dict[str, Any]:
        return {}  # An environment's floats may set shapes.

    def own_object(self) -> Any:
        """The user's own Task or Env, with its settings."""
        own_class = load_class(self.id)
        return validate(own_class, {name: getattr(self, name) for name in own_class.model_fields}, "env")


class MiniGridOptions(EnvOptions):
    view_size: Annotated[int, Field(ge=3, le=31)] = 7
    """The side of the agent's view. It is odd."""
    max_steps: StepLimit | None = None
    """The step limit, which also scales the reward. By default Farama's for the task."""
    see_through_walls: bool | None = None
    """Turns occlusion off. By default only the Empty tasks do."""
    end_on_success: bool = True
    """When false the episode goes on, and only its first success is rewarded. `task_agnostic` turns it off."""

    @field_validator("view_size")
    @classmethod
    def _is_odd(cls, size: int) -> int:
        if size % 2 == 0:
            raise ValueError(f"it must be odd, not {size}.")
        return size

    @property
    def sensors(self) -> tuple[str, ...]:
        return MINIGRID_SENSORS
