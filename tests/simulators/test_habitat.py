"""The Habitat back end, through a real worker in another interpreter.

It runs against a stand-in module, and also against habitat-sim where HABITAT_PYTHON names an interpreter that has it.
"""

import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import jaxplore
from jaxplore import UsageError, analysis, check_env
from jaxplore.envs import env_options
from jaxplore.envs.host.pool import _BOOT, Pool
from jaxplore.envs.host.self_check import check_simulator
from jaxplore.errors import RunError
from jaxplore.memory import MetricCoverageMap
from jaxplore.simulators.habitat.houses import Box, house
from jaxplore.simulators.habitat.meshes import SEMANTIC_MESH, write_scene
from tests.support import ROOT, TINY, command, train

HERE, REAL = Path(__file__).parent, os.environ.get("HABITAT_PYTHON")
needs_habitat = pytest.mark.skipif(not REAL, reason="HABITAT_PYTHON names no interpreter with habitat-sim")


@pytest.fixture
def stand_in(tmp_path):
    """The env section. Its interpreter finds the stand-in, and refuses to load JAX or pydantic."""
    (tmp_path / "traps").mkdir()
    for name in ("jax", "pydantic"):
        (tmp_path / f"traps/{name}.py").write_text("raise SystemExit('not in a worker')")
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{HERE}/stand_in:{tmp_path}/traps" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return {"id": "habitat:house-1", "python": str(python), "scenes": "replica", "workers": 1, "image_size": 16}


@pytest.fixture(params=["stand-in", pytest.param("real", marks=needs_habitat)])
def habitat(request, stand_in):
    return stand_in | ({"python": REAL} if request.param == "real" else {})


def faults(env):
    return [name for name, holds in check_simulator(env_options(env)) if not holds]


def in_the_way(boxes, points, bottom, top, margin=0):
    """Which points [..., 2], east and north, lie in a box that reaches between two heights."""
    low, high = (np.array([box[end] for box in boxes if box.low[2] < top and box.high[2] > bottom]) for end in (0, 1))
    return (
        ((low[:, :2] - margin <= points[..., None, :]) & (points[..., None, :] <= high[:, :2] + margin)).all(-1).any(-1)
    )


@pytest.mark.parametrize("number", range(12))
def test_every_part_of_a_houses_floor_can_be_reached(number):
    boxes = house(number)
    assert boxes == house(number) and sum(box.low[2] == box.high[2] == 0 for box in boxes) >= 4
    width, depth, height = np.max([box.high for box in boxes], 0)
    assert (height > 5) == (number % 6 == 0)
    points = np.stack(np.meshgrid(np.arange(0.03, width, 0.1), np.arange(0.03, depth, 0.1)), -1)
    for floor in (0, 2.7) if height > 5 else (0,):
        islands, _ = ndimage.label(~in_the_way(boxes, points, floor + 0.1, floor + 1.5, margin=0.15))
        assert np.bincount(islands[islands > 0]).max() > 0.99 * (islands > 0).sum()


def test_it_moves_and_sees_as_the_real_simulator_did(habitat):
    subprocess.run([habitat["python"], HERE / "habitat_walk.py", "replay", "ours.npz"], check=True)
    ours, real = np.load("ours.npz"), np.load(HERE / "habitat_walk.npz")
    east, up, south, heading = abs(ours["after"] - real["after"]).T
    walked = np.hypot(*(real["after"] - real["before"])[:, [0, 2]].T)
    is_blocked = (real["action"] == 2) & (walked < 0.249)
    assert is_blocked.sum() > 10 and np.ptp(real["after"][:, 1]) > 2.5
    np.testing.assert_allclose(np.cos(heading), 1, atol=1e-6)
    if habitat["python"] == REAL:
        assert max(east.max(), up.max(), south.max()) < 1e-4
    # The stand-in's navmesh has square corners and level steps, where the real one cuts both.
    assert np.median(np.hypot(east, south)[(real["action"] == 2) & ~is_blocked]) < 1e-4
    assert np.quantile(np.hypot(east, south)[is_blocked], 0.9) < 0.1 and up.max() < 0.35
    assert (abs(ours["depth"] - real["depth"]) < 0.01).mean() > 0.98
    assert (abs(ours["colour"].astype(int) - real["colour"]).max(-1) <= 1).mean() > 0.98


@pytest.mark.slow
def test_the_self_check_passes(habitat):
    settings = (f"--set=env.{key}={value}" for key, value in habitat.items() if key != "id")
    assert command("check", "habitat:house-1", *settings)[0].count("ok  ") == 10


@pytest.mark.slow
def test_the_self_check_fails_on_a_mirrored_camera(stand_in):
    source = (HERE / "stand_in/habitat_sim.py").read_text()
    Path("habitat_sim.py").write_text(source.replace("ahead + across", "ahead - across"))
    assert "A left turn moves the picture right" in faults(stand_in)


@pytest.mark.slow
def test_a_scene_that_lies_on_its_side_fails_the_self_check_and_gets_a_notice(habitat):
    write_scene(house(1), Path("replica/flat"))
    env = habitat | {"id": "habitat:replica/flat/mesh.ply"}
    assert "The scene stands upright" in faults(env)
    with pytest.warns(UserWarning, match="may lie on its side"):
        env_options(env).make_vector(1, 0)


def walk(env, seeds, actions, sensors=("odometry", "top_down", "pose", "place", "goal_distance")):
    with Pool(env_options(env), sensors, len(seeds)) as pool:
        start = pool.call("reset", np.array(seeds)[:, None])["fresh"]
        return start, np.stack([pool.call("step", each)["after"] for each in actions])


@pytest.mark.slow
def test_a_scene_in_replicas_layout_loads_its_semantic_mesh_and_navmesh(habitat):
    write_scene(house(1), folder := Path("replica/flat"))
    navmesh = (folder / SEMANTIC_MESH).with_suffix(".navmesh")
    navmesh.touch()
    if habitat["python"] == REAL:
        save = f"load_scene('flat', 'replica', 16, -1).pathfinder.save_nav_mesh('{navmesh}')"
        code = f"{_BOOT.rpartition(chr(10))[0]}\nfrom jaxplore.simulators.habitat.scenes import *; {save}"
        navmesh.unlink()
        subprocess.run([REAL, "-c", code, ROOT / "jaxplore"], check=True)
    (folder / "mesh.ply").unlink()
    loaded, made = (
        walk(habitat | {"id": f"habitat:{name}"}, [0], [np.array([2])] * 5)[1] for name in ("flat", "house-1")
    )
    assert np.array_equal(loaded["pose"], made["pose"]) and (loaded["obs"] == made["obs"]).mean() > 0.99


@pytest.mark.slow
def test_the_map_agrees_with_the_floor_truly_seen(habitat):
    actions = np.random.default_rng(0).choice(3, (120, 2), p=[0.35, 0.1, 0.55])
    start, after = walk(habitat | {"image_size": 32}, [0, 1], actions)
    coverage, first = MetricCoverageMap(192, 33), np.tile(np.arange(120)[:, None] == 0, 2)
    views = np.broadcast_to(start["top_down"], after["top_down"].shape), after["top_down"]
    seen = jax.jit(coverage.update)(coverage.init(2), first, after["odometry"], *views)[0].seen
    solid = in_the_way(house(1), np.moveaxis(np.indices((800, 600)), 0, -1) * 0.02 - 0.49, 1.07, 1.09)
    for b, (x, z, heading) in enumerate(start["pose"]):
        assert heading == pytest.approx(-np.pi / 2)  # So the map's axes are the world's.
        points = np.moveaxis(np.indices((385, 385)) - 192, 0, -1) * 0.125 + [x, z]
        truth = np.zeros((385, 385), bool)
        for *eye, heading in [start["pose"][b], *after["pose"][:, b]]:
            offsets, cos, sin = points - eye, np.cos(heading), np.sin(heading)
            forward, rightward = offsets @ [cos, sin], offsets @ [-sin, cos]
            in_view = (forward < 4.06) & (abs(rightward) < np.minimum(2.06, forward * np.tan(np.radians(39.5))))
            along = (eye + np.linspace(0, 1, 120)[:, None, None] * offsets[in_view]) * [1, -1]
            cells = np.clip((along + 0.5) / 0.02, 0, [799, 599]).astype(int)
            truth[in_view] |= ~solid[cells[..., 0], cells[..., 1]].any(0)
        assert (truth & seen[b]).sum() / (truth | seen[b]).sum() > 0.9 and truth.sum() > 10 / 0.125**2


def test_starts_are_on_a_floor_and_unturned_with_a_goal_on_the_same_floor(habitat):
    start, _ = walk(habitat | {"id": "habitat:house-0", "image_size": 8}, range(40), [np.zeros(40, int)])
    assert set(start["place"][:, 2]) >= {4, 56} and np.allclose(start["pose"][:, 2], -np.pi / 2)
    for (east, south, _), height in zip(start["pose"], start["place"][:, 2] * 0.05, strict=True):
        floor, is_on_stairs = 2.7 * (height > 2), east < 0
        assert is_on_stairs or height - floor < 0.3
        assert is_on_stairs or not in_the_way(house(0), np.array([east, -south]), floor + 0.1, floor + 1)
    assert start["goal_distance"].min() > 0.3 and start["goal_distance"].max() < 16


def test_a_hole_in_a_wall_is_not_a_wall_at_the_camera(habitat):
    def room(slit):
        grey, walls = (0.5, 0.5, 0.5), [((-1, 0), (0, 6)), ((6, 0), (7, 6)), ((0, -1), (6, 0))]
        walls += [((0, 6), (3 - slit, 7)), ((3 + slit, 6), (6, 7))]
        hidden = [()] * 3 + [((0, 1),), ((0, -1),)]
        sides = [
            Box((*low, 0), (*high, 2.5), grey, (*own, (2, 1))) for (low, high), own in zip(walls, hidden, strict=True)
        ]
        return [Box((0, 0, 0), (6, 6, 0), grey, ((2, -1),)), *sides]

    write_scene(room(0.4), Path("replica/holed"))
    start, _ = walk(habitat | {"id": "habitat:holed", "image_size": 64}, range(40), [np.zeros(40, int)])
    to_wall, faces_hole = 6 + start["pose"][:, 1], abs(start["pose"][:, 0] - 3) < 0.4
    clear = start["top_down"][:, 16].sum(-1) * 0.125
    is_clear = (to_wall > 1) & (abs(start["pose"][:, 0] - 3) < 2.5)
    assert (faces_hole & is_clear).any()
    np.testing.assert_allclose(clear[is_clear], np.minimum(to_wall, 4.1)[is_clear], atol=0.15)


@pytest.mark.slow
def test_it_trains_resumes_evaluates_and_draws_on_two_storeys(habitat):
    env = habitat | {"id": "habitat:house-0", "max_steps": 20}
    train(TINY, env=env, network={"channels": [4]}, task_agnostic=True, frames=128, learner={"decay_frames": 256})
    with pytest.warns(UserWarning, match="fresh ones"):
        run = jaxplore.train(out="run", resume=True, frames=256)
    assert 0 < run.metrics["area_seen"][-1] < 40
    _, random = analysis.evaluate(run, episodes=3)
    assert random["positions_visited"] == pytest.approx(3 * random["cells_visited"]) and random["area_seen"] > 0
    assert Image.open(analysis.render(run, "episode.gif", level=0)).n_frames > 2
    assert sum("storey 2" in axis.get_title() for axis in analysis.paths(run).axes) == 2


def test_it_passes_the_check_of_environments(habitat):
    check_env(habitat.pop("id"), **habitat | {"image_size": 8}, max_steps=8)


def test_a_missing_interpreter_module_or_scene_is_named(stand_in):
    for change, cause in [
        ({"python": None}, "lacks habitat_sim. Set env.python"),
        ({"python": "nowhere/python"}, "Cannot run env.python"),
        ({"id": "habitat:room_9"}, "no scene at replica/room_9/habitat/mesh_semantic.ply"),
    ]:
        with pytest.raises(UsageError, match=cause):
            train(TINY, env=stand_in | change)


def test_a_crash_shows_its_cause_and_not_only_its_last_line(stand_in):
    lines = ["Loading", "GL error: out of memory", *["Cleaning up"] * 30]
    Path("habitat_sim.py").write_text(f"import os; print(*{lines}, sep='\\n', flush=True); os.abort()")
    with pytest.raises(RunError, match=r"SIGABRT, after printing: GL error: out of memory \| Cleaning up\.$"):
        Pool(env_options(stand_in), (), 1)


@needs_habitat
def test_a_missing_gpu_is_named():
    with pytest.raises(RunError, match="unable to find CUDA device 99"):
        Pool(env_options({"id": "habitat:house-1", "python": REAL, "gpu": 99}), (), 1)


def test_jax_leaves_the_renderer_its_memory(stand_in, monkeypatch):
    settings = []
    monkeypatch.setattr(os, "environ", {"PATH": os.environ["PATH"]})
    monkeypatch.setattr(jax, "devices", lambda: settings.append(dict(os.environ)) or sys.exit())
    with pytest.raises(SystemExit):
        train(TINY, env=stand_in)
    assert settings[0]["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"

    class Full:
        def memory_stats(self):
            return {"pool_bytes": 60, "bytes_limit": 60}

    monkeypatch.setattr(jax, "local_devices", lambda: [Full()])
    with pytest.warns(UserWarning, match="already taken"), pytest.raises(UsageError):
        env_options(stand_in | {"python": "nowhere"}).make_vector(1, 0)


def test_the_worker_imports_only_numpy_and_its_own_package():
    code = _BOOT.rpartition("\n")[0] + "\nimport jaxplore.simulators.first_person; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, ROOT / "jaxplore"], text=True).split()
    assert "numpy" in loaded and not {"jax", "pydantic"} & set(loaded)
    assert {name.split(".")[1] for name in loaded if name.startswith("jaxplore.")} == {"simulators", "system"}


@pytest.mark.slow
def test_an_agent_from_the_device_plays_in_habitat_with_its_own_camera(habitat):
    env = {"id": "house:random", "image_size": 8, "max_steps": 20}
    run = train(TINY, env=env, network={"channels": [4]}, task_agnostic=True, frames=64)
    agent, _ = analysis.evaluate(run, env="habitat:house-1", episodes=2, settings={"env.python": habitat["python"]})
    assert agent["episode_length"] == 20 and agent["area_seen"] > 0
