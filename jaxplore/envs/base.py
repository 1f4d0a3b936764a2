"""What the training loop needs from an environment that runs on the device."""

from abc import abstractmethod
from typing import ClassVar

import jax
import jax.numpy as jnp

from jaxplore.config.options import Options
from jaxplore.types import Array, Key, PyTree, Spec, Step

ALL_SENSORS = "odometry", "top_down", "panorama", "full_state"


class Env(Options):
    """The base class of environments that run on the device.

    A subclass defines `spec`, `reset` and `step` as pure functions for a single environment. Callers apply `jax.jit`
    and `jax.vmap`. Each annotated field is both a keyword argument of the constructor and a key of a config's `env`
    section. A field may not be named `id`, `num_levels` or `start_level`.
    """

    sensors: ClassVar[tuple[str, ...]] = ()
    """The names of the sensors that `sense` provides."""

    @property
    @abstractmethod
    def spec(self) -> Spec:
        """The static description of the environment: its observations, actions and step limit."""
        ...

    @abstractmethod
    def reset(self, key: Key) -> tuple[PyTree, Array]:
        """Start an episode.

        Args:
            key: A JAX random key.

        Returns:
            The state, which is any pytree of arrays.
            The first observation, which is an array of shape `spec.obs_shape` or a dict of arrays.
        """

    @abstractmethod
    def step(self, state: PyTree, action: Array) -> tuple[PyTree, Step]:
        """Take one action. This never resets the environment, and any randomness must come from a key in the state.

        Args:
            state: The state of one environment.
            action: One action, by default an integer scalar below `spec.num_actions`.

        Returns:
            The next state, with the same structure, shapes and dtypes as `state`.
            The outcome, as a `Step`.
        """

    def reset_many(self, key: Key, count: int) -> tuple[PyTree, Array, Array]:
        """Try to start several episodes at once. Override it if generating a level can fail.

        Args:
            key: A JAX random key.
            count: The number of attempts.

        Returns:
            The states, with leaves `[count, ...]`.
            The first observations, `[count, *obs_shape]`.
            Which attempts succeeded, bool `[count]`. The others are discarded.
        """
        states, obs = jax.vmap(self.reset)(jax.random.split(key, count))
        return states, obs, jnp.ones(count, bool)

    def reseed(self, state: PyTree, obs: Array, key: Key) -> tuple[PyTree, Array]:
        """Give a level a new random state, so that episodes can differ on a fixed level or from a stored state.

        Override it if the state holds a random key. The default changes nothing.

        Args:
            state: A state from `reset`, or one that `starts` returns to.
            obs: The observation at `state`.
            key: A JAX random key.

        Returns:
            The state of the same level, with its random key replaced.
            Its observation.
        """
        return state, obs

    def sense(self, name: str, state: PyTree, obs: Array) -> Array:
        """Read a sensor, which is information for bonuses that the policy does not see.

        Args:
            name: One of `sensors`.
            state: The state of one environment.
            obs: The observation at `state`.

        Returns:
            The reading. For example, `odometry` is float `[3]` on one storey, and `top_down` is bool `[V, V]`.
        """
        raise NotImplementedError(f"{type(self).__name__} declares the sensor {name!r} but has no `sense`.")

    def action_mask(self, state: PyTree) -> Array:
        """Report which actions are legal. Define it if and only if `spec.has_action_mask` is true.

        Args:
            state: The state of one environment.

        Returns:
            One flag for each action, bool `[actions]`.
        """
        raise NotImplementedError(f"{type(self).__name__} declares an action mask but has no `action_mask`.")

    def place(self, state: PyTree) -> Array:
        """Report where the agent stands. Only the `cells_visited` metric reads it.

        Args:
            state: The state of one environment.

        Returns:
            An integer scalar from 0 to `spec.num_places - 1`.
        """
        return jnp.int32(0)

    def achieved(self, state: PyTree) -> Array:
        """Report which achievements the episode has reached so far. Only metrics read it.

        Args:
            state: The state of one environment.

        Returns:
            One flag for each of `spec.achievements`, as a bool array.
        """
        raise NotImplementedError(f"{type(self).__name__} declares achievements but has no `achieved`.")


class Wrapper(Env):
    """An Env that behaves as `inner` does, except where a subclass overrides it."""

    inner: Env

    @property
    def sensors(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.inner.sensors

    @property
    def spec(self) -> Spec:
        return self.inner.spec

    def step(self, state: PyTree, action: Array) -> tuple[PyTree, Step]:
        return self.inner.step(state, action)

    def sense(self, name: str, state: PyTree, obs: Array) -> Array:
        return self.inner.sense(name, state, obs)

    def action_mask(self, state: PyTree) -> Array:
        return self.inner.action_mask(state)

    def place(self, state: PyTree) -> Array:
        return self.inner.place(state)

    def achieved(self, state: PyTree) -> Array:
        return self.inner.achieved(state)
