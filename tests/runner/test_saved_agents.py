"""Starting from an agent's weights, looking into its episodes, and handing it over."""

import shutil
import subprocess
import sys

import jax
import jax.export
import numpy as np
import pytest

import jaxplore
from jaxplore import analysis
from tests.support import GRID, LOTTERY, assert_same, build, command, tiered, train


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return train(out=tmp_path_factory.mktemp("saved") / "first", seeds=[0, 1])


def layers(params):
    return jax.tree_util.tree_map_with_path(lambda path, x: 0 if "statistics" in str(path) else x, params)


def test_a_run_starts_from_saved_weights_and_resumes_without_them(first):
    shutil.copytree(first.path, "copy")
    keys = {"seeds": [1, 2], "frames": 32, "learner": {"lr": 0}, "variants": {"fresh": {}, "warm": {"init": "copy"}}}
    run = train(**keys)
    for seed, source in ((1, 1), (2, 0)):
        assert_same(layers(run.agent(seed, "warm").params), layers(first.agent(source).params))
    assert not np.allclose(run.agent(1, "fresh").params["logits"]["kernel"], first.agent(1).params["logits"]["kernel"])
    shutil.rmtree("copy")
    assert jaxplore.train(out="run", resume=True, frames=64).metrics["frames"].max() == 64


def test_the_trainer_starts_from_them_too_and_so_do_lagging_actors(first):
    with pytest.warns(UserWarning, match="value head starts afresh"):
        trainer = build(init=first, learner={"name": "impala"}, bonus={"separate_value": True})
    learner, saved = trainer.init(1).learner, first.agent(1).params
    assert learner.params["values"]["bias"].shape == (2,)
    for params in (learner.params, learner.acting_params):
        assert_same(layers(params) | {"values": 0}, layers(saved) | {"values": 0})


def test_other_seeds_take_the_saved_agents_in_turn(first):
    trainer = build(init=first, seeds=[100, 200])
    for seed, source in ((100, 0), (200, 1)):
        assert_same(layers(trainer.init(seed).learner.params), layers(first.agent(source).params))


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"network": {"core_size": 4}}, "Set network.core_size=8"), ({"env": {"length": 5}}, "it needs vector")],
)
def test_weights_that_do_not_fit_are_refused_before_a_folder_is_made(first, keys, message, tmp_path):
    with pytest.raises(jaxplore.UsageError, match=message):
        train(init=first.path, **keys)
    assert not list(tmp_path.iterdir())


def test_a_rollout_holds_what_a_python_loop_over_the_agent_gives(first):
    agent, episodes = (
        first.agent(1),
        analysis.rollout(first, seed=1, episodes=3, settings={"env.length": 4, "env.limit": 70}),
    )
    for episode in episodes:
        memory, seen = agent.policy.initial_memory(1), [episode["obs"][0].argmax()]
        for step, obs in enumerate(episode["obs"]):
            outputs = jax.jit(agent.policy.look)(agent.params, memory, obs[None], np.zeros(1, bool))
            assert_same(
                (episode["logits"][step], episode["value"][step]), (outputs.logits[0], outputs.values[0, 0]), atol=1e-5
            )
            memory = memory._replace(core=outputs.cores, action=episode["action"][step : step + 1])
            seen.append(max(seen[-1] + 2 * episode["action"][step] - 1, 0))
            assert episode["next_obs"][step].argmax() == seen[-1]
        assert (episode["terminated"] | episode["truncated"]).nonzero()[0].tolist() == [len(seen) - 2]
        # The counts go on from training's, where every place was visited many times.
        assert (episode["bonus"] > 0).all() and episode["bonus"][0] < 0.5
    row = analysis.evaluate(first, seed=1, episodes=3, settings={"env.limit": 70})[0]
    assert np.mean([len(episode["obs"]) for episode in episodes]) == pytest.approx(row["episode_length"])


def test_an_exported_agent_runs_without_jaxplore_and_acts_alike(first):
    agent, obs = first.agent(), np.eye(5, dtype=np.float32)[np.arange(40) % 5]
    agent.export("agent.jax")
    program = """
import sys
sys.modules.update(dict.fromkeys(["jaxplore", "flax"]))
import jax, jax.export, numpy as np
agent = jax.export.deserialize(bytearray(open("agent.jax", "rb").read()))
memory = np.zeros(agent.in_avals[-2].shape, np.float32)
for step in range(40):
    action, memory = agent.call(np.eye(5, dtype=np.float32)[step % 5], memory, jax.random.PRNGKey(step))
    print(action, *memory[:-1])
"""
    found = np.loadtxt(subprocess.check_output([sys.executable, "-c", program], text=True).splitlines())
    memory = agent.initial_memory()
    for step, row in enumerate(found):
        action, memory = agent.act(obs[step], memory, jax.random.key(step))
        np.testing.assert_allclose(row, [action, *memory.core[0]], atol=1e-5)
    assert len(found) == 40 and set(found[:, 0]) == {0, 1}


OTHERS = {
    "grid": (GRID, {}),
    "continuous": (LOTTERY, {"env": "gym:Pendulum-v1"}),
    "tuple": (LOTTERY, {"env": "gym:Blackjack-v1"}),
    "mingru": (GRID, {"network": {"core": "mingru"}, "env": {"noise": 0.1}}),
}


@pytest.mark.parametrize("name", tiered(OTHERS, (), ("grid", "continuous")))
def test_other_agents_export_for_a_batch(name):
    agent = train(OTHERS[name][0], frames=32, **OTHERS[name][1]).agent()
    command("export", "run", "--batch", 3)
    with open("agent.jax", "rb") as file:  # noqa: PTH123
        exported = jax.export.deserialize(bytearray(file.read()))
    (obs, memory, _), _ = exported.in_tree.unflatten([np.zeros(each.shape, each.dtype) for each in exported.in_avals])
    actions, _ = exported.call(obs, memory, jax.random.PRNGKey(5))
    one = jax.tree.map(lambda leaf: leaf[0], obs)
    expected = [agent.act(one, agent.initial_memory(), key)[0] for key in jax.random.split(jax.random.key(5), 3)]
    np.testing.assert_allclose(actions, expected, atol=1e-5)
