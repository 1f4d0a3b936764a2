"""Loading a scene into habitat-sim, and finding its storeys."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import habitat_sim
import numpy as np

from jaxplore.simulators.base import TaskError
from jaxplore.simulators.first_person import CAMERA_METRES, FIELD_OF_VIEW_DEGREES
from jaxplore.simulators.habitat.houses import house
from jaxplore.simulators.habitat.meshes import SEMANTIC_MESH, write_scene

COLOUR, DEPTH = 0, 1
"""The numbers of the scene's two agents."""
_ISLAND_METRES = 1.5
_LEAST_STOREY_METRES, _LEAST_SHARE_OF_FLOOR = 1.5, 0.1
_PLAN_METRES = 0.1


def _like(vector: Any, *values: float) -> Any:
    """Vectors are NumPy's before 0.3.3, and Magnum's from then on."""
    return list(values) if isinstance(vector, np.ndarray) else type(vector)(*values)


def _body(kind: Any, channels: int, rows: int, columns: int) -> Any:
    camera, body = habitat_sim.CameraSensorSpec(), habitat_sim.AgentConfiguration()
    camera.uuid, camera.sensor_type, camera.channels = kind.name, kind, channels
    camera.resolution = _like(camera.resolution, rows, columns)
    camera.position = _like(camera.position, 0.0, CAMERA_METRES, 0.0)
    camera.hfov = float(FIELD_OF_VIEW_DEGREES)
    body.sensor_specifications = [camera]
    return body


@contextlib.contextmanager
def _without_lighting() -> Iterator[None]:
    """A PLY file is drawn unlit, and preparing the usual lighting takes a CPU 20 seconds.

    habitat-sim reads its settings from under the current folder, and skips an environment map that it cannot find.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").mkdir()
        Path(folder, "data/default.pbr_config.json").write_text('{"ibl_envmap_filename": "none"}')
        before = Path.cwd()
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


def _load(path: Path, size: int, gpu: int) -> Any:
    version = tuple(map(int, re.findall(r"\d+", habitat_sim.__version__)[:3]))
    if gpu < 0 and version < (0, 3, 2):
        raise TaskError(f"habitat-sim {habitat_sim.__version__} needs a GPU. Rendering on the CPU came with 0.3.2")
    settings = habitat_sim.SimulatorConfiguration()
    settings.scene_id, settings.gpu_device_id = str(path.absolute()), gpu
    settings.enable_physics = settings.load_semantic_mesh = False
    # Each camera has a body of its own, so that it is drawn only when asked. The map reads one level row of depth.
    bodies = [_body(habitat_sim.SensorType.COLOR, 4, size, size), _body(habitat_sim.SensorType.DEPTH, 1, 1, size)]
    with _without_lighting() if path.suffix == ".ply" else contextlib.nullcontext():
        scene = habitat_sim.Simulator(habitat_sim.Configuration(settings, bodies))
    if not scene.pathfinder.is_loaded:
        navigation = habitat_sim.NavMeshSettings()
        navigation.set_defaults()
        if not scene.recompute_navmesh(scene.pathfinder, navigation):
            raise TaskError(f"{path} has no floor to walk on")
    return scene


def _load_replica(folder: Path, size: int, gpu: int) -> Any:
    mesh = folder / SEMANTIC_MESH
    if mesh.with_suffix(".navmesh").is_file() or not (folder / "mesh.ply").is_file():
        return _load(mesh, size, gpu)
    # habitat-sim computes no navmesh from a mesh with object ids. The plain one stands upright under this name.
    with tempfile.TemporaryDirectory() as linked:
        (link := Path(linked, "plain_semantic.ply")).symlink_to((folder / "mesh.ply").resolve())
        return _load(link, size, gpu)


@functools.cache
def load_scene(name: str, scenes: str, size: int, gpu: int) -> Any:
    """One copy serves every environment of the process. `name` is a house, a Replica scene or a scene's file."""
    if match := re.fullmatch(r"house-(large-)?(\d+)", name):
        with tempfile.TemporaryDirectory() as folder:
            write_scene(house(int(match[2]), large=bool(match[1])), Path(folder))
            return _load_replica(Path(folder), size, gpu)
    is_file = bool(Path(name).suffix)
    path = Path(name).expanduser() if is_file else Path(scenes).expanduser() / name / SEMANTIC_MESH
    if not path.is_file():
        raise TaskError(f"there is no scene at {path}. Set env.scenes to Replica's folder, or try habitat:house-0")
    return _load(path, size, gpu) if is_file else _load_replica(path.parents[1], size, gpu)


def point_on_a_floor(pathfinder: Any) -> Any:
    """Not on the top of a bed, nor inside a wardrobe."""
    for _ in range(1000):
        point = pathfinder.get_random_navigable_point()
        if pathfinder.island_radius(point) >= _ISLAND_METRES:
            return point
    raise TaskError(f"no floor in it has a radius of {_ISLAND_METRES} m")


def floor_heights(pathfinder: Any) -> list[float]:
    """Of each storey, from the bottom. A stair's landing is too small to count as one."""
    heights = np.array([point_on_a_floor(pathfinder)[1] for _ in range(1000)])
    floors: list[float] = []
    least = _LEAST_SHARE_OF_FLOOR * len(heights)
    while len(heights):
        is_level = abs(heights[:, None] - heights) < 0.2
        commonest = heights[is_level[is_level.sum(1).argmax()]]
        if floors and len(commonest) < least:
            break
        floors.append(float(np.median(commonest)))
        heights = heights[abs(heights - floors[-1]) > _LEAST_STOREY_METRES]
    return sorted(floors)


def floor_plans(pathfinder: Any, heights: list[float]) -> dict[str, Any]:
    """Where an agent can stand, for figures: by storey, rows from the north of cells from the west."""
    (west, _, north), _ = pathfinder.get_bounds()
    plans = [np.array(pathfinder.get_topdown_view(_PLAN_METRES, height), int).tolist() for height in heights]
    return {"corner": [float(west), float(north)], "cell_metres": _PLAN_METRES, "storeys": plans}


def is_upright(pathfinder: Any) -> bool:
    """A home is wider and longer than it is high. Laid on its side, it is as thin as its height was."""
    low, high = pathfinder.get_bounds()
    width, height, length = (high[axis] - low[axis] for axis in range(3))
    return bool(height < min(width, length))
