"""Noise, invisible walls and a larger MultiRoom grid."""

import dataclasses

import jax
import numpy as np
import pytest
from scipy.stats import kstest

import jaxplore
from jaxplore.envs.minigrid.encoding import Planes
from jaxplore.networks.policy import NetworkOptions, Policy
from tests.bonuses.play import fresh_state, pay, recorded
from tests.envs.solver import FORWARD, farama
from tests.support import assert_same


def test_noise_is_gaussian_fresh_at_every_step_and_changes_nothing_else():
    clean, noisy = (recorded(200, 4, noise=deviation) for deviation in (0, 0.1))
    env = jaxplore.make("MiniGrid-DoorKey-5x5-v0", noise=0.3)
    state = env.reset(jax.random.key(0))[0]
    waits = jax.jit(lambda: jax.lax.scan(lambda state, _: env.step(state, 6), state, length=200)[1].obs)()
    errors = (waits - jaxplore.make("MiniGrid-DoorKey-5x5-v0").observe(state)).reshape(200, -1) / 0.3
    assert waits.dtype == np.float32 and kstest(np.ravel(errors), "norm").pvalue > 0.002
    for a, b in ((errors[1:], errors[:-1]), (errors[:, 1:], errors[:, :-1])):
        assert abs(np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]) < 0.02
    np.testing.assert_array_equal(noisy.obs[0].round(), clean.obs[0])
    assert (noisy.obs[0] - clean.obs[0]).std() == pytest.approx(0.1, rel=0.1)
    assert (noisy.sensors["panorama"][0] - clean.sensors["panorama"][0]).std() == pytest.approx(0.1, rel=0.1)


def test_invisible_walls_read_as_zeros_but_still_hide_and_block():
    task = "MiniGrid-DoorKey-8x8-v0"
    env, oracle, random = jaxplore.make(task, invisible_walls=True), farama(task), np.random.default_rng(0)
    oracle.reset(seed=1)
    state, step, bumps, objects = env.from_farama(oracle)[0], jax.jit(env.step), 0, 0
    for action in random.integers(6, size=300):
        bumps += action == FORWARD and getattr(oracle.grid.get(*oracle.front_pos), "type", "") == "wall"
        expected = oracle.step(action)[0]["image"]
        expected[expected[..., 0] < 3] = 0
        state, outcome = step(state, action)
        np.testing.assert_array_equal(outcome.obs, expected)
        objects += expected.any()
    assert bumps and objects


@pytest.mark.parametrize("options", [{"noise": 1.0}, {"invisible_walls": True}])
def test_the_top_down_sensor_tells_no_more_than_the_view(options):
    env = jaxplore.make("MiniGrid-FourRooms-v0", **options)
    states, views, _ = jax.jit(env.reset_many, static_argnums=1)(jax.random.key(0), 16)
    readings = jax.vmap(lambda state: env.sense("top_down", state, views[0]))(states)
    assert (readings == readings[0]).all()


@pytest.mark.parametrize("colours", ["near", "match", "all"])
def test_noise_reaches_the_networks_and_without_it_their_planes_are_the_usual_ones(colours):
    views = np.random.default_rng(0).choice([1, 2, 4, 4, 5, 6, 7, 8, 9, 0], (200, 7, 7, 1))
    colour, shut = (
        np.random.default_rng(1).integers(6, size=views.shape),
        np.arange(views.size).reshape(views.shape) % 3,
    )
    views = np.concatenate([views, colour, shut * (views == 4)], -1).astype(np.uint8)
    encode = jax.jit(jax.vmap(lambda view: Planes().encode(view, NetworkOptions(colours=colours))))
    assert_same(encode(views), encode(views.astype(np.float32)))
    planes, shaken = (jax.tree.leaves(encode(views + np.float32(shift)))[0] for shift in (0, 0.1))
    assert 0.05 < np.abs(planes - shaken).max() < 0.5


@pytest.mark.parametrize("colours", ["all", "near", "match"])
def test_a_noisy_number_is_shared_between_the_planes_of_the_two_whole_numbers_beside_it(colours):
    random = np.random.default_rng(0)
    view = random.uniform(-1, [11, 6, 3], (7, 7, 3)).astype(np.float32)
    view[3, 6, :2] = 5.2, 2.4  # The agent carries a key, or perhaps a ball, that is blue or purple.
    kinds, hues = np.zeros((7, 7, 12)), np.zeros((7, 7, 6))
    for cell in np.ndindex(7, 7):
        shares = [{int(x // 1): 1 - x % 1, int(x // 1) + 1: x % 1} for x in view[cell]]
        for kind, share in shares[0].items():
            if kind == 4:  # An open, a closed or a locked door.
                kinds[cell][[4, 10, 11]] = [share * shares[2].get(state, 0) for state in range(3)]
            elif 0 < kind < 10:
                kinds[cell][kind] = share
            if 4 <= kind <= 7:
                hues[cell] += [share * shares[1].get(hue, 0) for hue in range(6)]
    marks = {"all": hues, "near": hues[..., :0], "match": hues @ hues[3, 6, :, None]}[colours]
    planes, *near = jax.tree.leaves(Planes().encode(view, NetworkOptions(colours=colours)))
    np.testing.assert_allclose(planes, np.concatenate([kinds[..., 1:], marks], -1), atol=1e-5)
    np.testing.assert_allclose(near, [] if colours == "all" else [hues[3, -2:].ravel()], atol=1e-5)


def test_an_agent_from_clean_views_acts_alike_on_the_same_views_as_floats():
    play = recorded()
    policy = Policy(NetworkOptions(head_init="unit"), play.spec)
    look = jax.jit(lambda obs: policy.look(params, policy.initial_memory(3), obs, play.first[0]).logits)
    params = jax.jit(policy.initial_params)(jax.random.key(0))
    np.testing.assert_allclose(look(play.obs[5]), look(play.obs[5].astype(np.float32)), atol=1e-5)


@pytest.mark.parametrize("name", ["viewx", "count", "cbet", "made-tabular"])
def test_counts_pay_under_noise_what_they_would_without_it(name):
    noisy, bonus = recorded(noise=0.1), jaxplore.make_bonus(name)
    clean = jax.tree.map(lambda x: x.round().astype(np.uint8) if x.shape[-3:] == (7, 7, 3) else x, noisy)
    clean = dataclasses.replace(clean, spec=recorded().spec)
    paid, expected = (pay(bonus, fresh_state(bonus, play), play) for play in (noisy, clean))
    np.testing.assert_allclose(paid, expected)
    assert len(np.unique(paid)) > 3


def test_counts_of_the_noisy_view_itself_never_pass_one():
    play, bonus = recorded(noise=0.1), jaxplore.make_bonus("count", count_key="noisy_view")
    np.testing.assert_array_equal(pay(bonus, fresh_state(bonus, play), play), 1)


def test_the_advanced_setting_passes_the_check():
    jaxplore.check_env(jaxplore.make("MiniGrid-DoorKey-8x8-v0", noise=0.1, invisible_walls=True, view_size=3))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("MultiRoom-N30-S10", {}, "do not fit the 25x25 grid; at most 14 do. Raise env.grid_size"),
        ("MultiRoom-N30", {"grid_size": 30}, "do not fit the 30x30 grid"),
        ("MultiRoom-N6", {"grid_size": 65}, "env.grid_size cannot be 65"),
        ("DoorKey-8x8", {"grid_size": 30}, "only MultiRoom"),
        ("DoorKey-8x8", {"noise": -0.1}, "env.noise cannot be"),
    ],
)
def test_a_setting_that_cannot_be_met_is_refused(name, options, message):
    with pytest.raises(jaxplore.UsageError, match=message):
        jaxplore.make(f"MiniGrid-{name}-v0", **options)


def test_thirty_rooms_get_a_grid_of_45():
    assert jaxplore.make("MiniGrid-MultiRoom-N30-v0").grid_shape == (45, 45)
    assert jaxplore.make("MiniGrid-MultiRoom-N30-S6-v0", grid_size=50).grid_shape == (50, 50)
