"""Evaluation and figures, on a small real run."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from PIL import Image

import jaxplore
from jaxplore import UsageError, analysis
from jaxplore.analysis.embedding_roc import sample_pairs
from tests.envs.solver import farama
from tests.support import GRID, command, train

TASK = "MiniGrid-Empty-5x5-v0"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(
        GRID,
        out=tmp_path_factory.mktemp("figures") / "run",
        env={"id": TASK, "max_steps": 30},
        frames=30_000,
        seeds=[0, 1],
        learner={"lr": 0.005, "num_envs": 16, "unroll": 16},
        variants={"viewx": {"bonus": "viewx-r1"}, "simclr": {"bonus": "ride-simclr"}},
    )


def returns_in_farama(act, episodes=300):
    env, returns = farama(TASK, max_steps=30), []
    for _ in range(episodes):
        obs, memory, done = env.reset(seed=0)[0], None, False
        while not done:
            action, memory = act(obs["image"], memory)
            obs, reward, terminated, truncated, _ = env.step(int(action))
            done = terminated or truncated
        returns.append(reward)
    return np.mean(returns)


def test_eval_agrees_with_playing_in_farama(run):
    out, _ = command("eval", run.path, "--episodes", "1e3", "--json")
    viewx, _, random = json.loads(out)
    agent, dice = jaxplore.load_agent(run, 1, "viewx"), np.random.default_rng(0)

    def act(obs, memory):
        return agent.act(obs, memory or agent.initial_memory(), jax.random.key(dice.integers(2**31)))

    assert viewx["seeds"][1]["return_mean"] == pytest.approx(returns_in_farama(act), abs=0.06)
    assert random["return_mean"] == pytest.approx(returns_in_farama(lambda *_: (dice.integers(7), None)), abs=0.03)
    assert viewx["return_mean_interval"] == pytest.approx(sorted(seed["return_mean"] for seed in viewx["seeds"]))
    assert viewx["return_mean"] > random["return_mean"] + 0.1 and random["area_seen"] >= 49 > random["cells_visited"]


def test_eval_takes_other_tasks_and_refuses_what_the_agent_cannot_play(run):
    rows = analysis.evaluate(run, env="minigrid-unlock-v0", episodes=3, variant="viewx", seed=0)
    assert [(row["env"], row["episode_length"] > 30) for row in rows] == [("MiniGrid-Unlock-v0", True)] * 2
    with pytest.raises(UsageError, match="cannot act"):
        analysis.evaluate(run, settings={"env.view_size": 5})


def test_render_draws_every_step(run):
    gif = Image.open(analysis.render(run, "pictures/episode.gif", level=0))
    assert gif.format == "GIF" and 6 <= gif.n_frames <= 31


def test_the_action_table_knows_that_only_moving_shows_new_area():
    untrained = train(GRID, env={"id": TASK, "max_steps": 30}, bonus="viewx-r1", frames=32)
    rows = {row["action"]: row for row in analysis.action_bonuses(untrained, episodes=8)}
    assert set(rows) == {"Move forward", "Turn", "Other"}
    assert rows["Turn"]["mean"] > 7 and rows["Move forward"]["mean"] > 0
    # Standing still earns nothing, but for the starting view of 49 cells on an episode's first step.
    assert round(rows["Other"]["mean"] * rows["Other"]["steps"]) in range(0, 9 * 49, 49)


def test_level_figures_compare_variants_on_one_level(run):
    heat, seen = analysis.heatmap(run, episodes=8, level=0), analysis.visits(run, episodes=8, level=0)
    assert [axis.get_ylabel() for axis in heat.axes[:6:3]] == ["viewx", "simclr"]
    assert [axis.get_title() for axis in seen.axes[:3]] == ["Random policy", "viewx", "simclr"]
    visits = seen.axes[0].collections[0].get_array()
    assert visits[1, 1] >= 1 and visits.mask[0].all() and 15 < visits.sum() <= 30
    assert "locked" not in seen.get_supxlabel()


@pytest.mark.parametrize("draw", [analysis.heatmap, analysis.visits])
def test_level_figures_show_a_locked_door_even_under_a_colour(run, draw):
    figure = draw(run, env="MiniGrid-KeyCorridorS3R2-v0", variant="viewx", episodes=2, level=0)
    axis = figure.axes[0]
    mesh = axis.collections[0]
    mesh.set_array(np.full(mesh.get_array().shape, mesh.norm.vmax))  # As if the agent had been everywhere.
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3]

    def is_black(x, y):
        column, row = axis.transData.transform((x, y + 0.2)).astype(int)
        return pixels[row, column].max() < 30

    # Of this task's several doors, one is locked, in the wall to the right of the corridor.
    assert [x for y, x in np.ndindex(mesh.get_array().shape) if is_black(x, y)] == [4]
    assert "locked door" in figure.get_supxlabel()


def test_the_roc_is_saved_for_an_embedding_and_refused_without_one(run):
    out, errors = command(
        "analyze", "roc", run.path, "--episodes", 8, "--env", "MiniGrid-FourRooms-v0", "--out", "roc.pdf"
    )
    assert Path("roc.pdf").read_bytes().startswith(b"%PDF") and out.count("simclr") == 2 and "viewx-r1" in errors
    with pytest.raises(UsageError, match="viewx-r1 has none"):
        analysis.roc(run, variant="viewx")


def test_roc_pairs_are_near_or_far_within_one_episode():
    lengths = np.array([5, 12, 80])
    near, far = sample_pairs(lengths)
    assert set(abs(near[:, 1] - near[:, 2])) == {1, 2} and abs(far[:, 1] - far[:, 2]).min() > 10
    assert len(near) == len(far) == 20 and (far[:, 1:].max(1) < lengths[far[:, 0]]).all()


def test_a_figure_that_does_not_apply_says_why():
    run = train(bonus="none")
    for draw, reason in [(analysis.heatmap, "trained with none"), (analysis.visits, "where the agent is")]:
        with pytest.raises(UsageError, match=reason):
            draw(run)
    with pytest.raises(UsageError, match="vectors"):
        analysis.render(run, "episode.gif")
