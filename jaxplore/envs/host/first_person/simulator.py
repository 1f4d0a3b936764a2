"""What Habitat and MiniWorld share: every sensor of an agent that walks through a 3D scene with a camera."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Hashable
from types import SimpleNamespace
from typing import Any

import numpy as np

from jaxplore.envs.host.simulator import Outcome, Simulator, odometry

STEP_METRES, TURN_DEGREES, CAMERA_METRES, FIELD_OF_VIEW_DEGREES = 0.25, 10, 0.88, 79
_PLACE_METRES = 0.05


class FirstPerson(Simulator):
    """Actions 0, 1 and 2 turn left, turn right and go forward.

    A pose is (x, y, heading) as seen from above: metres east and south, and radians clockwise from east.
    """

    num_actions = 3

    @abstractmethod
    def start(self, seed: int) -> None: ...

    @abstractmethod
    def move(self, action: int) -> Outcome: ...

    @abstractmethod
    def pose(self) -> tuple[float, float, float]: ...

    @abstractmethod
    def look(self, heading: float | None = None) -> np.ndarray:
        """RGB, uint8 [size, size, 3]: straight ahead, or along another heading."""

    @abstractmethod
    def depth(self) -> np.ndarray:
        """Metres along the camera's axis, [size, size], of what `look` last showed."""

    @abstractmethod
    def random_point(self) -> tuple[float, float]:
        """Somewhere that the agent can reach."""

    def __init__(self, options: SimpleNamespace) -> None:
        super().__init__(options)
        size = options.top_down_size
        rightward, back = np.indices((size, size))
        rightward, forward = rightward - size // 2, size - 1 - back
        across = rightward / np.maximum(forward, 1e-9) / math.tan(math.radians(FIELD_OF_VIEW_DEGREES / 2))
        self._column = np.clip((across + 1) / 2 * options.image_size, 0, options.image_size - 1).astype(int)
        self._distance = np.where(abs(across) <= 1, forward * options.cell_metres, np.inf)

    def describe(self) -> dict[str, Any]:
        options = self.options
        return {
            "obs_kind": "image",
            "num_actions": self.num_actions,
            "max_steps": options.max_steps,
            "truncates_early": False,
            "extent": math.ceil(options.map_metres / options.cell_metres / 2),
            "num_places": 1,
            "top_down_size": options.top_down_size,
            "cell_metres": options.cell_metres,
        }

    def reset(self, seed: int) -> None:
        self.start(seed)
        self._goal = self.random_point()
        self._pose = self._before = self.pose()
        self._low = self._high = np.array(self._pose[:2])
        self._panorama: np.ndarray | None = None

    def step(self, action: int) -> Outcome:
        outcome = self.move(action)
        self._before, self._pose = self._pose, self.pose()
        if self._before[:2] != self._pose[:2] or action > 2:
            self._panorama = None
        return outcome

    def place(self) -> Hashable:
        return round(self._pose[0] / _PLACE_METRES), round(self._pose[1] / _PLACE_METRES)

    def sense(self, name: str) -> np.ndarray:
        if name == "obs":  # It is always asked first.
            image = self.look()
            self._depth: np.ndarray | None = None
            return image
        if name == "odometry":
            return odometry(self._before, self._pose)
        if name == "top_down":
            return self._top_down()
        if name == "panorama":
            if self._panorama is None:
                self._depth = self.depth()  # Other headings are about to replace it.
                self._panorama = np.stack([self.look(quarter * math.pi / 2) for quarter in range(4)])
            return self._panorama
        if name == "pose":
            return np.array(self._pose, np.float32)
        if name == "goal_distance":
            return np.array(math.dist(self._pose[:2], self._goal), np.float32)
        raise KeyError(name)

    def _top_down(self) -> np.ndarray:
        """The cells in the field of view that lie before the first thing at the camera's height."""
        options = self.options
        self._low, self._high = np.minimum(self._low, self._pose[:2]), np.maximum(self._high, self._pose[:2])
        if math.dist(self._low, self._high) + 2 * options.top_down_size * options.cell_metres > options.map_metres:
            raise ValueError(f"the agent has outwalked its map of {options.map_metres:g} m. Raise env.map_metres")
        depth = self.depth() if self._depth is None else self._depth
        return self._distance <= depth[len(depth) // 2][self._column]
