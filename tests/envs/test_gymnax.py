import gymnax
import jax
import numpy as np
import pytest

import jaxplore
from tests.support import tiered

IDS = [name for name in gymnax.registered_envs if "MNIST" not in name]  # That one downloads its pictures.


@pytest.mark.parametrize(
    "name", tiered(IDS, ["DeepSea-bsuite", "Pendulum-v1", "FrozenLake-misc"], ["Breakout-MinAtar"])
)
def test_an_episode_is_the_packages_own(name):
    env, (theirs, params) = jaxplore.make(f"gymnax:{name}", max_steps=30), gymnax.make(name)
    params, step = params.replace(max_steps_in_episode=30), jax.jit(env.step)
    start_key, key = jax.random.split(jax.random.PRNGKey(1))
    (state, obs), (their_obs, their_state) = env.reset(jax.random.key(1)), theirs.reset(start_key, params)
    read = (lambda number: np.arange(len(obs)) == number) if name == "FrozenLake-misc" else np.asarray
    np.testing.assert_allclose(obs, read(their_obs), atol=1e-5)
    their_step = jax.jit(lambda *arguments: theirs.step_env(*arguments, params))
    for count in range(1, 31):
        key, step_key = jax.random.split(key)
        action = theirs.action_space(params).sample(jax.random.key(count))
        state, outcome = step(state, action)
        their_obs, their_state, reward, terminated, _ = their_step(step_key, their_state, action)
        np.testing.assert_allclose(outcome.obs, read(their_obs), atol=1e-4)
        assert outcome.reward == pytest.approx(float(reward), abs=1e-4) and outcome.terminated == terminated
        assert outcome.truncated == (count == 30)
        if terminated:
            break


@pytest.mark.parametrize("name", tiered(IDS, [], ["MountainCarContinuous-v0"]))
def test_it_passes_the_check(name):
    jaxplore.check_env(f"gymnax:{name}")


def test_arguments_go_to_the_constructor_or_the_parameters():
    env = jaxplore.make("gymnax:deepsea", kwargs={"size": 5, "randomize_actions": False, "unscaled_move_cost": 1})
    state, rewards = env.reset(jax.random.key(0))[0], []
    for _ in range(5):
        state, outcome = jax.jit(env.step)(state, 1)
        rewards.append(outcome.reward)
    assert env.spec.max_steps == 5 and rewards == pytest.approx([-0.2] * 4 + [0.8]) and outcome.terminated


@pytest.mark.parametrize(
    ("name", "kwargs", "message"),
    [
        ("DeepSee-bsuite", {}, "Did you mean 'DeepSea-bsuite'"),
        ("DeepSea", {"sise": 4}, "'sise'.*Its parameters are .*deterministic"),
        ("DeepSea", {"deterministic": "no"}, "cannot be the text 'no'"),
    ],
)
def test_a_mistake_gets_a_message(name, kwargs, message):
    with pytest.raises(jaxplore.UsageError, match=message):
        jaxplore.make_trainer(env={"id": f"gymnax:{name}", "kwargs": kwargs})


@pytest.mark.parametrize(
    ("name", "kwargs", "steps"),
    [
        ("UmbrellaChain", {"chain_length": 120}, 120),
        ("MemoryChain", {"memory_length": 1200}, 1201),
        ("Catch", {"rows": 1100}, 1099),
    ],
)
def test_a_task_that_is_longer_than_gymnaxs_limit_is_played_to_its_end(name, kwargs, steps):
    env = jaxplore.make(f"gymnax:{name}", kwargs=kwargs)
    start = env.reset(jax.random.key(0))[0]
    outcomes = jax.lax.scan(lambda state, _: env.step(state, 0), start, length=env.spec.max_steps)[1]
    assert len(outcomes.terminated) == steps and outcomes.terminated[-1] and outcomes.reward[-1] != 0
