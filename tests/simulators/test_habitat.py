"""The Habitat back end, through a real worker in another interpreter, against a stand-in module."""

import subprocess
import sys
from pathlib import Path

import pytest

from jaxplore import UsageError, check_env
from jaxplore.analysis import evaluate
from jaxplore.envs.host.pool import _BOOT
from tests.support import ROOT, TINY, command, train


@pytest.fixture
def habitat(tmp_path):
    """The env section. Its interpreter finds the stand-in, and refuses to load JAX or pydantic."""
    (tmp_path / "replica/room_0").mkdir(parents=True)
    (tmp_path / "replica/room_0/mesh.ply").touch()
    for name in ("jax", "pydantic"):
        (tmp_path / f"replica/{name}.py").write_text("raise SystemExit('not in a worker')")
    python = tmp_path / "python"
    search_path = f"{Path(__file__).parent}/stand_in:{tmp_path}/replica"
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{search_path}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return {"id": "habitat:room_0", "python": str(python), "scenes": "replica", "workers": 1}


def test_the_self_check_passes_and_fails_on_a_mirrored_camera(habitat):
    arguments = "check", habitat.pop("id"), *(f"--set=env.{key}={value}" for key, value in habitat.items())
    assert command(*arguments)[0].count("ok  ") == 9
    source = (Path(__file__).parent / "stand_in/habitat_sim.py").read_text()
    Path("habitat_sim.py").write_text(source.replace("agent.ahead + across", "agent.ahead - across"))
    assert "FAILED  A left turn" in command(*arguments, status=1)[0]


@pytest.mark.slow
def test_it_trains_and_its_map_stays_within_the_room(habitat):
    run = train(TINY, env={**habitat, "image_size": 16, "max_steps": 20}, network={"channels": [4]}, task_agnostic=True)
    assert 0 < run.metrics["area_seen"][-1] < 24
    _, random = evaluate(run, episodes=12, settings={"env.max_steps": 500})
    assert 8 < random["area_seen"] < 24 * 1.08 and 0 < random["pointnav_success"] < 0.9


def test_it_passes_the_check_of_environments(habitat):
    check_env(habitat.pop("id"), **habitat, image_size=16, max_steps=8)


def test_a_missing_interpreter_module_or_scene_is_named(habitat):
    for change, cause in [
        ({"python": None}, "lacks habitat_sim. Set env.python"),
        ({"python": "nowhere/python"}, "Cannot run env.python"),
        ({"id": "habitat:room_9"}, "no scene at replica/room_9/mesh.ply"),
    ]:
        with pytest.raises(UsageError, match=cause):
            train(TINY, env=habitat | change)


def test_the_worker_imports_only_numpy_and_its_own_package():
    code = _BOOT.rpartition("\n")[0] + "\nimport jaxplore.envs.host.first_person.simulator; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, ROOT / "jaxplore"], text=True).split()
    assert "numpy" in loaded and not {"jax", "pydantic"} & set(loaded)
    assert all(
        name.startswith("jaxplore.envs.host")
        for name in loaded
        if name.startswith("jaxplore.") and name != "jaxplore.envs"
    )
