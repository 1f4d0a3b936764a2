import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxplore.config.learners import OptimiserOptions
from jaxplore.learners.optimiser import descend, init_optimiser
from jaxplore.learners.returns import gae, vtrace
from jaxplore.training.rollout import rollout
from tests.support import build

seeds, shares = st.integers(0, 2**31), st.floats(0, 1)


def episode_data(seed):
    random = np.random.default_rng(seed)
    values, continues = random.normal(size=13), random.random(12) > 0.2
    return {
        "rewards": random.normal(size=12),
        "values": values[:-1],
        "next_values": values[1:],
        "discounts": 0.9 * continues,
        "continues": continues,
    }


@given(seeds, shares)
def test_gae_equals_rlax(seed, lam):
    import rlax

    data = episode_data(seed)
    values = np.append(data["values"], data["next_values"][-1])
    expected = jax.jit(rlax.truncated_generalized_advantage_estimation)(data["rewards"], data["discounts"], lam, values)
    np.testing.assert_allclose(jax.jit(gae)(lam=lam, **data), expected, atol=1e-5)


@given(seeds, st.floats(0.5, 2))
def test_vtrace_equals_rlax(seed, clip):
    import rlax

    data, ratios = episode_data(seed), np.random.default_rng(seed).lognormal(size=12)
    arguments = *(data[name] for name in ("values", "next_values", "rewards", "discounts")), ratios, 1.0, clip, clip
    expected = jax.jit(rlax.vtrace_td_error_and_advantage)(*arguments)
    targets, advantages = jax.jit(vtrace)(ratios=ratios, rho_clip=clip, **data)
    np.testing.assert_allclose(targets - data["values"], expected.errors, atol=1e-5)
    np.testing.assert_allclose(advantages, expected.pg_advantage, atol=1e-5)


@pytest.mark.parametrize(("bootstraps", "core"), [(True, "gru"), (False, "lstm")])
def test_timeouts_terminations_and_resets_match_a_plain_loop(bootstraps, core):
    learner_keys = {"unroll": 20, "num_envs": 8, "bootstrap_timeouts": bootstraps}
    loop, member = build(learner=learner_keys, network={"core": core, "previous_action": True, "head_init": "unit"})
    state, learner, policy = jax.jit(loop.init)(member), loop.parts(member)[1], loop.policy
    params = state.learner.params

    @jax.jit
    def ours():
        play, memory, acting = rollout(loop.envs, policy, params, state.actors, 20, jax.random.key(0))[1]
        advantages = gae(rewards=play.reward[..., None], lam=0.9, **learner.bootstrapping(params, play, acting))
        return play, advantages[..., 0], policy.replay(params, memory, play.obs, play.first, play.action).logits

    play, advantages, replayed = jax.device_get(ours())
    assert (play.truncated & ~play.terminated)[:-1].any() and play.terminated[:-1].any()
    np.testing.assert_allclose(replayed, play.logits, atol=1e-5)

    look = jax.jit(lambda memory, obs: policy.look(params, memory, obs[None], np.zeros(1, bool)))
    for b in range(8):
        deltas = []
        for t in range(20):
            if play.first[t, b]:
                memory = policy.initial_memory(1)
            now = look(memory, play.obs[t, b])
            np.testing.assert_allclose(now.logits[0], play.logits[t, b], atol=1e-5)
            memory = type(memory)(now.cores, play.action[t, b, None])
            ended = play.terminated[t, b] or (play.truncated[t, b] and not bootstraps)
            later = 0 if ended else look(memory, play.next_obs[t, b]).values.item()
            deltas.append(play.reward[t, b] + 0.99 * later - now.values.item())
        advantage = 0
        for t in reversed(range(20)):
            advantage = deltas[t] + (0 if play.done[t, b] else 0.99 * 0.9 * advantage)
            assert advantages[t, b] == pytest.approx(advantage, abs=1e-4)


def test_rmsprop_has_its_epsilon_outside_the_root():
    options, gradient = OptimiserOptions(optimiser="rmsprop"), np.array([1e-4, 2.0], np.float32)
    params, _ = descend(options, np.zeros(2), init_optimiser(options, gradient), gradient, 0.1)
    np.testing.assert_allclose(params, -0.1 * gradient / (np.sqrt(0.01 * gradient**2) + 1e-5), rtol=1e-4)
