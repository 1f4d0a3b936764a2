"""One unroll of a policy in many environments."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.envs.vector import Percept, VectorEnv
from jaxplore.learners.base import Experience, Spread, unspread
from jaxplore.maths.packing import packed_scan
from jaxplore.networks.policy import INPUTS, Memory, Noise, Policy, masked
from jaxplore.types import ACTION_MASK, Array, Key, PyTree, Stats, Trajectory, select

Behaviour = Callable[[Array, Array], Array]
"""From the policy's logits and the legal actions, each [B, actions], to the logits that training samples from."""


class Score(NamedTuple):
    """The running totals of each environment's episode, [B]."""

    reward: Array
    steps: Array
    success: Array


class ActorState(NamedTuple):
    envs: Any
    levels: Any
    percept: Percept
    first: Array
    memory: Memory
    score: Score


def start_actors(envs: VectorEnv, policy: Policy, key: Key) -> ActorState:
    return place_actors(policy, *envs.init(key))


def place_actors(policy: Policy, state: Any, levels: Any, percept: Percept) -> ActorState:
    count = len(percept.obs)
    score = Score(jnp.zeros(count), jnp.zeros(count, jnp.int32), jnp.zeros(count, bool))
    return ActorState(state, levels, percept, jnp.ones(count, bool), policy.initial_memory(count), score)


def rollout(
    envs: VectorEnv,
    policy: Policy,
    params: PyTree,
    actors: ActorState,
    steps: int,
    key: Key,
    spread: Spread = unspread,
    behaviour: Behaviour | None = None,
) -> tuple[ActorState, Experience, Stats]:
    """Stock up on levels, and act for `steps` steps."""
    level_key, action_key = jax.random.split(key)
    with jax.named_scope("levels"):
        env_state, levels = envs.restock(actors.envs, actors.levels, level_key)
    noise = policy.noise(action_key, (steps, len(actors.first)))
    return act(envs, policy, params, actors._replace(envs=env_state, levels=levels), noise, spread, behaviour)


def act(
    envs: VectorEnv,
    policy: Policy,
    params: PyTree,
    actors: ActorState,
    noise: Noise,
    spread: Spread = unspread,
    behaviour: Behaviour | None = None,
) -> tuple[ActorState, Experience, Stats]:
    """Take a step for each row of `noise` [T, B, ...]. The statistics [T, B] are of each episode after each step.

    Without a `behaviour`, the policy acts as a saved agent does.
    """
    levels = actors.levels

    def choose(logits: Array, mask: Array | None, noise: Array) -> tuple[Array, Array]:
        if not behaviour:
            return logits, policy.choose(logits, noise)
        logits = masked(behaviour(logits, jnp.ones(logits.shape, bool) if mask is None else mask), mask)
        return logits, policy.distribution.sample(logits, noise)

    def step(actors: ActorState, noise: Noise) -> tuple[ActorState, Any]:
        percept, first, memory = spread((actors.percept, actors.first, actors.memory), 0)
        if policy.inputs_shape:
            memory = memory._replace(policy_input=select(first, params[INPUTS][noise.input_row], memory.policy_input))
        mask = percept.sensors.get(ACTION_MASK)
        outputs = policy.look(params, memory, percept.obs, first, mask)
        logits, action = choose(outputs.logits, mask, noise.action)
        env_state, moved = envs.step(actors.envs, levels, policy.distribution.for_task(action))

        outcome = moved.step
        transition = {
            "obs": percept.obs,
            "first": first,
            "action": action,
            "next_obs": outcome.obs,
            "reward": outcome.reward.astype(jnp.float32),
            "terminated": outcome.terminated,
            "truncated": outcome.truncated,
            "logits": logits,
            "policy_input": memory.policy_input,
            "sensors": percept.sensors,
            "next_sensors": moved.sensors,
        }
        score = Score(
            jnp.where(first, 0, actors.score.reward) + outcome.reward.astype(jnp.float32),
            jnp.where(first, 0, actors.score.steps) + 1,
            actors.score.success & ~first | outcome.success,
        )
        stats = {"return_mean": score.reward, "episode_length": score.steps, "success_rate": score.success}
        memory, done = memory._replace(core=outputs.cores, action=action), outcome.terminated | outcome.truncated
        actors = ActorState(env_state, None, moved.percept, done, memory, score)
        return actors, (transition, outputs, stats | moved.stats)

    with jax.named_scope("acting"):
        after, (transitions, acting, stats) = packed_scan(step, actors._replace(levels=None), noise, len(actors.first))
    # JAX leaves the features out of the compiled program unless a bonus reads them.
    of_policy = {"values": acting.values[..., 0], "features": acting.features}
    trajectory = Trajectory(spec=envs.spec, **transitions, **of_policy, restarted=stats.get("restarted"))
    trajectory, acting = spread((trajectory, acting), 1)
    rewards = trajectory.reward[..., None]
    experience = Experience(trajectory, actors.memory, acting, rewards, spread=jax.tree_util.Partial(spread))
    return after._replace(levels=levels), experience, stats
