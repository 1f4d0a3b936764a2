import pytest

import jaxplore
from jaxplore.runs.config import resolve
from tests.support import write_config


class HalfFaded(jaxplore.Bonus):
    fade_floor: float = 0.5

    def init(self, key, spec, num_envs):
        return ()

    def reward(self, state, trajectory, key):
        return state, trajectory.reward


def settings(source, first_format=None, **flags):
    variant, *_ = resolve(source, flags, first_format=first_format)[0].variants.values()
    learner = variant.learner
    return learner.epochs, learner.lr, learner.num_envs, learner.unroll, variant.bonus.fade_floor, variant.network.core


@pytest.mark.parametrize("source", [None, "accelerator", "study-table4", "agnostic", {"base": "accelerator"}])
def test_the_command_that_began_an_earlier_run_resolves_to_the_settings_of_its_time(source):
    assert settings(source, 2) == settings(source, 3) == (2, 3e-3, 64, 64, 0.3, "gru")
    assert settings(source, 1)[:2] == (2, 1e-3)


def test_a_base_that_the_user_names_holds_in_an_earlier_run_too():
    assert settings({"base": "parts/wide-batch"}, 3) == settings("accelerator")


def test_a_host_simulator_gets_two_epochs_unless_told_otherwise():
    assert settings(None)[:2] == (1, 4e-3)
    assert settings(None, env="gym:CartPole-v1")[:2] == (2, 3e-3)
    assert settings(None, env="gym:CartPole-v1", learner={"epochs": 1})[:2] == (1, 3e-3)


def test_alpha_fades_fully_unless_the_task_reports_its_successes():
    floors = {
        "MiniGrid-Unlock-v0": 0.5,
        "gym:MiniGrid-Unlock-v0": 0.3,
        "gym:CartPole-v1": 0,
        "tests.support:Corridor": 0,
    }
    assert {env: settings(None, env=env)[4] for env in floors} == floors
    assert settings(None, 6, env="gym:CartPole-v1")[4] == settings("parts/two-epochs", env="gym:CartPole-v1")[4] == 0.3


def test_a_default_of_the_users_own_bonus_holds_on_the_host_and_in_an_earlier_run():
    for flags, first_format in (({"env": "gym:CartPole-v1"}, None), ({}, 2)):
        bonus = (
            resolve(None, {"bonus": f"{__name__}:HalfFaded", **flags}, first_format=first_format)[0]
            .variants["default"]
            .bonus
        )
        assert (bonus.coef, bonus.fade_floor) == (0.01, 0.5)


@pytest.mark.parametrize("preset", ["accelerator", "agnostic"])
def test_a_preset_of_ours_takes_another_learner(preset):
    assert resolve(preset, {"learner": "impala"})[0].variants["default"].learner.lr == 1e-3


def variant_of(source, first_format=None, **flags):
    (variant,) = resolve(source, flags, first_format=first_format)[0].variants.values()
    return variant


def test_the_agnostic_preset_is_the_agent_of_the_manual_and_its_earlier_runs_resume():
    assert variant_of("agnostic") == resolve("study-table5")[0].variants["viewx"]
    then = variant_of("agnostic", 4)
    assert (then.frames, then.bonus.lam, then.learner.entropy, then.learner.epochs) == (4_000_000, 0.3, 0.03, 2)


def test_a_users_file_with_the_name_of_a_preset_is_read_as_it_stands():
    path = write_config({"base": "parts/wide-batch"}, "./agnostic.yaml")
    assert variant_of(path, 3).bonus.lam == 1 and variant_of(path, 3).network.core == "highway"


def test_an_earlier_run_of_ec_or_made_keeps_its_form_and_a_new_one_can_ask_for_it():
    assert variant_of(None, 4, bonus="ec") == variant_of("parts/ec-ungated", 6) != variant_of(None, 6, bonus="ec")
    tabular = type(jaxplore.make_bonus("made-tabular"))
    assert type(variant_of(None, 4, bonus="made").bonus) is tabular is not type(jaxplore.make_bonus("made"))
    for keys in ({"window": 128}, {"count_slots": 64}, {"shared_counts": False}):
        assert type(variant_of(None, 6, bonus={"name": "made", **keys}).bonus) is tabular


def test_a_run_from_before_format_7_goes_on_without_what_that_turned_on():
    def switches(variant):
        networks = variant.network, variant.bonus.network
        of_env = variant.env.use_action_mask, variant.env.freeze_wrappers
        of_bonus = variant.bonus.charge_failures, variant.bonus.dense_reward_cut > 0
        return {*of_bonus, *of_env, *(each.mute_constant_inputs for each in networks)}

    keys = {"env": {"id": "gym:Any-v0", "kwargs": {"size": (1, 2)}}, "bonus": "rnd"}
    saved = variant_of(keys, 6).model_dump(mode="json")
    del saved["bonus"]["charge_failures"], saved["env"]["use_action_mask"], saved["env"]["freeze_wrappers"]
    del saved["bonus"]["dense_reward_cut"]
    del saved["network"]["mute_constant_inputs"], saved["bonus"]["network"]["mute_constant_inputs"]
    assert variant_of(saved) == variant_of(keys, 6) and saved["env"]["kwargs"] == {"size": [1, 2]}
    assert switches(variant_of(saved)) == {False} and switches(variant_of(keys)) == {True}


@pytest.mark.parametrize("name", ["ec", "made", "made-tabular"])
def test_a_config_saved_today_is_not_taken_for_an_earlier_one(name):
    variant = variant_of(None, bonus=name)
    assert variant_of(variant.model_dump(mode="json")) == variant


def test_a_default_number_of_bonus_minibatches_is_cut_to_the_environments():
    assert variant_of(None, bonus="ec", learner={"num_envs": 8}).bonus.minibatches == 8
    with pytest.raises(jaxplore.UsageError, match=r"bonus\.minibatches"):
        variant_of(None, bonus={"name": "ec", "minibatches": 16}, learner={"num_envs": 8})
