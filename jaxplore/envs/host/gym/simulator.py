"""Any Gymnasium environment with discrete actions."""

from __future__ import annotations

import hashlib
import importlib
import math
from collections.abc import Hashable
from types import SimpleNamespace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from jaxplore.envs.host.simulator import Outcome, Simulator, odometry

_DEFAULT_MAX_STEPS = 1000


class Gym(Simulator):
    def __init__(self, options: SimpleNamespace) -> None:
        super().__init__(options)
        registered = {name.casefold(): name for name in gymnasium.registry}
        name = registered.get(options.name.casefold(), options.name)
        self.env: Any = gymnasium.make(name, max_episode_steps=options.max_steps, disable_env_checker=True)
        if not isinstance(self.env.action_space, spaces.Discrete):
            raise ValueError(f"its actions are {self.env.action_space}, and jaxplore needs discrete ones")
        space = self.env.observation_space
        self._is_image = isinstance(space, spaces.Box) and space.dtype == np.uint8 and len(space.shape) in (2, 3)

    def describe(self) -> dict[str, Any]:
        return {
            "obs_kind": "image" if self._is_image else "vector",
            "num_actions": int(self.env.action_space.n),
            "max_steps": self.env.spec.max_episode_steps or _DEFAULT_MAX_STEPS,
        }

    def reset(self, seed: int) -> None:
        self._obs, _ = self.env.reset(seed=seed)

    def step(self, action: int) -> Outcome:
        self._obs, reward, terminated, truncated, info = self.env.step(int(self.env.action_space.start) + action)
        return Outcome(reward, terminated, truncated, bool(info.get("is_success", False)))

    def sense(self, name: str) -> np.ndarray:
        if self._is_image:
            return np.atleast_3d(self._obs)
        return np.asarray(spaces.flatten(self.env.observation_space, self._obs), np.float32)


class FaramaGrid(Gym):
    """A task of Farama's `minigrid`, with the sensors of our own engine. The agent does not read the mission."""

    def __init__(self, options: SimpleNamespace) -> None:
        importlib.import_module("minigrid")  # It registers its tasks.
        super().__init__(options)
        self._world = self.env.unwrapped

    def describe(self) -> dict[str, Any]:
        world = self._world
        return super().describe() | {
            "obs_kind": "grid",
            "max_steps": self.options.max_steps or world.max_steps,
            "extent": max(world.width, world.height) - 3,
            "num_places": world.width * world.height,
            "top_down_size": world.agent_view_size,
        }

    def _pose(self) -> tuple[float, float, float]:
        return self._world.agent_pos[0], self._world.agent_pos[1], self._world.agent_dir * math.pi / 2

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._world.max_steps = self.options.max_steps or self._world.max_steps
        self._before = self._pose()

    def step(self, action: int) -> Outcome:
        self._before = self._pose()
        outcome = super().step(action)
        return outcome._replace(success=outcome.terminated and outcome.reward > 0)

    def place(self) -> Hashable:
        return tuple(self._world.agent_pos)

    def _facing(self, direction: int) -> np.ndarray:
        own, self._world.agent_dir = self._world.agent_dir, direction
        view = self._world.gen_obs()["image"]
        self._world.agent_dir = own
        return view

    def sense(self, name: str) -> np.ndarray:
        if name == "odometry":
            return odometry(self._before, self._pose())
        if name == "top_down":
            return self._obs["image"][..., 0] != 0
        if name == "panorama":
            return np.stack([self._facing(direction) for direction in range(4)])
        if name == "full_state":
            state = self._world.grid.encode().tobytes() + np.array(self._pose()).tobytes()
            return np.frombuffer(hashlib.blake2b(state, digest_size=8).digest(), np.uint32)
        if name == "pose":
            return np.array([*self._world.agent_pos, self._world.agent_dir], np.int32)
        if name == "world":
            return self._world.grid.encode()
        return self._obs["image"]
