"""An observation is read as its space declares, by a worker and by a loaded agent alike."""

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

import jaxplore
from jaxplore.agents.agent import _as_array
from jaxplore.analysis import evaluate, render
from jaxplore.simulators.base import TaskError
from tests.simulators.in_process import Played
from tests.simulators.tasks import Cue
from tests.support import TINY, train

PIXELS = np.random.default_rng(0).integers(256, size=(32, 40, 3), dtype=np.uint8)
PLANES = PIXELS.transpose(2, 0, 1)
VECTORS = [
    Discrete(4, start=-2),
    MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [-1, 5]]),
    MultiBinary([2, 3]),
    Box(-1, 1, ()),
    Box(-1, 1, (3,), np.float64),
    Box(0, 1, (5, 5), np.uint8),
    Box(0, 10, (7, 7, 3), np.uint8),
    Box(0, 1, (4, 6, 6)),
    Box(-np.inf, np.inf, (32, 32, 3)),
    Tuple([Discrete(3, start=1), Discrete(2)]),
    Dict(b=Box(0, 1, (2,)), a=Dict(c=Discrete(3), d=Tuple([MultiBinary(2)]))),
    spaces.Text(4, charset="abc"),
    spaces.OneOf([Discrete(3), Box(0, 1, (1,))]),
]


def showing(space, obs, **settings):
    return Played(lambda: Cue(space, lambda cue: obs), **settings)


def read_by_agent(played, obs, traced=False):
    spec = jaxplore.Spec(obs_shape=played.first["obs"].shape[1:], **played.spec)
    return (jax.jit if traced else lambda read: read)(lambda obs: _as_array(spec, obs))(obs)


@pytest.mark.parametrize("space", VECTORS, ids=str)
def test_a_vector_holds_the_numbers_of_gymnasiums_flatten(space):
    for seed in range(3):
        space.seed(seed)
        obs = space.sample()
        played, flat = showing(space, obs), spaces.flatten(space, obs).astype(np.float32)
        assert played.spec["obs_kind"] == "vector" and not played.notices
        for read in (played.first["obs"][0], read_by_agent(played, obs), read_by_agent(played, flat)):
            np.testing.assert_array_equal(read, flat)
    if not isinstance(space, spaces.Text | spaces.OneOf):
        np.testing.assert_array_equal(read_by_agent(played, obs, traced=True), flat)


@pytest.mark.parametrize(
    ("high", "obs", "picture"),
    [
        (255, PIXELS, PIXELS),
        (255, PLANES, PIXELS),
        (255, PIXELS[..., 0], PIXELS[..., :1]),
        (255, PIXELS[:2, :5], PIXELS[:2, :5]),
        (255, PIXELS.astype(np.int64), PIXELS),
        (1, PLANES / np.float32(255), PIXELS),
        (1, PIXELS // 128, PIXELS // 128 * 255),
        (255, np.stack([PIXELS, 255 - PIXELS]), np.dstack([PIXELS, 255 - PIXELS])),
        (255, np.stack([PLANES, 255 - PLANES]), np.dstack([PIXELS, 255 - PIXELS])),
    ],
)
def test_a_picture_comes_as_bytes_with_its_channels_last(high, obs, picture):
    space = Box(0, high, obs.shape, obs.dtype)
    played, alone = showing(space, obs), showing(Dict(camera=space), {"camera": obs})
    assert played.spec["obs_kind"] == alone.spec["obs_kind"] == "image"
    assert ("256 levels" in played.notices) == (obs.dtype == np.float32)
    by_agent = (
        read_by_agent(played, obs),
        read_by_agent(played, obs.ravel()),
        read_by_agent(alone, {"camera": obs}, True),
    )
    for read in (played.first["obs"][0], alone.first["obs"][0], *by_agent):
        np.testing.assert_array_equal(read, picture, strict=True)


def test_stacked_frames_become_channels():
    grey = PIXELS[..., 0]
    played = Played(lambda: wrappers.FrameStackObservation(Cue(Box(0, 255, grey.shape, np.uint8), lambda _: grey), 4))
    np.testing.assert_array_equal(played.first["obs"][0], np.dstack([grey] * 4))


def test_an_earlier_run_keeps_its_reading():
    board, planes = (showing(Box(0, x.max(), x.shape, np.uint8), x, as_declared=False) for x in (PLANES[0] % 2, PLANES))
    assert board.spec["obs_kind"] == "image" and board.first["obs"].shape == (1, 32, 40, 1)
    assert board.spec["obs_form"] is board.spec["first_action"] is None
    np.testing.assert_array_equal(planes.first["obs"][0], PLANES)


@pytest.mark.parametrize(
    ("space", "obs", "cause"),
    [
        (Discrete(3, start=1), 0, r"is 0, outside its space, Discrete\(3, start=1\)"),
        (MultiDiscrete([2, 2]), np.array([2, 0]), "outside its space"),
        (Box(0, 1, (4,)), np.zeros(1), r"has shape \(1,\), and its space declares \(4,\)"),
        (Box(0, 1, ()), None, "is None"),
        (Box(0, 255, PIXELS.shape, np.uint8), PLANES, r"has shape \(3, 32, 40\)"),
        (Dict(a=Discrete(2), b=Discrete(2)), {"a": 0}, "lacks the part 'b'"),
        (Dict(a=Discrete(2), b=Discrete(2)), {"a": 0, "b": "one"}, r"observation\['b'\] is 'one'"),
        (spaces.Sequence(Discrete(2)), (0,), "do not flatten to a fixed number"),
    ],
)
def test_an_observation_that_cannot_be_read_is_named(space, obs, cause):
    with pytest.raises(TaskError, match=cause):
        showing(space, obs)


def test_an_agent_names_an_observation_that_is_not_its_tasks():
    with pytest.raises(jaxplore.UsageError, match="is 7, outside its space"):
        read_by_agent(showing(Discrete(3), 0), 7)


def test_numbers_that_break_their_space_are_kept_or_else_noticed():
    np.testing.assert_array_equal(showing(Box(0, 1, (2,), np.uint8), np.array([0.5, 300])).first["obs"], [[0.5, 300]])
    space = Box(0, 255, PIXELS.shape, np.uint8)
    assert "almost black" in showing(space, PIXELS / 255).notices
    assert "clipped" in showing(space, PIXELS * 2.0).notices
    cameras = Dict(large=space, small=Box(0, 255, (8, 8, 3), np.uint8))
    assert "'small'" in showing(cameras, {"large": PIXELS, "small": PIXELS[:8, :8]}).notices


@pytest.mark.slow
def test_a_board_is_learned_and_a_loaded_agent_plays_the_task_itself():
    task = "tests.simulators.tasks:Board-v0"
    learner = {"lr": 0.01, "barrier": 0, "num_envs": 8}
    run = train(TINY, env={"id": f"gym:{task}", "workers": 1}, bonus="none", learner=learner, frames=2048)
    agent, env, rewards = jaxplore.load_agent(run.path), gymnasium.make(task), []
    for seed in range(40):
        obs, _ = env.reset(seed=seed)
        action, _ = agent.act(obs, agent.initial_memory(), jax.random.key(seed))
        rewards.append(env.step(action)[1])
    assert run.metrics["return_mean"][-1] > 0.9 and np.mean(rewards) > 0.9
    for act in (agent.act, jax.jit(agent.act)):  # With a channel, as it had to be given while it was a picture.
        assert act(obs[..., None], agent.initial_memory(), jax.random.key(seed))[0] == action


@pytest.mark.slow
def test_a_picture_with_its_channels_first_trains_evaluates_and_is_drawn():
    env = {"id": "gym:tests.simulators.tasks:Picture-v0", "workers": 1}
    run = train(TINY, env=env, bonus="none", network={"channels": [2]}, frames=32)
    assert run.agent().policy.spec.obs_shape == (32, 32, 3)
    assert evaluate(run, episodes=4)[0]["episode_length"] == 1 and render(run, "picture.gif", level=0).exists()
