"""Environments. `make` builds one from its id."""

import pkgutil
from typing import Any

from jaxplore.config.env_ids import parse_task_id
from jaxplore.config.env_options import EnvOptions, MiniGridOptions
from jaxplore.config.envs import env_options, env_settings
from jaxplore.config.simulators import HostOptions, NavixOptions
from jaxplore.envs.base import Env
from jaxplore.envs.host.vector import HostVector
from jaxplore.envs.minigrid.env import MiniGrid
from jaxplore.envs.minigrid.task import Task
from jaxplore.envs.navix import Navix
from jaxplore.envs.vector import DeviceVector, VectorEnv
from jaxplore.errors import UsageError


def make(env: str | Task, **options: Any) -> Any:
    """The environment for an id or a Task. `options` are the keys of a config's `env` section."""
    return build_env(env_options(({"id": env} if isinstance(env, str) else env_settings(env)) | options))


def build_env(options: EnvOptions) -> Env:
    if isinstance(options, HostOptions):
        raise UsageError(
            f"{options.id} runs on the host, so it has no pure `reset` and `step`. Pass its id to `train`."
        )
    if isinstance(options, NavixOptions):
        return Navix(made_from=options)
    if not isinstance(options, MiniGridOptions):
        return options.own_object()
    if ":" in options.id:
        task = options.own_object()
    else:
        _, path, arguments = parse_task_id(options.id)
        task = pkgutil.resolve_name(f"jaxplore.envs.minigrid.levels.{path}")(**arguments)
    return MiniGrid(
        made_from=options,
        task=task,
        view_size=options.view_size,
        max_steps=options.max_steps or task.step_limit,
        see_through_walls=task.transparent if options.see_through_walls is None else options.see_through_walls,
        end_on_success=options.end_on_success,
    )


def build_vector(options: EnvOptions, num_envs: int, unroll: int, sensors: tuple[str, ...] = ()) -> VectorEnv:
    if isinstance(options, HostOptions):
        return HostVector(options, num_envs, sensors)
    return DeviceVector(build_env(options), num_envs, unroll, sensors)
