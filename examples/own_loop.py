"""A learned bonus in a loop of your own, on Gymnasium's CartPole: python examples/own_loop.py"""

import gymnasium
import jax
import numpy as np
import optax

import jaxplore

STEPS, ENVS = 32, 4
envs = [gymnasium.make("CartPole-v1") for _ in range(ENVS)]
spec = jaxplore.Spec(obs_shape=(4,), obs_kind="vector", num_actions=2, max_steps=500)
random, key = np.random.default_rng(0), jax.random.key(0)
obs, first = [env.reset(seed=seed)[0] for seed, env in enumerate(envs)], [True] * ENVS


def collect() -> jaxplore.Trajectory:
    """Your own rollout. `next_obs` must be what the action led to, from before any reset."""
    rows = []
    for _ in range(STEPS):
        for index, env in enumerate(envs):
            action = random.integers(2)
            next_obs, reward, terminated, truncated, _ = env.step(action)
            rows.append((obs[index], first[index], action, next_obs, reward, terminated, truncated, np.zeros(2)))
            first[index] = terminated or truncated
            obs[index] = env.reset()[0] if first[index] else next_obs
    names = "obs", "first", "action", "next_obs", "reward", "terminated", "truncated", "logits"
    columns = (np.reshape(column, (STEPS, ENVS, *np.shape(column[0]))) for column in zip(*rows, strict=True))
    return jaxplore.Trajectory(spec=spec, **dict(zip(names, columns, strict=True)))


bonus, optimiser = jaxplore.make_bonus("rnd"), optax.adam(1e-3)
state = bonus.init(key, spec, ENVS)
optimiser_state = optimiser.init(state.params)


@jax.jit
def update(state: tuple, optimiser_state: optax.OptState, trajectory: jaxplore.Trajectory, key: jax.Array) -> tuple:
    state, intrinsic = bonus.reward(state, trajectory, key)  # [T, B]: weigh it, and add it to your rewards.
    gradient, _ = jax.grad(bonus.loss, has_aux=True)(state.params, state, trajectory, key)
    steps, optimiser_state = optimiser.update(gradient, optimiser_state)
    return state._replace(params=optax.apply_updates(state.params, steps)), optimiser_state, intrinsic


for index in range(50):
    state, optimiser_state, intrinsic = update(state, optimiser_state, collect(), jax.random.fold_in(key, index))
    if index % 7 == 0:
        print(f"update {index}: mean bonus {intrinsic.mean():.3f}")
