"""The `env` section: which keys it has depends on the kind of id."""

import functools
from collections.abc import Mapping
from typing import Any

from pydantic import create_model

from jaxplore.config.env_ids import parse_task_id
from jaxplore.config.env_options import DEFAULT_ENV, EnvOptions, MiniGridOptions
from jaxplore.config.options import Options, validate
from jaxplore.config.plugins import describe, load_class
from jaxplore.config.simulators import PREFIXES
from jaxplore.errors import UsageError, unknown


@functools.cache
def _schema_with_fields_of(own_class: type[Options]) -> type[EnvOptions]:
    if not (hasattr(own_class, "generate") or hasattr(own_class, "reset")):
        raise UsageError(f"{own_class.__name__} must be a subclass of jaxplore's Env or Task.")
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in own_class.model_fields.items()}
    base = MiniGridOptions if hasattr(own_class, "generate") else EnvOptions
    return create_model(f"{own_class.__name__}Options", __base__=base, **fields)


def env_schema(env_id: str) -> tuple[str, type[EnvOptions]]:
    """The id in its usual spelling, and the schema of its section."""
    prefix, colon, name = (part.strip() for part in env_id.partition(":"))
    prefix = prefix.casefold().replace("gymnasium", "gym")
    if colon and (schema := PREFIXES.get(prefix)):
        if not name:
            raise UsageError(f"{env_id!r} needs a name after its colon. `jaxplore list envs` shows some.")
        return f"{prefix}:{schema.spelling(name)}", schema
    if colon and not name.isidentifier() and "." not in prefix:
        raise unknown("kind of environment", prefix, PREFIXES)
    if colon:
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
        raise UsageError(
            f"The bonus {name} needs the {lacking[0]} sensor, which {env.id} lacks. Choose another bonus, such as rnd."
        )
