"""A stand-in for the parts of habitat-sim that jaxplore calls, with its conventions: one box-shaped room.

Y is up, an unturned agent faces -z, and turning left is positive about y. Colour is RGBA, and depth is along the
camera's axis. Slots make a misspelt attribute fail, as it would there.
"""

import enum
from collections import namedtuple
from dataclasses import dataclass, field

import numpy as np

HALF_SIDES = np.array([3.0, 2.0])
Quaternion = namedtuple("Quaternion", "x y z w")
SensorType = enum.Enum("SensorType", "COLOR DEPTH")
Configuration = namedtuple("Configuration", "sim_cfg agents")


class Vector(tuple):
    def __new__(cls, *values):
        return super().__new__(cls, values)


@dataclass(slots=True)
class CameraSensorSpec:
    uuid: str = ""
    sensor_type: SensorType = SensorType.COLOR
    channels: int = 4
    resolution: Vector = field(default_factory=lambda: Vector(128, 128))
    position: Vector = field(default_factory=lambda: Vector(0, 1.5, 0))
    hfov: float = 90.0


@dataclass(slots=True)
class SimulatorConfiguration:
    scene_id: str = ""
    gpu_device_id: int = 0
    enable_physics: bool = False


@dataclass(slots=True)
class AgentConfiguration:
    sensor_specifications: list = field(default_factory=list)


@dataclass(slots=True)
class AgentState:
    position: np.ndarray
    rotation: list


@dataclass(slots=True)
class ShortestPath:
    requested_start: Vector = None
    requested_end: Vector = None


class NavMeshSettings:
    def set_defaults(self):
        pass


class PathFinder:
    is_loaded = False

    def get_random_navigable_point(self):
        assert self.is_loaded
        x, z = self.random.uniform(0.1 - HALF_SIDES, HALF_SIDES - 0.1)
        return Vector(x, 0.0, z)

    def find_path(self, path):
        return isinstance(path.requested_start, Vector) and isinstance(path.requested_end, Vector)


class Agent:
    def set_state(self, state):
        self.place, self.yaw = np.array(state.position)[::2], 2 * np.arctan2(state.rotation[1], state.rotation[3])

    def get_state(self):
        rotation = Quaternion(0, np.sin(self.yaw / 2), 0, np.cos(self.yaw / 2))
        return AgentState(np.array([self.place[0], 0, self.place[1]], np.float32), rotation)

    @property
    def ahead(self):
        return -np.array([np.sin(self.yaw), np.cos(self.yaw)])

    def act(self, action):
        self.yaw += np.radians({"turn_left": 10, "turn_right": -10, "move_forward": 0}[action])
        if action == "move_forward":
            self.place = np.clip(self.place + 0.25 * self.ahead, 0.1 - HALF_SIDES, HALF_SIDES - 0.1)


class Simulator:
    def __init__(self, config):
        self.cameras, self.pathfinder, self.agent = config.agents[0].sensor_specifications, PathFinder(), Agent()

    def recompute_navmesh(self, pathfinder, settings):
        pathfinder.is_loaded = True
        return True

    def seed(self, seed):
        self.pathfinder.random = np.random.default_rng(seed)

    def get_agent(self, index):
        return self.agent

    def get_sensor_observations(self):
        return {camera.uuid: self._render(camera) for camera in self.cameras}

    def _render(self, camera):
        (height, width), agent = camera.resolution, self.agent
        across = ((np.arange(width) + 0.5) / width * 2 - 1) * np.tan(np.radians(camera.hfov / 2))
        rays = agent.ahead + across[:, None] * np.array([np.cos(agent.yaw), -np.sin(agent.yaw)])
        depth = ((np.sign(rays) * HALF_SIDES - agent.place) / rays).min(1)
        if camera.sensor_type is SensorType.DEPTH:
            return np.tile(depth.astype(np.float32), (height, 1))
        x, z = (agent.place + depth[:, None] * rays).T
        colours = 127 * (1 + np.stack([np.sin(2 * x), np.sin(2 * z), np.cos(x + z), np.ones(width)], 1))
        return np.tile(colours.astype(np.uint8), (height, 1, 1))
