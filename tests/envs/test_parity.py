"""Our engine against Farama's, step by step."""

import re
from collections import Counter
from contextlib import nullcontext
from unittest import mock

import gymnasium
import jax
import numpy as np
import pytest
from scipy.stats import chi2_contingency

import jaxplore
from jaxplore.envs.minigrid.ids import LISTED_IDS
from tests.envs.solver import DROP, FORWARD, PICKUP, TOGGLE, farama, solve
from tests.support import tiered

QUICK = {
    "KeyCorridorS4R3-v0": {"win", "unlock", "drop"},
    "ObstructedMaze-2Dlhb-v1": {"win", "unlock", "box", "drop"},
    "BlockedUnlockPickup-v0": {"win", "unlock", "drop"},
    "Unlock-v0": {"win", "unlock"},
    "DoorKey-8x8-v0": {"win", "unlock"},
    "MultiRoom-N4-S5-v1": {"win"},
    "LavaCrossingS9N2-v0": {"win", "loss"},
    "Empty-Random-6x6-v0": {"win"},
    "MemoryS7-v0": {"win", "loss"},
    "RedBlueDoors-6x6-v0": {"win", "loss"},
    "Dynamic-Obstacles-Random-6x6-v0": {"win", "loss"},
}


def move_their_balls_as_ours(oracle, before, after):
    """Farama's next step draws the places that ours did. If it finds one illegal, it runs out of draws and stays."""
    grids = [np.asarray(state.grid) for state in (before, after)]
    places = [np.argwhere(grids[1] == grids[0][tuple(ball.cur_pos)])[0] for ball in oracle.obstacles]

    def place_ball(ball, **where):
        draws = list(places[oracle.obstacles.index(ball)])

        def draw(low, high):
            assert low <= draws[0] < high
            return int(draws.pop(0))

        with mock.patch.object(oracle, "_rand_int", draw):
            return type(oracle).place_obj(oracle, ball, **where)

    return mock.patch.object(oracle, "place_obj", place_ball)


def play_both(task, randomness=(0, 0.1, 0.1, 0.3, 0.5, 1, 1), ours=None, theirs=None):
    env, oracle = jaxplore.make(task, **ours or {}), farama(task, **theirs or {})
    step, random, events = jax.jit(env.step), np.random.default_rng(0), Counter()
    oracle.see_through_walls = (ours or {}).get("see_through_walls", oracle.see_through_walls)
    assert (env.spec.max_steps, env.spec.num_actions) == (oracle.max_steps, oracle.action_space.n)
    for seed, share in enumerate(randomness):
        expected, _ = oracle.reset(seed=seed)
        state, obs = env.from_farama(oracle)
        np.testing.assert_array_equal(obs, expected["image"])
        for _ in range(600 if "N30" in task else 400):
            action = int(random.integers(7)) if random.random() < share else solve(oracle, random)
            ahead, held = oracle.grid.get(*oracle.front_pos), oracle.carrying
            was_locked = getattr(ahead, "is_locked", False)
            before, (state, outcome) = state, step(state, action)
            with move_their_balls_as_ours(oracle, before, state) if hasattr(oracle, "obstacles") else nullcontext():
                expected, reward, terminated, truncated, _ = oracle.step(action)
            np.testing.assert_array_equal(outcome.obs, expected["image"])
            assert float(outcome.reward) == pytest.approx(reward, abs=1e-6)
            assert (bool(outcome.terminated), bool(outcome.truncated)) == (terminated, truncated)
            happened = {
                "win": reward > 0,
                "loss": terminated and reward <= 0,
                "timeout": truncated,
                "unlock": was_locked and not ahead.is_locked,
                "box": action == TOGGLE and ahead and ahead.type == "box",
                "drop": held and not oracle.carrying,
            }
            events.update(name for name, did in happened.items() if did)
            if terminated or truncated:
                assert oracle.step_count >= env.spec.min_steps
                break
    return set(events)


@pytest.mark.parametrize("name", QUICK)
def test_every_step_equals_faramas(name):
    more = (1,) * 12 if "loss" in QUICK[name] else ()
    assert QUICK[name] <= play_both(f"MiniGrid-{name}", randomness=(0, 0.1, 0.1, 0.3, 0.5, 1, 1, *more))


def test_every_id_of_faramas_is_ours_unless_it_needs_a_mission_or_pattern_files():
    theirs = {task for task, spec in gymnasium.registry.items() if str(spec.entry_point).startswith("minigrid.")}
    lacking = {task for task in theirs if task.startswith("MiniGrid-")} - set(LISTED_IDS)
    # These came with minigrid 3.4, and the manual says that we lack them.
    lacking = {task for task in lacking if not task.startswith(("MiniGrid-Maze", "MiniGrid-ObstructedMaze-2Q-v2"))}
    assert {task.split("-")[1] for task in lacking} == {"Fetch", "GoToDoor", "GoToObject", "PutNear", "WFC"}
    for task in lacking:
        with pytest.raises(jaxplore.UsageError, match="mission text or pattern files"):
            jaxplore.make(task)


def test_a_ball_moves_to_each_free_cell_beside_it_as_often_as_in_farama():
    env, oracle = jaxplore.make("MiniGrid-Dynamic-Obstacles-5x5-v0"), farama("MiniGrid-Dynamic-Obstacles-5x5-v0")
    oracle.reset(seed=0)
    oracle.agent_dir = 1  # After a left turn it has the whole room in view.
    state, ours, theirs = env.from_farama(oracle)[0], Counter(), Counter()
    turn = jax.jit(jax.vmap(lambda noise: env.step(state._replace(noise=noise), 0)[1].obs))
    ours.update(obs.tobytes() for obs in np.asarray(turn(np.arange(2000, dtype=np.uint32))))
    for seed in range(2000):
        oracle = env.to_farama(state)
        oracle.np_random = np.random.default_rng(seed)
        theirs[oracle.step(0)[0]["image"].tobytes()] += 1
    assert ours.keys() == theirs.keys() and len(ours) > 3
    assert chi2_contingency([[side[view] for view in ours] for side in (ours, theirs)]).pvalue > 0.002


EVERY_TASK = [*(task for task in LISTED_IDS if "Noisy" not in task), "MiniGrid-KeyCorridorS7R4-v0"]
OTHER_SIZES = re.compile(
    r"S[345]R[12]|S[45]R3|S8R4|S9R6|S10R|N(2|6|10|30)-|[12]Q-v1|MemoryS(7|9|11|17)|Obstacles-.*[56]x|S9N[13]"
    r"|(Empty|DoorKey)-[56]x"
)


@pytest.mark.parametrize("task", tiered(EVERY_TASK, (), [task for task in EVERY_TASK if not OTHER_SIZES.search(task)]))
def test_every_listed_task_equals_faramas(task):
    assert ("timeout" if "Playground" in task else "win") in play_both(task, randomness=(0, 0, 0.2))


@pytest.mark.parametrize(("size", "transparent"), [(3, False), (11, False), (5, True)])
def test_view_and_step_limit_mean_what_they_do_there(size, transparent):
    ours = {"view_size": size, "max_steps": 60, "see_through_walls": transparent}
    events = play_both("MiniGrid-KeyCorridorS3R3-v0", ours=ours, theirs={"agent_view_size": size, "max_steps": 60})
    assert {"win", "timeout"} <= events


@pytest.mark.parametrize("name", ["ObstructedMaze-1Dlhb-v0", "Unlock-v0", "MemoryS13Random-v0", "RedBlueDoors-6x6-v0"])
def test_a_level_handed_back_in_mid_episode_plays_on_alike(name):
    env, random = jaxplore.make(f"MiniGrid-{name}"), np.random.default_rng(0)
    state, step = jax.jit(env.reset)(jax.random.key(0))[0], jax.jit(env.step)
    for _ in range(200):
        oracle = env.to_farama(state)
        action = solve(oracle, random)
        expected, reward, terminated, *_ = oracle.step(action)
        state, outcome = step(state, action)
        np.testing.assert_array_equal(outcome.obs, expected["image"])
        assert float(outcome.reward) == pytest.approx(reward, abs=1e-6)
        if terminated:
            break
    assert outcome.success


def test_the_noisy_tv_switches_from_anywhere_and_is_never_dropped():
    env, oracle = jaxplore.make("MiniGrid-MultiRoom-N7-S4-NoisyTV-v0"), farama("MiniGrid-MultiRoom-N7-S4-v0")
    oracle.reset(seed=0)
    x, y = oracle.agent_pos = tuple(np.add(oracle.rooms[0].top, 1))
    oracle.agent_dir = 0
    from minigrid.core.world_object import Ball

    oracle.grid.set(x + 1, y, Ball("red"))
    state, step = env.from_farama(oracle)[0], jax.jit(env.step)
    for row, before in ((5, []), (6, [PICKUP])):
        colours = set()
        for action in [*before, *[DROP] * 40]:
            state, outcome = step(state, action)
            assert outcome.obs[3, row, 0] == 6
            colours.add(int(outcome.obs[3, row, 1]))
        assert colours == set(range(6))
    assert env.to_farama(state).carrying.type == "ball"


def test_an_episode_that_goes_on_pays_only_its_first_success():
    env = jaxplore.make("MiniGrid-Empty-4x4-v0", end_on_success=False)
    state, step, outcomes = env.reset(jax.random.key(0))[0], jax.jit(env.step), []
    for action in [FORWARD, 1] * 8:
        state, outcome = step(state, action)
        outcomes.append((float(outcome.reward), bool(outcome.terminated)))
    assert [reward for reward, _ in outcomes if reward] == pytest.approx([1 - 0.9 * 3 / 64])
    assert not any(terminated for _, terminated in outcomes)
