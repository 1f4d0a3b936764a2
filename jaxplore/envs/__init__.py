"""Environments: the registry of their families, and `make`."""

import functools
from collections.abc import Mapping
from typing import Any

from pydantic import create_model

from jaxplore.config.options import validate
from jaxplore.config.plugins import load_class, section_of
from jaxplore.envs.base import Env
from jaxplore.envs.host.gym.options import GymOptions
from jaxplore.envs.host.habitat.options import HabitatOptions
from jaxplore.envs.host.mario.options import MarioOptions
from jaxplore.envs.host.miniworld.options import MiniWorldOptions
from jaxplore.envs.minigrid.env import MiniGridOptions
from jaxplore.envs.minigrid.task import Task
from jaxplore.envs.navix import NavixOptions
from jaxplore.envs.options import DEFAULT_ENV, EnvOptions, OwnEnvOptions
from jaxplore.errors import UsageError, unknown

FAMILIES: dict[str, type[EnvOptions]] = {
    "miniworld": MiniWorldOptions,
    "habitat": HabitatOptions,
    "mario": MarioOptions,
    "gym": GymOptions,
    "navix": NavixOptions,
}
"""By the prefix of an id. One without a prefix is a task of our MiniGrid engine."""


def make(env: str | Task, **options: Any) -> Any:
    """The environment for an id or a Task. `options` are the keys of a config's `env` section."""
    return options_for(env, **options).make_env()


def options_for(env: str | Task | Env, /, **options: Any) -> EnvOptions:
    return env_options(({"id": env} if isinstance(env, str) else section_of("env", env)) | options)


def env_options(settings: Mapping[str, Any]) -> EnvOptions:
    env_id, schema = env_schema(str(settings.get("id", DEFAULT_ENV)))
    return validate(schema, {**settings, "id": env_id}, "env")


def env_schema(env_id: str) -> tuple[str, type[EnvOptions]]:
    """The id in its usual spelling, and the keys of its section."""
    prefix, colon, name = (part.strip() for part in env_id.partition(":"))
    prefix = prefix.casefold().replace("gymnasium", "gym")
    if not colon:
        return MiniGridOptions.usual_spelling(env_id), MiniGridOptions
    if prefix in FAMILIES:
        if not name:
            raise UsageError(f"{env_id!r} needs a name after its colon. `jaxplore list envs` shows some.")
        return f"{prefix}:{FAMILIES[prefix].usual_spelling(name)}", FAMILIES[prefix]
    if not name.isidentifier() and "." not in prefix:
        raise unknown("kind of environment", prefix, FAMILIES)
    return env_id.strip(), _with_fields_of(load_class(env_id.strip(), Env, Task))


@functools.cache
def _with_fields_of(own_class: type[Env | Task]) -> type[EnvOptions]:
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in own_class.model_fields.items()}
    base: type[EnvOptions] = MiniGridOptions if issubclass(own_class, Task) else OwnEnvOptions
    return create_model(f"{own_class.__name__}Options", __base__=base, **fields)
