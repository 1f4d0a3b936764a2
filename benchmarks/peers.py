"""One measurement of another library, as JSON. It runs in the peers' own environment."""

import json
import sys
from importlib import metadata
from typing import Any

import numpy as np
from timing import seconds_per_call

PACKAGES = "minigrid", "navix", "xminigrid", "sb3-contrib"


def farama(task: str) -> dict[str, float]:
    import gymnasium
    import minigrid  # noqa: F401

    env = gymnasium.make(task).unwrapped
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(7, size=max(2000, env.max_steps)).tolist()

    def play(_: None) -> None:
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return {"steps_per_second": len(actions) / seconds_per_call(play, None)}


def _in_jax(reset: Any, step: Any, num_actions: int, num_envs: int) -> dict[str, float]:
    """Both libraries run their level generator on every step under `vmap`, so a short unroll is a fair sample."""
    import jax

    def one_step(timesteps: Any, actions: Any) -> Any:
        timesteps = jax.vmap(step)(timesteps, actions)
        return timesteps, timesteps.observation.sum() + timesteps.reward.sum()

    actions = np.random.default_rng(0).integers(num_actions, size=(16, num_envs))
    run = jax.jit(lambda timesteps, actions: jax.lax.scan(one_step, timesteps, actions))
    start = jax.jit(jax.vmap(reset))(jax.random.split(jax.random.PRNGKey(0), num_envs))
    return {
        "steps_per_second": actions.size
        / seconds_per_call(lambda now: jax.block_until_ready(run(now, actions))[0], start)
    }


def navix(task: str, num_envs: int) -> dict[str, float]:
    import navix

    env = navix.make(task.replace("MiniGrid", "Navix"), observation_fn=navix.observations.symbolic_first_person)
    return _in_jax(env.reset, env.step, len(env.action_set), num_envs)


def xminigrid(task: str, num_envs: int) -> dict[str, float]:
    import xminigrid
    from xminigrid.wrappers import GymAutoResetWrapper

    env, params = xminigrid.make(task.removesuffix("-v0"))
    env = GymAutoResetWrapper(env)
    return _in_jax(
        lambda key: env.reset(params, key), lambda *both: env.step(params, *both), env.num_actions(params), num_envs
    )


def recurrent_ppo(task: str) -> dict[str, float]:
    """Our default batch, epochs and minibatches, and about as many parameters."""
    import gymnasium
    import minigrid
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    def make() -> Any:
        return gymnasium.wrappers.FlattenObservation(minigrid.wrappers.ImgObsWrapper(gymnasium.make(task)))

    network = {"lstm_hidden_size": 64, "shared_lstm": True, "enable_critic_lstm": False, "net_arch": [64, 64]}
    model = RecurrentPPO(
        "MlpLstmPolicy", DummyVecEnv([make] * 64), n_steps=64, batch_size=1024, n_epochs=2, policy_kwargs=network
    )
    seconds = seconds_per_call(lambda _: model.learn(4096, reset_num_timesteps=False), None)
    return {"frames_per_second": 4096 / seconds, "parameters": sum(each.numel() for each in model.policy.parameters())}


def provenance() -> dict[str, str]:
    return {name: metadata.version(name) for name in (*PACKAGES, "jax", "torch")}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
