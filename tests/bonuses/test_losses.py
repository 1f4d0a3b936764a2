import dataclasses

import jax
import numpy as np
import pytest

from jaxplore import make_bonus
from jaxplore.parts.simclr import nt_xent
from jaxplore.training.bonus_training import init_bonus_optimiser, train_bonus
from tests.bonuses.play import KEY, cut, fresh_state, recorded, with_other_starts
from tests.support import assert_same, tiered

QUICK = "rnd", "ride", "ride-simclr", "e3b", "viewx-learned"


@pytest.mark.parametrize("name", tiered([*QUICK, "ec", "made", "etd", "deir", "disagreement"], QUICK, ["ec", "made"]))
def test_each_auxiliary_loss_falls_on_real_play(name):
    play, bonus = recorded(64, 16, "MiniGrid-FourRooms-v0", max_steps=50), make_bonus(name, minibatches=4, lr=1e-3)
    state = fresh_state(bonus, play)
    if name in ("ec", "made", "etd", "deir"):  # They train on a buffer, which `reward` fills.
        state, _ = jax.jit(bonus.reward)(state, play, KEY)
    optimiser, step, history = init_bonus_optimiser(bonus, state), jax.jit(train_bonus), []
    for index in range(40):
        state, optimiser, metrics = step(bonus, state, optimiser, play, jax.random.key(index))
        history.append({name: total / weight for name, (total, weight) in metrics.items() if name.endswith("_loss")})
    assert history[0]
    for loss in history[0]:
        assert np.mean([row[loss] for row in history[-5:]]) < 0.95 * history[0][loss], loss


def test_two_epochs_are_two_passes_over_the_unroll():
    play = recorded(64, 16, "MiniGrid-FourRooms-v0", max_steps=50)
    once, twice = (make_bonus("rnd", minibatches=4, lr=1e-3, epochs=epochs) for epochs in (1, 2))
    state = fresh_state(once, play)
    start, step = (state, init_bonus_optimiser(once, state)), jax.jit(train_bonus)
    in_turn = step(once, *step(once, *start, play, KEY)[:2], play, KEY)
    assert_same(step(twice, *start, play, KEY)[0].params, in_turn[0].params, atol=1e-6)


def test_nt_xent_by_its_formula():
    samples = np.random.default_rng(0).normal(size=(6, 4))
    unit = samples / np.linalg.norm(samples, axis=1, keepdims=True)
    like = np.exp(unit @ unit.T / 0.1)
    expected = np.mean([-np.log(like[i, (i + 3) % 6] / (like[i].sum() - like[i, i])) for i in range(6)])
    assert nt_xent(samples[:3], samples[3:], 0.1) == pytest.approx(expected, rel=1e-4)


def test_a_positive_pair_never_spans_two_episodes():
    first = np.random.default_rng(0).random((64, 200)) < 0.2
    past, future = np.asarray(jax.jit(make_bonus("ride-simclr").simclr.pair_times)(first, KEY))
    episode, columns = first.cumsum(0), np.arange(200)
    np.testing.assert_array_equal(episode[past, columns], episode[future, columns])
    assert set((future - past).ravel()) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("name", ["rnd", "icm", "e3b"])
def test_a_loss_reads_the_true_next_observation_not_the_reset_one(name):
    """It is the mean of its steps' losses, so a step that ends an episode cannot be reading the one after it."""
    play, bonus = with_other_starts(cut(recorded(), np.s_[15:19])), make_bonus(name)
    assert play.first[2].any()
    state, loss = fresh_state(bonus, play), jax.jit(lambda play: bonus.loss(state.params, state, play, KEY)[0])
    assert loss(play) == pytest.approx(np.mean([loss(cut(play, np.s_[t : t + 1])) for t in range(4)]), rel=1e-5)


@pytest.mark.parametrize("name", ["ride", "ride-simclr", "rnd"])
def test_a_distant_colour_switch_reaches_a_bonus_network(name):
    play, bonus = cut(recorded(), np.s_[:1]), make_bonus(name)
    state, reward, paid = fresh_state(bonus, play), jax.jit(bonus.reward), []
    for colour in (0, 1):
        next_obs = play.next_obs.copy()
        next_obs[:, :, 0, 0] = 6, colour, 0  # A ball in the far corner of the view.
        paid.append(reward(state, dataclasses.replace(play, next_obs=next_obs), KEY)[1])
    assert (paid[0] != paid[1]).all()
