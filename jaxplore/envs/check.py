"""`check_env`: what the trainer, the bonuses and the metrics need of any environment."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs import options_for
from jaxplore.envs.base import Env
from jaxplore.envs.dictionaries import fault_in_dictionary, with_one_array
from jaxplore.envs.encoding import encoding_of
from jaxplore.envs.vector import DeviceVector, VectorEnv, fault_in_mask
from jaxplore.errors import require
from jaxplore.spaces.distributions import ILLEGAL
from jaxplore.types import ACTION_MASK, Array, Key, Spec, Step, distribution_of, layout_of

_ENVS, _MOST_STEPS, _MOST_HOST_STEPS = 16, 1000, 40


def check_env(env: Any, **options: Any) -> None:
    """Check that an environment follows the interface and agrees with its own `spec`.

    The check plays random actions twice from the same seed, so it also finds results that cannot be reproduced.

    Args:
        env: An `Env`, a MiniGrid `Task` or an id.
        **options: Keys of a config's `env` section.

    Raises:
        AssertionError: If a check fails. The message names the fault.
    """
    if isinstance(env, Env) and not options:
        return _check_pure(env)
    settings = options_for(env, **options)
    if settings.runs_on_host:
        return _check_play(settings.make_vector(2, 0, settings.sensors), 2, _MOST_HOST_STEPS)
    for task in settings.each_task():
        _check_pure(task.make_env())


def _random_actions(spec: Spec, key: Key, shape: tuple[int, ...], legal: Array | bool = True) -> Array:
    actions = distribution_of(spec)
    logits = jnp.where(legal, jnp.zeros((*shape, actions.size)), ILLEGAL)
    return actions.for_task(actions.sample(logits, actions.noise(key, shape)))


def _check_pure(given: Env) -> None:
    require(not (fault := fault_in_dictionary(given)), str(fault))
    env = with_one_array(given)
    spec, key = env.spec, jax.random.key(0)
    require(spec.obs_kind in ("grid", "image", "vector"), f"spec.obs_kind cannot be {spec.obs_kind!r}.")
    require(isinstance(spec.obs_shape, tuple), "spec.obs_shape must be a tuple, or a dict of them.")
    require(spec.num_actions >= 1, "spec.num_actions must be at least 1.")
    require(1 <= spec.min_steps <= spec.max_steps, "spec.min_steps must be from 1 to spec.max_steps.")
    try:
        state, obs = jax.eval_shape(env.reset, key)
        after, step = jax.eval_shape(env.step, state, _random_actions(spec, key, ()))
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise AssertionError(
            "The environment does not work under jit. Its state and action are traced, so they cannot go into `if`, "
            "a shape or NumPy."
        ) from error
    require(isinstance(step, Step), "`step` must return the next state and a jaxplore.Step.")
    require(layout_of(after) == layout_of(state), "`step` must return a state of the shapes and types of `reset`'s.")
    require(layout_of(step.obs) == layout_of(obs), "`step` and `reset` must give observations of one shape and type.")
    require(getattr(obs, "shape", None) == spec.obs_shape, f"An observation must be an array of {spec.obs_shape}.")
    require(not (fault := fault_in_mask(env, state)), str(fault))
    for name in Step._fields[1:]:
        require(getattr(step, name).shape == (), f"Step.{name} must be a scalar.")
        require(name == "reward" or getattr(step, name).dtype == bool, f"Step.{name} must be a bool.")

    # A draw from NumPy's or Python's own generator is frozen into a program, so two of them would differ.
    action = _random_actions(spec, key, ())
    programs = {
        jax.jit(lambda: (start := env.reset(key), env.step(start[0], action))).lower().as_text() for _ in range(2)
    }
    require(len(programs) == 1, "One key gave two episodes. Draw every random number from the key, or the state.")
    if hasattr(env, "fault_in_levels"):
        fault = env.fault_in_levels()
        require(not fault, f"A level is faulty: {fault}.")
    _check_play(_WithPlaces(env, _ENVS, 1, tuple(given.sensors)), _ENVS, _MOST_STEPS)


class _WithPlaces(DeviceVector):
    def sense(self, states: Any, obs: Array) -> dict[str, Array]:
        return {**super().sense(states, obs), "place": jax.vmap(self.env.place)(states)}


def _same(a: Any, b: Any) -> bool:
    return jax.tree.all(jax.tree.map(lambda x, y: bool(((x == y) | ((x != x) & (y != y))).all()), a, b))


def _check_play(envs: VectorEnv, count: int, most_steps: int) -> None:
    spec = envs.spec

    def play(key: Key) -> Any:
        def step(carry: Any, key: Key) -> Any:
            level_key, action_key = jax.random.split(key)
            state, levels = envs.restock(carry[0], carry[1], level_key)
            actions = _random_actions(spec, action_key, (count,), carry[2].sensors.get(ACTION_MASK, True))
            state, moved = envs.step(state, levels, actions)
            return (state, levels, moved.percept), moved

        steps = min(2 * spec.max_steps, most_steps)
        return jax.lax.scan(step, envs.init(key), jax.random.split(key, steps))[1]

    with envs.running(1):
        compiled = jax.jit(play)
        moved, again = (jax.device_get(compiled(jax.random.key(1))) for _ in range(2))
    require(_same(moved, again), "One seed gave two results. Draw every random number from the seed.")
    outcome, sensors = moved.step, moved.sensors
    readings = {"An observation": (outcome.obs, moved.percept.obs), "A reward": outcome.reward}
    for what, values in (readings | {f"The sensor {name}": values for name, values in sensors.items()}).items():
        require(all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(values)), f"{what} is not finite.")
    if spec.obs_kind != "vector":
        is_picture = outcome.obs.dtype == (spec.obs_dtype or "uint8") and len(spec.obs_shape) == 3
        require(
            is_picture or spec.encoding,
            f"An observation of kind {spec.obs_kind!r} must be uint8 or of spec.obs_dtype, with three axes.",
        )
    identity = jax.eval_shape(encoding_of(spec).identify, outcome.obs[0, 0])
    require(hasattr(identity, "shape"), "The encoding's `identify` must give one array.")

    steps = np.zeros(count, int)
    for terminated, truncated in zip(outcome.terminated, outcome.truncated, strict=True):
        steps += 1
        too_soon = (terminated | truncated) & (steps < spec.min_steps)
        require(not too_soon.any(), f"An episode was shorter than spec.min_steps, {spec.min_steps}.")
        is_early = truncated & ~terminated & (steps < spec.max_steps)
        require(spec.truncates_early or not is_early.any(), "An episode was truncated early: set spec.truncates_early.")
        steps[terminated | truncated] = 0

    if spec.num_places and "place" in sensors:
        require(
            0 <= sensors["place"].min() <= sensors["place"].max() < spec.num_places,
            "`place` must lie below spec.num_places.",
        )
    if spec.has_action_mask:
        require(moved.percept.sensors[ACTION_MASK].any(-1).all(), "An episode went on with no legal action.")
    if spec.achievements:
        achieved = moved.stats["achieved"]
        is_right = achieved.shape[2:] == (len(spec.achievements),) and achieved.dtype == bool
        require(is_right, "`achieved` must give a bool for each of spec.achievements.")
    if "odometry" in sensors:
        names = ["forward", "rightward", "radians"] + (["storeys"] if spec.storeys > 1 else [])
        require(sensors["odometry"].shape[2:] == (len(names),), f"The sensor odometry must be ({', '.join(names)}).")
    if "top_down" in sensors:
        size, view = spec.top_down_size or spec.obs_shape[0], sensors["top_down"]
        require(
            view.shape[2:] == (size, size) and view.dtype == bool, f"The sensor top_down must be bool {size, size}."
        )
        require(
            spec.extent > 0, "A coverage map needs spec.extent, the furthest that the agent can get from its start."
        )
