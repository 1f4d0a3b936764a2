"""Small environments, bonuses and configs that many tests share."""

import csv
import ctypes.util
import os
import subprocess
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from typer.testing import CliRunner

import jaxplore
from jaxplore.cli import app
from jaxplore.config.files import to_yaml

ROOT = Path(__file__).parents[1]
needs_opengl = pytest.mark.skipif(
    "CI" not in os.environ and not all(map(ctypes.util.find_library, ["EGL", "EGL_mesa", "GL", "GLU"])),
    reason="MiniWorld needs the system libraries in docs/simulators.md",
)


def tiered(cases, quick, slow):
    """Parameters, of which those that are neither `quick` nor `slow` run only with `-m exhaustive`."""
    marks = dict.fromkeys(slow, (pytest.mark.slow,)) | dict.fromkeys(quick, ())
    return [pytest.param(case, marks=marks.get(case, [pytest.mark.exhaustive]), id=Path(case).name) for case in cases]


class Corridor(jaxplore.Env):
    """Action 1 goes right and action 0 goes left. The right end pays 1."""

    length: int = 4
    limit: int = 6

    @property
    def spec(self):
        return jaxplore.Spec(
            obs_shape=(self.length + 1,), obs_kind="vector", num_actions=2, max_steps=self.limit, truncates_early=False
        )

    def reset(self, key):
        place = jax.random.randint(key, (), 0, 2)
        return place, jax.nn.one_hot(place, self.length + 1)

    def step(self, place, action):
        place = jnp.maximum(place + 2 * action - 1, 0)
        won = place == self.length
        return place, jaxplore.Step(jax.nn.one_hot(place, self.length + 1), 1.0 * won, won, jnp.bool_(False), won)


class Lottery(jaxplore.Env):
    """A level is a ticket from 0 to 1, which is seen. Action 1 wins it, and action 0 waits."""

    max_steps: int = 4
    mark: float = 0.0

    @property
    def spec(self):
        return jaxplore.Spec(obs_shape=(2,), obs_kind="vector", num_actions=2, max_steps=self.max_steps)

    def reset(self, key):
        ticket = jax.random.uniform(key)
        return ticket, jnp.array([ticket, self.mark])

    def step(self, ticket, action):
        won = action == 1
        return ticket, jaxplore.Step(jnp.array([ticket, self.mark]), ticket * won, won, jnp.bool_(False), won)


TINY = {
    "learner": {"num_envs": 4, "unroll": 8},
    "network": {"widths": [8], "core_size": 8},
    "log": {"every_frames": 64, "progress": False, "exploration": False},  # It adds a tenth to compiling.
    "frames": 256,
}
CORRIDOR = {**TINY, "env": "tests.support:Corridor", "bonus": {"name": "count", "count_slots": 64, "fade_frames": 1000}}
LOTTERY = {**TINY, "env": "tests.support:Lottery", "bonus": "none"}
GRID = {**TINY, "env": {"id": "MiniGrid-DoorKey-5x5-v0", "max_steps": 20}}


def train(base=CORRIDOR, out="run", **overrides):
    return jaxplore.train(base, out=out, **overrides)


def build(base=CORRIDOR, **overrides):
    return jaxplore.make_trainer(base, **overrides)


def write_config(config, path="config.yaml"):
    Path(path).write_text(to_yaml(config))
    return str(path)


def rows(folder):
    """`metrics.csv` as text, less its timing columns."""
    with Path(folder, "metrics.csv").open(newline="") as file:
        return [{name: cell for name, cell in row.items() if "second" not in name} for row in csv.DictReader(file)]


def start(*arguments, devices=1, env=(), **options):
    variables = {**os.environ, "JAX_NUM_CPU_DEVICES": str(devices), **dict(env)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "jaxplore", *map(str, arguments)], env=variables, **pipes, **options)


def finish(process, status=0):
    try:
        out, errors = process.communicate(timeout=900)
    finally:
        process.kill()
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return out, errors


def command(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def command_here(*arguments):
    """What a command prints. It runs in this process, which saves importing and compiling again."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout, result.stderr


def wait_until(condition, process=None):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.002)


def assert_same(a, b, **tolerances):
    compare = np.testing.assert_allclose if tolerances else np.testing.assert_array_equal
    jax.tree.map(lambda x, y: compare(x, y, **tolerances), a, b)
