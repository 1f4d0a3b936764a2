"""The arms of a sweep differ only in what is swept, or a notice says how."""

import flax.linen as nn
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxplore import UsageError
from jaxplore.bonuses import BONUSES
from jaxplore.config.files import presets
from jaxplore.experiment.resolving import resolve


def arms(source, sweep, **flags):
    config = resolve(source, {**flags, "sweep": sweep})
    return list(config.variants.values()), "\n".join(config.notices)


def test_a_presets_settings_reach_both_arms():
    swept, notices = arms("ride-n7s8", {"bonus": "ride,ride-minagg"})
    assert swept == [resolve(name).variants["default"] for name in ("ride-n7s8", "ride-minagg-n7s8")]
    assert not notices


GIVEN = {"coef": 0.25, "fade": "none", "lam": 2.0, "lr": 0.5, "reach": 3, "counts": "random", "aggregate": "min"}


@given(st.sampled_from(list(BONUSES)), st.lists(st.sampled_from(list(BONUSES)), min_size=1, max_size=3, unique=True))
def test_each_setting_reaches_each_arm_or_is_named(base, names):
    settings = {key: value for key, value in GIVEN.items() if key in BONUSES[base].model_fields}
    if base == "ec":
        settings["aggregate"] = "max"
    swept, notices = arms({"bonus": {"name": base, **settings}}, {"bonus": names})
    for name, arm in zip(names, swept, strict=True):
        said = "".join(line for line in notices.splitlines() if line.startswith(f"The variant bonus={name} "))
        for key, value in settings.items():
            assert (getattr(arm.bonus, key, None) == value) != (f"bonus.{key}" in said)


def test_flags_and_unnamed_sections_carry_over_too():
    (viewx, rnd), notices = arms({"bonus.coef": 0.5}, {"bonus": "viewx,rnd"}, bonus={"lam": 2})
    assert (viewx.bonus.lam, viewx.bonus.coef, rnd.bonus.coef) == (2, 0.5, 0.5)
    assert notices == "The variant bonus=rnd goes without bonus.lam, which it does not have."


def test_a_sweep_over_families_of_tasks_keeps_what_each_has():
    source = {"bonus": "rnd", "env": {"view_size": 5, "max_steps": 30}}
    (grid, gym), notices = arms(source, {"env": "MiniGrid-Unlock-v0,gym:CartPole-v1"})
    assert (grid.env.view_size, grid.env.max_steps, gym.env.max_steps) == (5, 30, 30)
    assert "env=gym:CartPole-v1 goes without env.view_size" in notices


class Deep(nn.Module):
    width: int
    depth: int = 2
    norm: bool = False
    gain: float = 1.0


class Flat(nn.Module):
    width: int
    gain: float = 2.0


def test_a_sweep_over_encoders_keeps_the_fields_that_each_has():
    deep, flat = f"{__name__}:Deep", f"{__name__}:Flat"
    source = {"network.encoder": {"name": deep, "width": 7, "depth": 3, "norm": True}}
    swept, notices = arms(source, {"network.encoder": [deep, flat, "none"]})
    assert [arm.network.encoder for arm in swept] == [Deep(7, 3, True), Flat(7), None]
    assert "Flat goes without network.encoder.depth and network.encoder.norm" in notices
    assert "network.encoder.gain is 1 for" in notices


def test_encoders_that_are_swept_as_objects_keep_their_own_fields():
    swept, notices = arms({"network.encoder": Flat(3)}, {"network.encoder": [Flat(4), Deep(5)]})
    assert [arm.network.encoder for arm in swept] == [Flat(4), Deep(5)] and not notices


def test_a_setting_that_clashes_in_one_arm_stays_behind_alone():
    source = {"learner": {"name": "impala", "num_envs": 6, "lr": 0.125}}
    (ppo, impala), notices = arms(source, {"learner": "ppo,impala"})
    assert (ppo.learner.lr, ppo.learner.num_envs, impala.learner.num_envs) == (0.125, 64, 6)
    assert "learner=ppo goes without the learner.num_envs" in notices and "must divide" in notices


def test_defaults_that_differ_are_named_until_they_are_set():
    notices = arms({"learner.unroll": 16}, {"learner": "ppo,impala"})[1]
    assert "learner.num_envs is 64 for learner=ppo and 32 for learner=impala" in notices
    assert "learner.lr" in notices and "unroll" not in notices and "epochs" not in notices


def test_a_setting_that_makes_two_methods_one_is_refused():
    saved = resolve({"bonus": "ride"})
    with pytest.raises(UsageError, match="step for ride and min for ride-minagg"):
        arms(saved, {"bonus": "ride,ride-minagg"})


@pytest.mark.parametrize(
    ("source", "sweep", "message"),
    [
        ({"bonus.lamm": 1}, {"bonus": "viewx,rnd"}, "Did you mean 'bonus.lam'"),
        ({"bonus.ridge": -1}, {"bonus": "viewx,e3b"}, "ridge cannot be -1"),
        ({"env.veiw_size": 5}, {"env": "MiniGrid-Unlock-v0,MiniGrid-FourRooms-v0"}, "Did you mean 'env.view_size'"),
        ({"network.encoder.widht": 5}, {"network.encoder": [f"{__name__}:Flat"]}, "width"),
    ],
)
def test_a_mistake_is_not_taken_for_a_setting_that_cannot_carry_over(source, sweep, message):
    with pytest.raises(UsageError, match=message):
        arms(source, sweep)


def test_naming_another_bonus_says_what_it_drops():
    source = {"bonus": {"name": "viewx", "lam": 2, "coef": 0.5}}
    assert resolve(source, {"bonus": "rnd"}).notices == (
        "bonus=rnd starts from its own defaults, and drops bonus.lam and bonus.coef.",
    )
    assert resolve(source | {"variants": {"a": None, "b": {"bonus": {"name": "rnd", "coef": 1}}}}).notices == (
        "In variant 'b', bonus=rnd starts from its own defaults, and drops bonus.lam.",
    )


def test_another_spelling_of_the_same_bonus_drops_nothing():
    assert resolve("ride-minagg-n7s8", {"bonus": "RIDE_MinAgg"}) == resolve("ride-minagg-n7s8")


def test_the_only_presets_with_a_notice_are_those_that_need_one():
    notices = {name: notices for name in presets() if (notices := resolve(name).notices)}
    assert "forward_coef is 10 for bonus=ride and" in notices.pop("study-simclr")[0]
    assert "so the bonus is noveld-counts" in notices.pop("study-five-seeds")[0]
    assert "starts.power is 2 for starts=archive" in notices.pop("study-restarts")[0]
    assert "separate_value is True for" in notices.pop("study-endings")[0]
    assert all("learner=impala starts from" in notices.pop(name)[0] for name in ("study-controls", "study-easier"))
    assert all("mario" in name and "despite task_agnostic" in said[0] for name, said in notices.items())
