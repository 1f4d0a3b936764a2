"""Habitat, through habitat-sim's own API (0.2.4 to 0.3.4). It has been run only against a stand-in."""

from __future__ import annotations

import functools
import math
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import habitat_sim
import numpy as np

from jaxplore.envs.host.first_person import simulator as first_person
from jaxplore.envs.host.simulator import Outcome

_ACTIONS = "turn_left", "turn_right", "move_forward"  # Its defaults are the paper's 10° and 0.25 m.
_TRIES = 100


def _scene_file(name: str, folder: str) -> str:
    """A scene file's own path, or the mesh of a Replica scene."""
    path = Path(name).expanduser()
    if not path.suffix:
        path = Path(folder).expanduser() / name / "mesh.ply"
    if not path.is_file():
        raise FileNotFoundError(f"there is no scene at {path}. Set env.scenes to the folder that holds Replica")
    return str(path)


def _like(vector: Any, *values: float) -> Any:
    """Vectors are NumPy's before 0.3.3, and Magnum's from then on."""
    return list(values) if isinstance(vector, np.ndarray) else type(vector)(*values)


def _camera(name: str, kind: Any, channels: int, size: int) -> Any:
    camera = habitat_sim.CameraSensorSpec()
    camera.uuid, camera.sensor_type, camera.channels = name, kind, channels
    camera.resolution = _like(camera.resolution, size, size)
    camera.position = _like(camera.position, 0.0, first_person.CAMERA_METRES, 0.0)
    camera.hfov = float(first_person.FIELD_OF_VIEW_DEGREES)
    return camera


@functools.cache
def _scene(path: str, size: int, gpu: int) -> Any:
    """One copy of the scene serves every environment of the process. Each keeps only its agent's state."""
    settings, body = habitat_sim.SimulatorConfiguration(), habitat_sim.AgentConfiguration()
    settings.scene_id, settings.gpu_device_id, settings.enable_physics = path, gpu, False
    body.sensor_specifications = [
        _camera("colour", habitat_sim.SensorType.COLOR, 4, size),
        _camera("depth", habitat_sim.SensorType.DEPTH, 1, size),
    ]
    scene = habitat_sim.Simulator(habitat_sim.Configuration(settings, [body]))
    if not scene.pathfinder.is_loaded:
        navigation = habitat_sim.NavMeshSettings()
        navigation.set_defaults()
        if not scene.recompute_navmesh(scene.pathfinder, navigation):
            raise RuntimeError(f"{path} has no floor to walk on")
    return scene


def _rotation(heading: float) -> list[float]:
    """(x, y, z, w) about the vertical. Unturned, the agent faces -z, which is north."""
    yaw = -heading - math.pi / 2
    return [0.0, math.sin(yaw / 2), 0.0, math.cos(yaw / 2)]


class Habitat(first_person.FirstPerson):
    def __init__(self, options: SimpleNamespace) -> None:
        super().__init__(options)
        self._scene = _scene(_scene_file(options.name, options.scenes), options.image_size, options.gpu)
        self._agent = self._scene.get_agent(0)

    def _stand(self, heading: float) -> None:
        self._agent.set_state(habitat_sim.AgentState(self._position, _rotation(heading)))

    def start(self, seed: int) -> None:
        self._scene.seed(seed)
        self._position = np.array(self._scene.pathfinder.get_random_navigable_point(), np.float32)
        self._heading = np.random.default_rng(seed).uniform(-math.pi, math.pi)

    def move(self, action: int) -> Outcome:
        self._stand(self._heading)
        self._agent.act(_ACTIONS[action])
        state = self._agent.get_state()
        self._position = np.array(state.position, np.float32)
        self._heading = -2 * math.atan2(state.rotation.y, state.rotation.w) - math.pi / 2
        return Outcome()

    def pose(self) -> tuple[float, float, float]:
        return float(self._position[0]), float(self._position[2]), self._heading

    def look(self, heading: float | None = None) -> np.ndarray:
        self._stand(self._heading if heading is None else heading)
        self._seen = self._scene.get_sensor_observations()
        return np.array(self._seen["colour"][..., :3])

    def depth(self) -> np.ndarray:
        return np.array(self._seen["depth"])

    def random_point(self) -> tuple[float, float]:
        """On the agent's own floor, and joined to it."""
        for _ in range(_TRIES):
            path = habitat_sim.ShortestPath()
            point = self._scene.pathfinder.get_random_navigable_point()
            path.requested_start, path.requested_end = _like(point, *map(float, self._position)), point
            if abs(point[1] - self._position[1]) < 0.5 and self._scene.pathfinder.find_path(path):
                return float(point[0]), float(point[2])
        self.start(int(np.random.default_rng(self._position.view(np.uint32)).integers(2**31)))  # It stood on an islet.
        return self.random_point()
