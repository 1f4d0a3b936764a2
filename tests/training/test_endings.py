import jax
import numpy as np
import pytest

import jaxplore
from jaxplore.metrics.endings import MILESTONES, Endings
from tests.envs.solver import farama, solve
from tests.support import GRID, Corridor, build


def test_the_three_endings_sum_to_one_and_lava_is_a_failure():
    env = {"id": "MiniGrid-LavaGapS5-v0", "max_steps": 30}
    trainer = build(GRID, env=env, bonus="none", learner={"num_envs": 256, "unroll": 31})
    metrics = trainer.update(trainer.init(0))[1]
    success, failure, timeout = (float(metrics[f"{name}_rate"]) for name in ("success", "failure", "timeout"))
    assert min(success, failure, timeout) > 0 and success + failure + timeout == pytest.approx(1)
    # Only a timeout must last all 30 steps, and this task has no door, key or box.
    assert 30 * timeout < metrics["episode_length"] < 30 and not any(metrics[name] for name in MILESTONES)


@pytest.mark.parametrize("task", ["ObstructedMaze-1Dlhb", "KeyCorridorS3R2"])
def test_milestones_agree_with_the_objects_of_faramas_engine(task):
    env, random, steps = farama(f"MiniGrid-{task}-v0"), np.random.default_rng(0), []
    for episode in range(3):
        obs, done, reached = env.reset(seed=episode)[0]["image"], False, set()
        while not done:
            action = int(random.integers(7)) if random.random() < 0.3 else solve(env, random)
            ahead = env.grid.get(*env.front_pos)
            was_open, was_locked = getattr(ahead, "is_open", None), getattr(ahead, "is_locked", None)
            after, _, terminated, truncated, _ = env.step(action)
            if was_open is False and ahead.is_open:
                reached.add("door_unlocked" if was_locked else "door_opened")
            if ahead and ahead.type == "box" and action == env.actions.toggle:
                reached.add("box_opened")
            reached |= {f"{env.carrying.type}_taken"} if env.carrying else set()
            steps.append((obs, env.step_count == 1, action, after["image"], [name in reached for name in MILESTONES]))
            obs, done = after["image"], terminated or truncated

    obs, first, action, next_obs, expected = (np.array(each)[:, None] for each in zip(*steps, strict=True))
    spec, no = jaxplore.Spec(obs_shape=(7, 7, 3), obs_kind="grid", num_actions=7, max_steps=1), np.zeros_like(first)
    unread = {"reward": no, "terminated": no, "truncated": no, "logits": no}
    play = jaxplore.Trajectory(spec=spec, obs=obs, first=first, action=action, next_obs=next_obs, **unread)
    endings, found = Endings(True, True), []
    state = endings.init(1)
    for half in np.array_split(np.arange(len(steps)), 2):
        state, stats = jax.jit(endings.update)(state, jax.tree.map(lambda leaf: leaf[half], play), no[half], no[half])
        found.append(np.stack([stats[name] for name in MILESTONES], -1))
    np.testing.assert_array_equal(np.concatenate(found), expected)
    assert expected.any((0, 1)).sum() == 4


class UnreportedGoal(Corridor):
    def step(self, place, action):
        place, step = super().step(place, action)
        return place, step._replace(success=np.False_)


def test_a_goal_that_the_task_does_not_report_is_no_failure():
    trainer = build(env=UnreportedGoal(length=2), bonus="none", learner={"num_envs": 32})
    metrics = trainer.update(trainer.init(0))[1]
    assert metrics["return_mean"] > 0 == metrics["failure_rate"]
    assert metrics["timeout_rate"] == pytest.approx(1 - metrics["return_mean"])
