import numpy as np
import pytest

import jaxplore
from jaxplore.bonuses.weighing import Weighing
from jaxplore.experiment.resolving import resolve


class HalfFaded(jaxplore.Bonus):
    fade_floor: float = 0.5

    def init(self, key, spec, num_envs):
        return ()

    def reward(self, state, trajectory, key):
        return state, trajectory.reward


def settings(source, **flags):
    variant, *_ = resolve(source, flags).variants.values()
    learner = variant.learner
    return learner.epochs, learner.lr, learner.num_envs, learner.unroll, variant.bonus.fade_floor, variant.network.core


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
    assert settings("parts/two-epochs", env="gym:CartPole-v1")[4] == 0.3


def test_the_defaults_on_the_host_are_those_of_two_epochs():
    task = {"env": "gym:MiniGrid-Unlock-v0"}
    assert variant_of(None, **task) == variant_of("parts/two-epochs", **task)


def test_a_default_of_the_users_own_bonus_holds_on_the_host():
    bonus = variant_of(None, bonus=f"{__name__}:HalfFaded", env="gym:CartPole-v1").bonus
    assert (bonus.coef, bonus.fade_floor) == (0.01, 0.5)


@pytest.mark.parametrize("preset", ["accelerator", "agnostic"])
def test_a_preset_of_ours_takes_another_learner(preset):
    assert resolve(preset, {"learner": "impala"}).variants["default"].learner.lr == 1e-3


def variant_of(source, **flags):
    (variant,) = resolve(source, flags).variants.values()
    return variant


def test_the_agnostic_preset_is_the_agent_of_the_manual():
    assert variant_of("agnostic") == resolve("study-table5").variants["viewx"]


def test_a_default_number_of_bonus_minibatches_is_cut_to_the_environments():
    assert variant_of(None, bonus="ec", learner={"num_envs": 8}).bonus.minibatches == 8
    with pytest.raises(jaxplore.UsageError, match=r"bonus\.minibatches"):
        variant_of(None, bonus={"name": "ec", "minibatches": 16}, learner={"num_envs": 8})


@pytest.mark.parametrize(
    ("source", "flags", "bonus"),
    [
        (None, {}, "viewx-events"),
        ("accelerator", {}, "viewx-events"),
        (None, {"env": "gym:MiniGrid-Unlock-v0"}, "viewx-events"),
        (None, {"env": ["MiniGrid-Unlock-v0", "MiniGrid-DoorKey-5x5-v0"]}, "viewx-events"),
        (None, {"env": "house:random"}, "viewx"),
        (None, {"task_agnostic": True}, "viewx"),
        (None, {"learner": "pqn"}, "viewx"),
        (None, {"learner.clip_reward": True}, "viewx"),
        ("viewx-s4r3", {}, "viewx"),
        (None, {"env": "tests.support:Corridor"}, "noveld-counts"),
    ],
)
def test_the_default_bonus_is_the_best_that_the_task_and_the_learner_allow(source, flags, bonus):
    assert variant_of(source, **flags).bonus.name == bonus


def test_without_its_own_head_a_bonus_is_weighed_like_any_other():
    play, failed = np.array([[1.0, -2.0]]), np.array([[True, False]])
    shared, plain, own = (
        Weighing(variant_of(None, bonus=bonus).bonus)
        for bonus in ({"separate_value": False}, "viewx", {"head_weight": 3})
    )
    np.testing.assert_allclose(shared.rewards(play, play, 0.5), plain.rewards(play, play, 0.5))
    np.testing.assert_allclose(shared.charged(play, failed, 0.99, 10), [[1 - 2 * 99, -2]], rtol=1e-4)
    np.testing.assert_allclose(own.rewards(play, play, 0.5), [[[1, 1.5], [-2, -3]]])
    np.testing.assert_allclose(own.charged(play, failed, 0.99, 10), [[1 - 2 * 9, -2]], rtol=1e-4)
    with pytest.raises(jaxplore.UsageError, match="head_weight needs a head"):
        variant_of(None, bonus={"name": "viewx", "head_weight": 2})
