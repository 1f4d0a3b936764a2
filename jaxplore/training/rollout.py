"""One unroll of a policy in many environments."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxplore import achievements, task_columns
from jaxplore.envs.vector import Percept, VectorEnv
from jaxplore.learners.base import Experience, Spread, unspread
from jaxplore.networks.policy import Memory, Policy
from jaxplore.packing import packed_scan
from jaxplore.types import ACTION_MASK, Array, Key, PyTree, Spec, Trajectory


class Score(NamedTuple):
    """Of each environment's episode so far."""

    reward: Array
    steps: Array
    success: Array
    cells_visited: Array
    achieved: Any = ()
    task: Any = ()

    def figures(self, spec: Spec) -> dict[str, Array]:
        """By the names of their columns."""
        usual = {"return_mean": self.reward, "episode_length": self.steps, "success_rate": self.success}
        of_some = achievements.figures(spec, self.achieved) | task_columns.figures(spec, self.task, usual)
        return usual | {f"{spec.places}_visited": self.cells_visited} | of_some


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
    score = Score(jnp.zeros(count), jnp.zeros(count, jnp.int32), jnp.zeros(count, bool), jnp.zeros(count, jnp.int32))
    return ActorState(state, levels, percept, jnp.ones(count, bool), policy.initial_memory(count), score)


def rollout(
    envs: VectorEnv,
    policy: Policy,
    params: PyTree,
    actors: ActorState,
    steps: int,
    key: Key,
    spread: Spread = unspread,
) -> tuple[ActorState, Experience, Score]:
    """The experience of `steps` steps, and the score [T, B] after each."""
    level_key, action_key = jax.random.split(key)
    with jax.named_scope("levels"):
        env_state, levels = envs.restock(actors.envs, actors.levels, level_key)

    def step(actors: ActorState, noise: Array) -> tuple[ActorState, Any]:
        percept, first, memory = spread((actors.percept, actors.first, actors.memory), 0)
        outputs = policy.look(params, memory, percept.obs, first, percept.sensors.get(ACTION_MASK))
        action = policy.distribution.sample(outputs.logits, noise)
        env_state, moved = envs.step(actors.envs, levels, policy.distribution.for_task(action))
        outcome = moved.step
        transition = Trajectory(
            spec=envs.spec,
            obs=percept.obs,
            first=first,
            action=action,
            next_obs=outcome.obs,
            reward=outcome.reward.astype(jnp.float32),
            terminated=outcome.terminated,
            truncated=outcome.truncated,
            logits=outputs.logits,
            sensors=percept.sensors,
            next_sensors=moved.sensors,
        )
        score = Score(
            jnp.where(first, 0, actors.score.reward) + transition.reward,
            jnp.where(first, 0, actors.score.steps) + 1,
            actors.score.success & ~first | outcome.success,
            moved.cells_visited,
        )
        actors = ActorState(env_state, None, moved.percept, transition.done, Memory(outputs.cores, action), score)
        return actors, (transition, outputs, score._replace(achieved=moved.achieved, task=moved.task))

    noise = policy.distribution.noise(action_key, (steps, len(actors.first)))
    start = actors._replace(envs=env_state, levels=None)
    with jax.named_scope("acting"):
        after, (trajectory, acting, scores) = packed_scan(step, start, noise, len(actors.first))
    trajectory, acting = spread((trajectory, acting), 1)
    experience = Experience(trajectory, actors.memory, acting, trajectory.reward[..., None])
    return after._replace(levels=levels), experience, scores
