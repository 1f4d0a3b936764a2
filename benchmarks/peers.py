"""One measurement of another library, as JSON. It runs in the peers' own environment."""

import json
import sys
from importlib import metadata
from typing import Any

import numpy as np
from peer_learners import navix_ppo, recurrent_ppo, xminigrid_ppo  # noqa: F401
from timing import seconds_per_call

PACKAGES = "minigrid", "navix", "xminigrid", "sb3-contrib", "envpool"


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


def envpool(task: str, num_envs: int) -> dict[str, float]:
    import envpool

    envs = envpool.make_gymnasium(task, num_envs=num_envs, num_threads=1)
    envs.reset()
    actions = np.random.default_rng(0).integers(7, size=(256, num_envs), dtype=np.int32)

    def play(_: None) -> None:
        for row in actions:
            envs.step(row)

    return {"steps_per_second": actions.size / seconds_per_call(play, None)}


def provenance() -> dict[str, str]:
    return {name: metadata.version(name) for name in (*PACKAGES, "jax", "torch")}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
