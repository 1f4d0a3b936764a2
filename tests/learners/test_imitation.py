import jax
import numpy as np
import pytest
from scipy.special import log_softmax

from jaxplore.learners.base import Schedule
from jaxplore.learners.ppo import Samples
from jaxplore.networks.policy import Steps
from jaxplore.training.rollout import rollout
from tests.support import Corridor, build


@pytest.fixture(scope="module")
def played():
    keys = {"replays": 3, "imitation": 0.7, "unroll": 12, "num_envs": 16, "gamma": 0.9}
    trainer = build(env=Corridor(length=3), learner=keys, network={"head_init": "unit"})
    learner, state = trainer.variant.learner, trainer.init(0)

    def play():
        experience = rollout(trainer.envs, trainer.policy, state.learner.params, state.actors, 12, jax.random.key(0))[1]
        return experience, learner.keep_rewarded(state.learner.extra, *experience[:2], learner.gamma)

    return trainer, state.learner, *jax.device_get(jax.jit(play)())


def returns_by_hand(play):
    returns, later = np.zeros(play.reward.shape), 0
    for t in reversed(range(len(returns))):
        returns[t] = later = play.reward[t] + 0.9 * ~play.done[t] * later
    return returns


def test_only_unrolls_with_a_reward_are_kept_and_their_returns_stop_at_each_episodes_end(played):
    _, _, (play, *_), kept = played
    rewarded = play.reward.any(0)
    assert 0 < kept.size == rewarded.sum() < 16
    np.testing.assert_allclose(kept.items.returns[: kept.size], returns_by_hand(play).T[rewarded], rtol=1e-5)
    np.testing.assert_array_equal(kept.items.action[: kept.size], play.action.T[rewarded])


def test_the_loss_gains_a_term_for_steps_that_beat_their_value_and_none_from_an_empty_buffer(played):
    trainer, state, (play, memory, acting, *_), kept = played
    advantage = np.random.default_rng(0).normal(0, 2, play.first.shape).astype(np.float32)
    samples = Samples(Steps.of(play), 0 * advantage, advantage, acting.values)

    @jax.jit
    def loss(past):
        return trainer.variant.learner.loss(state.params, trainer.policy, memory, samples, Schedule(0), past)[0]

    columns = np.flatnonzero(play.reward.any(0))[:3]
    returns, values = returns_by_hand(play)[:, columns], acting.values[:, columns, 0]
    log_chosen = np.take_along_axis(log_softmax(acting.logits, -1), play.action[..., None], -1)[:, columns, 0]
    gain = np.where(returns > 0, np.maximum(returns - values, 0), 0)
    expected = 0.7 * (-log_chosen * gain / advantage.std() + 0.1 * 4 * gain**2 / 2).sum() / advantage.size
    full, empty = (jax.tree.map(lambda leaf: leaf[:3], buffer.items) for buffer in (kept, state.extra))
    assert expected > 0 and loss(full) - loss(None) == pytest.approx(expected, rel=1e-3)
    assert loss(empty) == pytest.approx(float(loss(None)), abs=1e-6)
