"""The `env` section: which keys it has depends on the kind of id."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, create_model, field_validator

from jaxplore.config.env_ids import MINIGRID_SENSORS, parse_task_id
from jaxplore.config.options import Options, validate
from jaxplore.config.plugins import describe, load_class
from jaxplore.errors import UsageError

DEFAULT_ENV = "MiniGrid-KeyCorridorS3R3-v0"
StepLimit = Annotated[int, Field(ge=1, le=100_000)]


class EnvOptions(Options):
    id: str = DEFAULT_ENV
    """An id from `jaxplore list envs`, or `module:Class` for your own Task or Env."""

    @property
    def sensors(self) -> tuple[str, ...]:
        return load_class(self.id).sensors  # type: ignore[attr-defined]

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


@functools.cache
def _schema_with_fields_of(own_class: type[Options]) -> type[EnvOptions]:
    if not (hasattr(own_class, "generate") or hasattr(own_class, "reset")):
        raise UsageError(f"{own_class.__name__} must be a subclass of jaxplore's Env or Task.")
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in own_class.model_fields.items()}
    base = MiniGridOptions if hasattr(own_class, "generate") else EnvOptions
    return create_model(f"{own_class.__name__}Options", __base__=base, **fields)


def env_schema(env_id: str) -> tuple[str, type[EnvOptions]]:
    """The id in its usual spelling, and the schema of its section."""
    if ":" in env_id:
        return env_id.strip(), _schema_with_fields_of(load_class(env_id.strip()))
    return parse_task_id(env_id).id, MiniGridOptions


def env_options(settings: Mapping[str, Any]) -> EnvOptions:
    env_id, schema = env_schema(str(settings.get("id", DEFAULT_ENV)))
    return validate(schema, {**settings, "id": env_id}, "env")


def env_settings(env: Options) -> dict[str, Any]:
    """The section that stands for an Env or Task object."""
    if made_from := getattr(env, "made_from", None):
        return made_from.model_dump()
    name, settings = describe(env)
    return {"id": name, **settings}


def check_sensors(bonus: Any, env: EnvOptions) -> None:
    if lacking := [sensor for sensor in bonus.sensors if sensor not in env.sensors]:
        name = bonus.name or type(bonus).__name__
        raise UsageError(f"The bonus {name} needs the {lacking[0]} sensor, which {env.id} lacks.")
