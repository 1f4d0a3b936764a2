"""Which batch a command gets on an accelerator. The CPU stands in for one."""

import json
from pathlib import Path

import pytest

import jaxplore
from jaxplore.experiment.resolving import resolve
from jaxplore.experiment.wide_batch import WIDE_BATCH, suited_to
from jaxplore.runner import machine
from tests.support import GRID, train


def chosen(platform, source=None, **overrides):
    config = suited_to(platform, resolve(source, overrides), source is not None, [overrides])
    return config, " ".join(config.notices)


@pytest.mark.parametrize("platform", ["gpu", "tpu"])
@pytest.mark.parametrize(
    "flags",
    [{}, {"env": "MiniGrid-MultiRoom-N6-v0", "frames": "10M", "seeds": "0-2"}, {"sweep": {"bonus": ["none", "ride"]}}],
)
def test_a_plain_command_takes_the_wide_batch_and_says_so(platform, flags):
    config, said = chosen(platform, **flags)
    assert config.to_mapping() == resolve(WIDE_BATCH, flags).to_mapping() and config.chose_wide_batch
    assert f"On this {platform.upper()} the run takes the wide batch" in said
    assert chosen("cpu", **flags) == (resolve(None, flags), "")


@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        (None, {"frames": "1M"}, "needs at least"),
        (None, {"sweep": {"frames": ["1M", "9M"]}}, "needs at least"),
        (None, {"task_agnostic": True}, "only on MiniGrid"),
        (None, {"env": "tests.support:Corridor", "bonus": "none"}, "only on MiniGrid"),
        (None, {"sweep": {"learner.lr": [1e-3, 2e-3]}}, "CPU. That"),
        (None, {"network.core_size": 128}, "CPU. That"),
        ("study-pqn", {}, "CPU. That"),
    ],
)
def test_any_other_command_keeps_its_settings_and_is_told_that_they_suit_a_cpu(source, flags, cause):
    config, said = chosen("gpu", source, **flags)
    assert config.to_mapping() == resolve(source, flags).to_mapping() and not config.chose_wide_batch
    assert "shaped for a CPU" in said and cause in said


@pytest.mark.parametrize(
    ("source", "flags"),
    [(None, {"learner.num_envs": 64}), ("accelerator", {}), (None, {"env": "gym:CartPole-v1", "bonus": "none"})],
)
def test_a_batch_that_was_chosen_or_that_waits_for_a_simulator_draws_no_remark(source, flags):
    assert chosen("gpu", source, **flags) == (resolve(source, flags), "")


@pytest.mark.slow
def test_the_choice_is_recorded_and_holds_when_the_run_resumes_or_is_built_on_elsewhere(monkeypatch):
    flags = {"env": {"id": "MiniGrid-Empty-5x5-v0", "max_steps": 8}, "bonus": "none", "log": {"exploration": False}}
    monkeypatch.setattr(machine, "platform", lambda: "gpu")
    with pytest.warns(UserWarning, match="takes the wide batch"):
        jaxplore.train(**flags, out="run", callback=lambda row: True)
    monkeypatch.setattr(machine, "platform", lambda: "cpu")
    run = jaxplore.train(**flags, out="run", resume=True, callback=lambda row: True)
    assert run.metrics["frames"].tolist() == [32_768, 65_536]
    manifest = json.loads(Path("run/manifest.json").read_text())
    assert manifest["chose_wide_batch"] and "takes the wide batch" in manifest["notices"][0]
    with pytest.warns(UserWarning, match="has the wide batch"):
        later = jaxplore.train(**flags, init="run", frames=1, out="later")
    assert later.config.variants["default"].network == run.config.variants["default"].network


def test_a_run_that_began_on_a_cpu_is_built_on_with_its_own_network():
    train(GRID)
    config, said = chosen("gpu", init="run")
    assert not config.chose_wide_batch and "has another network" in said
