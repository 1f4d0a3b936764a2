import pytest

import jaxplore
from jaxplore.runs.config import resolve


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
