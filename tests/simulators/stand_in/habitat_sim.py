"""A stand-in for the parts of habitat-sim that jaxplore calls. It reads PLY files of quads that lie along the axes.

Y is up, an unturned agent faces -z, and turning left is positive about y. Colour is RGBA, and depth is along the
camera's axis, or 0 where a ray hits nothing. Slots make a misspelt attribute fail, as it would there.
"""

import enum
from collections import namedtuple
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from magnum import Quaternion, Vector3
from scipy import sparse, spatial

__version__ = "0.3.3"
SensorType = enum.Enum("SensorType", "COLOR DEPTH")
Configuration = namedtuple("Configuration", "sim_cfg agents")
Agent = namedtuple("Agent", "scene_node camera")
CELL, RADIUS, CLIMB, HEIGHT = 0.1, 0.14, 0.2, 1.5


@dataclass(slots=True)
class CameraSensorSpec:
    uuid: str = ""
    sensor_type: SensorType = SensorType.COLOR
    channels: int = 4
    resolution: Vector3 = field(default_factory=lambda: Vector3(128, 128))
    position: Vector3 = field(default_factory=lambda: Vector3(0, 1.5, 0))
    hfov: float = 90.0


@dataclass(slots=True)
class SimulatorConfiguration:
    scene_id: str = ""
    gpu_device_id: int = 0
    enable_physics: bool = False
    load_semantic_mesh: bool = True


@dataclass(slots=True)
class AgentConfiguration:
    sensor_specifications: list = field(default_factory=list)


@dataclass(slots=True)
class SceneNode:
    translation: Vector3 = None
    rotation: Quaternion = None


@dataclass(slots=True)
class ShortestPath:
    requested_start: Vector3 = None
    requested_end: Vector3 = None
    geodesic_distance: float = np.inf


class NavMeshSettings:
    def set_defaults(self):
        pass


class Mesh:
    def __init__(self, path):
        header, _, data = Path(path).read_bytes().partition(b"end_header\n")
        count = int(header.partition(b"element vertex ")[2].split()[0])
        quads = np.frombuffer(data, [("at", "<f4", 3), ("normal", "<f4", 3), ("colour", "u1", 3)], count).reshape(-1, 4)
        axes = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]) if path.endswith("_semantic.ply") else np.eye(3)
        corners, self.normals = quads["at"] @ axes, quads["normal"][:, 0] @ axes
        self.low, self.high, self.colours = corners.min(1), corners.max(1), quads["colour"][:, 0]
        self.has_object_ids = b"object_id" in header

    def hits(self, eye, rays):
        """How far along each ray [N, 3] the first face is, and its colour."""
        lengths, colours = np.full(len(rays), np.inf), np.zeros((len(rays), 3), np.uint8)
        for axis in range(3):
            (faces,) = np.nonzero(self.normals[:, axis] * (eye[axis] - self.low[:, axis]) > 0)
            along = (self.low[faces, axis] - eye[axis]) / (rays[:, axis, None] + 1e-12)
            is_hit = (along > 0) & (along < lengths[:, None])
            for other in {0, 1, 2} - {axis}:
                at = eye[other] + along * rays[:, other, None]
                is_hit &= (self.low[faces, other] <= at) & (at <= self.high[faces, other])
            for ray in np.flatnonzero(is_hit.any(1)):
                nearest = np.where(is_hit[ray], along[ray], np.inf).argmin()
                lengths[ray], colours[ray] = along[ray, nearest], self.colours[faces[nearest]]
        return np.nan_to_num(lengths, posinf=0), colours


class PathFinder:
    """Its navmesh is a graph of points on the upward faces."""

    is_loaded = False

    def build(self, mesh):
        self.mesh, points = mesh, []
        for low, high in zip(mesh.low[is_floor := mesh.normals[:, 1] > 0], mesh.high[is_floor], strict=True):
            xs, zs = (np.arange(np.ceil(low[a] / CELL - 0.3), high[a] / CELL - 0.3) * CELL + 0.03 for a in (0, 2))
            on_face = np.array([(x, low[1], z) for x in xs for z in zs]).reshape(-1, 3)
            points.append(on_face[self._is_free(on_face, low, high)])
        self.points = np.concatenate(points)
        self.tree = spatial.KDTree(self.points * [1, 0.5, 1])
        self.graph = self.tree.sparse_distance_matrix(self.tree, 1.7 * CELL).tocsr()
        islands = sparse.csgraph.connected_components(self.graph)[1]
        self.radii = np.zeros(len(islands))
        for island in np.unique(islands):
            own = self.points[islands == island]
            self.radii[islands == island] = np.linalg.norm(own - own.mean(0), axis=1).max()
        self.is_loaded = True

    def _is_free(self, points, low, high):
        """Whether a body fits at each of `points`, which lie between `low` and `high`."""
        below, above = np.array([RADIUS, -CLIMB, RADIUS]), np.array([RADIUS, HEIGHT, RADIUS])
        is_near = ((self.mesh.low < high + above) & (self.mesh.high > low - below)).all(1)
        lows, highs = self.mesh.low[is_near], self.mesh.high[is_near]
        return ~((lows < points[:, None] + above) & (highs > points[:, None] - below)).all(2).any(1)

    def _nearest(self, point):
        return self.tree.query(np.multiply(np.subtract(point, [0, CLIMB / 2, 0]), [1, 0.5, 1]))[1]

    def _raised(self, point):
        """The navmesh lies on the next layer of voxels above the floor."""
        return Vector3(point[0], (point[1] + 1e-3) // CLIMB * CLIMB + CLIMB, point[2])

    def get_random_navigable_point(self):
        return self._raised(self.random.choice(self.points))

    def island_radius(self, point):
        return self.radii[self._nearest(point)]

    def find_path(self, path):
        start, end = self._nearest(path.requested_start), self._nearest(path.requested_end)
        path.geodesic_distance = sparse.csgraph.dijkstra(self.graph, indices=start)[end]
        return np.isfinite(path.geodesic_distance)

    def try_step(self, start, end):
        """It slides along whatever is in the way."""
        at, move = np.array(start), np.subtract(end, start) / 5
        at[1] = self.points[self._nearest(start), 1]
        for part in [move * [1, 0, 0], move * [0, 0, 1]] * 5:
            moved = at + part
            moved[1] = self.points[self._nearest(self._raised(moved)), 1]
            if self._is_free(moved[None], moved, moved)[0]:
                at = moved
        return self._raised(at)

    def get_bounds(self):
        return Vector3(self.mesh.low.min(0)), Vector3(self.mesh.high.max(0))

    def get_topdown_view(self, metres, height):
        low, high = map(np.array, self.get_bounds())
        plan = np.zeros(((high - low) // metres + 1).astype(int)[[2, 0]], bool)
        x, _, z = ((self.points[abs(self.points[:, 1] - height) < 0.5] - low) // metres).astype(int).T
        plan[z, x] = True
        return plan


class Simulator:
    def __init__(self, config):
        self.mesh, self.pathfinder = Mesh(config.sim_cfg.scene_id), PathFinder()
        self.agents = [Agent(SceneNode(), *body.sensor_specifications) for body in config.agents]
        if Path(config.sim_cfg.scene_id).with_suffix(".navmesh").is_file():
            self.pathfinder.build(self.mesh)

    def recompute_navmesh(self, pathfinder, settings):
        assert not self.mesh.has_object_ids, "Unable to compute a navmesh upon a non-existent mesh"
        pathfinder.build(self.mesh)
        return True

    def seed(self, seed):
        self.pathfinder.random = np.random.default_rng(seed)

    def get_agent(self, index):
        return self.agents[index]

    def get_sensor_observations(self, index):
        body, camera = self.agents[index]
        (rows, columns), yaw = map(int, camera.resolution), body.rotation.yaw
        pixel = 2 * np.tan(np.radians(camera.hfov / 2)) / columns
        down, across = (np.indices((rows, columns)).reshape(2, -1).T + 0.5 - [rows / 2, columns / 2]).T * pixel
        ahead, right = np.array([-np.sin(yaw), 0, -np.cos(yaw)]), np.array([np.cos(yaw), 0, -np.sin(yaw)])
        rays = ahead + across[:, None] * right - down[:, None] * [0, 1, 0]
        lengths, colours = self.mesh.hits(np.add(body.translation, camera.position), rays)
        if camera.sensor_type is SensorType.DEPTH:
            return {camera.uuid: lengths.reshape(rows, columns).astype(np.float32)}
        return {camera.uuid: np.pad(colours, [(0, 0), (0, 1)], constant_values=255).reshape(rows, columns, 4)}
