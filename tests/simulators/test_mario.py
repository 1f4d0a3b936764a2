"""The real emulator. It needs Python 3.13, and `.ci/run` gives it an environment of its own."""

import numpy as np
import pytest

from jaxplore import check_env
from jaxplore.envs import env_options
from jaxplore.envs.host.pool import Pool
from tests.support import train

pytestmark = pytest.mark.mario
RIGHT = 10


def test_running_right_meets_the_first_enemy_and_starts_again():
    with Pool(env_options({"id": "mario:1-1"}), (), 1) as pool:
        start = pool.call("reset", np.array([[0]]))["fresh"]["obs"][0]
        records = np.concatenate([pool.call("step", np.array([RIGHT])) for _ in range(60)])
        assert pool.description["spec"]["num_actions"] == 14
    end, stacks = np.argmax(records["terminated"]), records["after"]["obs"]
    assert start.shape == (42, 42, 4) and 10 < end < 59 and not records["success"].any()
    assert (
        records["reward"][:end].sum() > 100 and records["cells_visited"][end] > 10 > records["cells_visited"][end + 1]
    )
    np.testing.assert_array_equal(stacks[1:end, ..., :3], stacks[: end - 1, ..., 1:])
    assert (stacks[end - 1, ..., 0] != stacks[end - 1, ..., 3]).any()
    assert np.abs(records["fresh"]["obs"][end].astype(int) - start).mean() < 1


def test_it_passes_the_check_of_environments():
    check_env("mario:1-1", max_steps=8)


@pytest.mark.parametrize("preset", ["ride-mario", "ride-simclr-mario"])
def test_the_presets_train(preset):
    run = train(preset, frames=80, learner={"num_envs": 2}, env={"max_steps": 15})
    assert run.metrics["episodes"][-1] == 4 and run.metrics["intrinsic_reward"][-1] > 0
