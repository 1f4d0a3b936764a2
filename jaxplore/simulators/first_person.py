"""What Habitat and MiniWorld share: every sensor of an agent that walks through a 3D scene with a camera."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from jaxplore.simulators.base import Outcome, Simulator, odometry

STEP_METRES, TURN_DEGREES, CAMERA_METRES, FIELD_OF_VIEW_DEGREES = 0.25, 10, 0.88, 79
PLACE_METRES = 0.05


def view_cells(options: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of the top-down view: the two columns of the picture that show it, and its distance ahead.

    A cell is seen if both its far corners are. Going by its middle would let the map reach into walls.
    """
    size = options.top_down_size
    rightward, back = np.indices((size, size))
    rightward, forward = rightward - size // 2, size - 1 - back
    half_width = np.maximum(forward, 1e-9) * math.tan(math.radians(FIELD_OF_VIEW_DEGREES / 2))
    corners = np.stack([rightward - 0.5, rightward + 0.5]) / half_width * forward / (forward + 0.5)
    columns = np.clip((corners + 1) / 2 * options.image_size, 0, options.image_size - 1).astype(int)
    return columns, np.where(abs(rightward) <= half_width, (forward + 0.5) * options.cell_metres, np.inf)


class FirstPerson(Simulator):
    """Actions 0, 1 and 2 turn left, turn right and go forward.

    A pose is (x, y, heading) as seen from above: metres east and south, and radians clockwise from east.
    """

    num_actions = 3
    floors: Sequence[float] = (0.0,)
    """The height of each storey's floor."""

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
        """Metres along the camera's axis, [rows, size], after `look` has looked ahead. The middle row is level."""

    @abstractmethod
    def choose_goal(self) -> tuple[float, float, float]:
        """For PointNav: a position that the agent can reach."""

    def height(self) -> float:
        return 0.0

    def position(self) -> tuple[float, float, float]:
        """Metres east, south and up."""
        return (*self.pose()[:2], self.height())

    def _storey(self) -> int:
        return min(range(len(self.floors)), key=lambda storey: abs(self.floors[storey] - self.height()))

    def __init__(self, options: SimpleNamespace) -> None:
        super().__init__(options)
        self._columns, self._distance = view_cells(options)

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
            "storeys": len(self.floors),
        }

    def reset(self, seed: int) -> None:
        self.start(seed)
        self._goal, self._climbed = self.choose_goal(), 0
        self._pose = self._before = self.pose()
        self._low = self._high = np.array(self._pose[:2])
        self._panorama: np.ndarray | None = None

    def step(self, action: int) -> Outcome:
        storey, outcome = self._storey(), self.move(action)
        self._climbed = self._storey() - storey
        self._before, self._pose = self._pose, self.pose()
        if self._before[:2] != self._pose[:2] or action > 2:
            self._panorama = None
        return outcome

    def place(self) -> Hashable:
        return tuple(round(metres / PLACE_METRES) for metres in self.position())

    def sense(self, name: str) -> np.ndarray:
        if name == "obs":  # It is always asked first.
            image = self.look()
            self._depth: np.ndarray | None = None
            return image
        if name == "odometry":
            moved = odometry(self._before, self._pose)
            return np.append(moved, np.float32(self._climbed)) if len(self.floors) > 1 else moved
        if name == "top_down":
            return self._top_down()
        if name == "panorama":
            if self._panorama is None:
                self._depth = self.depth()  # Other headings are about to replace it.
                self._panorama = np.stack([self.look(quarter * math.pi / 2) for quarter in range(4)])
            return self._panorama
        if name == "pose":
            return np.array(self._pose, np.float32)
        if name == "place":
            return np.array(self.place(), np.int32)
        if name == "storey":
            return np.array(self._storey(), np.int32)
        if name == "goal_distance":
            return np.array(math.dist(self.position(), self._goal), np.float32)
        raise KeyError(name)

    def _top_down(self) -> np.ndarray:
        """The cells in the field of view that lie before the first thing at the camera's height."""
        options = self.options
        self._low, self._high = np.minimum(self._low, self._pose[:2]), np.maximum(self._high, self._pose[:2])
        if math.dist(self._low, self._high) + 2 * options.top_down_size * options.cell_metres > options.map_metres:
            raise ValueError(f"the agent has outwalked its map of {options.map_metres:g} m. Raise env.map_metres")
        depth = self.depth() if self._depth is None else self._depth
        row = depth[len(depth) // 2]
        hits = np.flatnonzero(row)
        if 0 < len(hits) < len(row):  # A depth of 0 is a hole in the mesh, which the wall on either side closes.
            row = np.interp(np.arange(len(row)), hits, row[hits])
        return self._distance <= row[self._columns].min(0)
