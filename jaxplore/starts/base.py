"""The interface of `starts`."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.config.options import Options
from jaxplore.envs.base import Env
from jaxplore.envs.encoding import encoding_of
from jaxplore.envs.fixed_levels import LevelSet, level_key
from jaxplore.types import Array, Key, Metrics, PyTree, Trajectory, typed_like

FRESH = -1
"""The label of an episode that begins as it would without `starts`."""


class Start(NamedTuple):
    """A state of the task that an episode can begin from. In a batch, every array has the same leading axes."""

    state: PyTree
    """The environment's state."""
    obs: Array
    """The observation at `state`."""
    steps: Array
    """The steps that led there from the task's true start, int32. They count towards the step limit. Only an episode
    that begins at 0 counts in returns and success rates."""


class Played(NamedTuple):
    """One unroll, as `Starts.update` gets it. Every array starts with the axes `[T, B]`."""

    trajectory: Trajectory
    """What happened."""
    label: Array
    """The label with which `Starts.choose` began each step's episode, or `FRESH`."""
    advantages: Array
    """Each step's advantage, by GAE with a lambda of 0.95, for the rewards that the learner saw."""
    start: Start
    """What an episode would begin from in order to go on from `trajectory.obs`."""


@dataclass(frozen=True)
class Levels:
    """The levels of the task that is being trained on."""

    _env: Env
    _fixed: LevelSet

    @property
    def count(self) -> int:
        """`env.num_levels`, which is 0 if every episode has a new level."""
        return self._fixed.size

    def start(self, indices: Array) -> Start:
        """Make the true starts of some levels.

        Args:
            indices: Their places among the training levels, counted from 0, `[N]`.

        Returns:
            A batch of N starts.
        """
        keys = jax.vmap(level_key)(np.uint32(self._fixed.start) + indices.astype(jnp.uint32))
        start = Start(*jax.vmap(self._env.reset)(keys), jnp.zeros(len(indices), jnp.int32))
        return typed_like(start, start)

    def blank(self, count: int) -> Start:
        """Make room to store starts.

        Args:
            count: How many.

        Returns:
            A batch of that many starts, filled with zeros.
        """
        shapes = jax.eval_shape(self.start, jnp.zeros(count, jnp.int32))
        return jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)

    def identify(self, obs: Array) -> Array:
        """Extract the part of one observation that visit counts use, as the task's `Encoding` defines it.

        Args:
            obs: One observation.

        Returns:
            One array, which is equal for observations that count as the same.
        """
        return encoding_of(self._env.spec).identify(obs)


class Starts(Options):
    """The base class of rules that choose what each new episode of training begins from.

    A subclass defines `choose`, and also `init` and `update` if it has a state. The methods are pure functions that run
    under `jit`. Evaluation never uses them. Each annotated field is both a keyword argument of the constructor and a
    key of a config's `starts` section. Float options are traced.
    """

    name: str = ""
    """`fresh` leaves each start to the task. The others are `plr`, `archive`, `object-archive`, and
    `FILE.py:Class` for your own."""

    def init(self, levels: Levels, key: Key, num_envs: int) -> PyTree:
        """Create the state.

        Args:
            levels: The task's `Levels`.
            key: A JAX random key.
            num_envs: The number of parallel environments, B.

        Returns:
            Any pytree of arrays. The default is an empty tuple.
        """
        return ()

    @abstractmethod
    def choose(self, state: Any, levels: Levels, key: Key, count: int) -> tuple[Start, Array]:
        """Offer starts for the next unroll. Episodes take them in turn as they begin, and go round again if need be.

        Args:
            state: The state from `init`, or from `update`.
            levels: The task's `Levels`.
            key: A JAX random key.
            count: How many to offer, which is the number of environments.

        Returns:
            A batch of `count` starts.
            A label for each, int32 `[count]`, which `update` gets back. With the label `FRESH`, the start is ignored.
        """

    def update(self, state: Any, levels: Levels, played: Played, key: Key) -> PyTree:
        """Learn from an unroll. The default changes nothing.

        Args:
            state: The state from `init`, or from the previous call.
            levels: The task's `Levels`.
            played: The unroll.
            key: A JAX random key.

        Returns:
            The next state, with the same structure, shapes and dtypes as `state`.
        """
        return state

    def metrics(self, state: Any) -> Metrics:
        """Report metrics after each call of `update`.

        Args:
            state: The state that `update` returned.

        Returns:
            Scalars by name. Each becomes a column of `metrics.csv`.
        """
        return {}


class Fresh(Starts):
    """The task begins every episode itself. The trainer then leaves `starts` out of its program."""

    name: str = "fresh"

    def choose(self, state: Any, levels: Levels, key: Key, count: int) -> tuple[Start, Array]:
        return levels.blank(count), jnp.full(count, FRESH)
