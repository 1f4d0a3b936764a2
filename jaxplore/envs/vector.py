"""Many environments side by side, which start a new episode as soon as one ends."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import jax
import jax.numpy as jnp

from jaxplore.envs.base import Env
from jaxplore.envs.fixed_levels import level_key
from jaxplore.errors import UsageError
from jaxplore.spaces.distributions import Gaussian
from jaxplore.types import (
    ACTION_MASK,
    Array,
    Key,
    PyTree,
    Sensors,
    Spec,
    Stats,
    Step,
    bytes_of,
    distribution_of,
    select,
)

_LARGEST_QUEUED_BYTES = 2**16


class Percept(NamedTuple):
    obs: Array
    sensors: Sensors


class VectorStep(NamedTuple):
    step: Step
    """What the actions led to, from before any reset."""
    sensors: Sensors
    """The readings that go with `step.obs`."""
    percept: Percept
    """What to act on next: the start of a new episode, where one ended."""
    stats: Stats
    """`cells_visited`; the flags that are `achieved`, if the task has any; and in a mixture, the `task`'s index."""


class VectorEnv(Protocol):
    """What the loop steps. The queue of `levels` is filled before an unroll, and only read during it."""

    @property
    def spec(self) -> Spec: ...

    @property
    def notices(self) -> Sequence[str]:
        """What the user has been told about this simulator."""

    def running(self, seeds: int, restarts: int = 0) -> AbstractContextManager[Callable[[], None]]:
        """Run any simulators outside the compiled program, for `seeds` copies of this vector under one `vmap`.

        The context yields a function to call before trusting a result. It raises an error if a simulator has failed.
        """

    def init(self, key: Key) -> tuple[Any, Any, Percept]:
        """The state, the levels and the first percept."""

    def start(self, numbers: Array) -> tuple[Any, Any, Percept]:
        """Start one episode on each numbered level, uint32 [B], instead of `init`. Steps past its end are invalid."""

    def restart(self, state: Any, percept: Percept, numbers: Array, chosen: Array) -> tuple[Any, Percept]:
        """After `start`: the `chosen` environments, bool [B], begin an episode on their level of `numbers`."""

    def restock(self, state: Any, levels: Any, key: Key) -> tuple[Any, Any]: ...

    def step(self, state: Any, levels: Any, actions: Array) -> tuple[Any, VectorStep]: ...


class Episode(NamedTuple):
    env: PyTree
    percept: Percept


class LevelQueue(NamedTuple):
    """A ring of fresh episodes, each of which is played once."""

    episodes: Episode
    end: Array
    """How far the ring is filled, counted like `DeviceState.head`."""


class DeviceState(NamedTuple):
    envs: PyTree
    head: Array
    """The next episode to take from the queue."""
    episode: Array
    """[B], counting from 1."""
    visited_in: Array
    """The last episode that visited each place, [B, places]. Storing it saves clearing the array for a new episode."""
    cells_visited: Array
    steps: Array


class OnDevice:
    """What the vectors without a simulator share. Those that only training steps have no numbered levels."""

    notices: ClassVar[tuple[str, ...]] = ()

    def running(self, seeds: int, restarts: int = 0) -> AbstractContextManager[Callable[[], None]]:
        return nullcontext(lambda: None)

    def start(self, numbers: Array) -> tuple[Any, Any, Percept]:
        raise NotImplementedError

    def restart(self, state: Any, percept: Percept, numbers: Array, chosen: Array) -> tuple[Any, Percept]:
        raise NotImplementedError


@dataclass(frozen=True)
class DeviceVector(OnDevice):
    """`num_envs` copies of an on-device Env.

    Under `vmap` a conditional reset would run the level generator on every step. So the environments share a
    queue that holds as many levels as an unroll could possibly use, and only those taken are replaced.
    """

    env: Env
    num_envs: int
    unroll: int
    """The steps between two calls of `restock`, or 0 where only `start` and `restart` begin episodes."""
    sensors: tuple[str, ...] = ()
    obs_dtype: str | None = None
    """The dtype of a vector observation, if it is not float32."""
    has_any_length: bool = False
    """Whether episodes may begin part of the way through, so that the task's bounds on their length do not hold."""

    @functools.cached_property
    def spec(self) -> Spec:
        spec = dataclasses.replace(self.env.spec, obs_dtype=self.obs_dtype) if self.obs_dtype else self.env.spec
        return dataclasses.replace(spec, min_steps=1, truncates_early=True) if self.has_any_length else spec

    @property
    def _most_used(self) -> int:
        return self.num_envs * math.ceil(self.unroll / self.spec.min_steps)

    @property
    def _batch(self) -> int:
        return max(4, self.num_envs // 4)

    def sense(self, states: PyTree, obs: Array) -> Sensors:
        readings = jax.vmap(lambda *both: {name: self.env.sense(name, *both) for name in self.sensors})(states, obs)
        if self.spec.has_action_mask:
            readings[ACTION_MASK] = jax.vmap(self.env.action_mask)(states).astype(bool)
        return readings

    @functools.cached_property
    def _attempt(self) -> Callable[[Key], tuple[Episode, Array]]:
        """Jitted, so that the level generator is traced only once."""

        def attempt(key: Key) -> tuple[Episode, Array]:
            states, obs, succeeded = self.env.reset_many(key, self._batch)
            return Episode(states, Percept(obs, self.sense(states, obs))), succeeded

        return jax.jit(attempt)

    def _fill(self, queue: LevelQueue, until: Array | int, key: Key) -> LevelQueue:
        capacity = len(queue.episodes.percept.obs)

        def add_batch(carry: tuple[LevelQueue, Array]) -> tuple[LevelQueue, Array]:
            queue, batch = carry
            fresh, succeeded = self._attempt(jax.random.fold_in(key, batch))
            slots = jnp.where(succeeded, (queue.end + jnp.cumsum(succeeded) - 1) % capacity, capacity)
            episodes = jax.tree.map(lambda ring, new: ring.at[slots].set(new, mode="drop"), queue.episodes, fresh)
            return LevelQueue(episodes, queue.end + succeeded.sum(dtype=jnp.int32)), batch + 1

        return jax.lax.while_loop(lambda carry: carry[0].end < until, add_batch, (queue, jnp.int32(0)))[0]

    def init(self, key: Key) -> tuple[DeviceState, LevelQueue, Percept]:
        capacity = self._most_used + self._batch
        shapes = jax.eval_shape(self._attempt, key)[0]
        blank = jax.tree.map(lambda leaf: jnp.zeros((capacity, *leaf.shape[1:]), leaf.dtype), shapes)
        queue = self._fill(LevelQueue(blank, jnp.int32(0)), self.num_envs, key)
        state, percept = self._begin(jax.tree.map(lambda ring: ring[: self.num_envs], queue.episodes))
        return state, queue, percept

    @functools.cached_property
    def _episodes(self) -> Callable[[Key], Episode]:
        """From a batch of keys, the start of an episode for each."""

        def episodes(keys: Key) -> Episode:
            states, obs = jax.vmap(self.env.reset)(keys)
            return Episode(states, Percept(obs, self.sense(states, obs)))

        return jax.jit(episodes)

    def _begin(self, episodes: Episode) -> tuple[DeviceState, Percept]:
        zeros = jnp.zeros(self.num_envs, jnp.int32)
        visited_in = jnp.zeros((self.num_envs, max(1, self.spec.num_places)), jnp.int32)
        state = DeviceState(episodes.env, jnp.int32(self.num_envs), zeros + 1, visited_in, zeros, zeros)
        return state, episodes.percept

    def _with_fresh(self, episodes: Episode, chosen: Array, at_once: int, key_of: Callable[..., Key]) -> Episode:
        """Make levels only for the `chosen` rows, `at_once` at a time. `key_of(n, row)` is the key of the n-th."""
        (rows,) = jnp.nonzero(chosen, size=self.num_envs + at_once, fill_value=self.num_envs)

        def replace_some(batch: Array, episodes: Episode) -> Episode:
            indices = batch * at_once + jnp.arange(at_once)
            fresh = self._episodes(jax.vmap(key_of)(indices, rows[indices]))
            return jax.tree.map(lambda old, new: old.at[rows[indices]].set(new, mode="drop"), episodes, fresh)

        return jax.lax.fori_loop(0, -(-chosen.sum() // at_once), replace_some, episodes)

    def start(self, numbers: Array) -> tuple[DeviceState, tuple[()], Percept]:
        state, percept = self._begin(self._episodes(jax.vmap(level_key)(numbers)))
        return state, (), percept

    def restart(
        self, state: DeviceState, percept: Percept, numbers: Array, chosen: Array
    ) -> tuple[DeviceState, Percept]:
        at_once = max(1, self.num_envs // 16)
        envs, percept = self._with_fresh(
            Episode(state.envs, percept), chosen, at_once, lambda _, row: level_key(numbers[row])
        )
        cells_visited, steps = jnp.where(chosen, 0, jnp.stack([state.cells_visited, state.steps]))
        return DeviceState(envs, state.head, state.episode + chosen, state.visited_in, cells_visited, steps), percept

    def restock(self, state: DeviceState, levels: LevelQueue, key: Key) -> tuple[DeviceState, LevelQueue]:
        if not self.unroll:
            return state, levels
        head = state.head % len(levels.episodes.percept.obs)
        queue = levels._replace(end=levels.end - (state.head - head))
        return state._replace(head=head), self._fill(queue, head + self._most_used, key)

    def _renew(self, episodes: Episode, done: Array, head: Array, levels: Any) -> Episode:
        slots = (head + jnp.cumsum(done) - 1) % len(levels.episodes.percept.obs)
        return select(done, jax.tree.map(lambda ring: ring[slots], levels.episodes), episodes)

    def step(
        self, state: DeviceState, levels: LevelQueue, actions: Array, active: Array | None = None
    ) -> tuple[DeviceState, VectorStep]:
        """Environments that are not `active` stay as they are, and what is returned of them means nothing."""
        envs, step = jax.vmap(self.env.step)(state.envs, actions)
        steps = state.steps + 1
        step = step._replace(truncated=step.truncated | (steps >= self.spec.max_steps))
        sensors = self.sense(envs, step.obs)
        done = step.terminated | step.truncated
        if active is not None:
            envs, steps = select(active, (envs, steps), (state.envs, state.steps))
            done &= active

        # A place is marked when the agent acts from it, which covers the start of an episode too.
        before, after = (jax.vmap(self.env.place)(states) for states in (state.envs, envs))
        visited_in = jax.vmap(lambda row, place, mark: row.at[place].set(mark))(state.visited_in, before, state.episode)
        is_new = jax.vmap(lambda row, place: row[place])(visited_in, after) != state.episode
        cells_visited = jnp.maximum(state.cells_visited, 1) + is_new

        stats = {"cells_visited": cells_visited}
        if self.spec.achievements:
            stats["achieved"] = jax.vmap(self.env.achieved)(envs)
        episodes = Episode(envs, Percept(step.obs, sensors))
        envs, percept = self._renew(episodes, done, state.head, levels) if self.unroll else episodes
        state = DeviceState(
            envs,
            state.head + jnp.cumsum(done, dtype=jnp.int32)[-1],  # `_renew` has this sum already.
            state.episode + done,
            visited_in,
            *jnp.where(done, 0, jnp.stack([cells_visited, steps])),
        )
        return state, VectorStep(step, sensors, percept, stats)


class LevelSeed(NamedTuple):
    seed: Array


class UnqueuedVector(DeviceVector):
    """For states so large that a queue of them would fill the memory. Each is made when an episode ends."""

    def init(self, key: Key) -> tuple[DeviceState, Any, Percept]:
        state, percept = self._begin(self._episodes(jax.random.split(key, self.num_envs)))
        return state, LevelSeed(jnp.zeros(2, jnp.uint32)), percept

    def restock(self, state: DeviceState, levels: Any, key: Key) -> tuple[DeviceState, Any]:
        return state._replace(head=jnp.int32(0)), LevelSeed(jax.random.bits(key, (2,), jnp.uint32))

    def _renew(self, episodes: Episode, done: Array, head: Array, levels: Any) -> Episode:
        """Generate new levels a few at a time, so that a wide batch does not wait for them one by one."""
        at_once, key = max(1, self.num_envs // 128), jax.random.wrap_key_data(levels.seed, impl="threefry2x32")
        return self._with_fresh(episodes, done, at_once, lambda index, _: jax.random.fold_in(key, head + index))


def device_vector(env: Env, num_envs: int, unroll: int, sensors: tuple[str, ...]) -> DeviceVector:
    state, obs = jax.eval_shape(env.reset, jax.random.key(0))
    if fault := fault_in_mask(env, state):
        raise UsageError(fault)
    is_large = unroll and bytes_of((state, obs)) > _LARGEST_QUEUED_BYTES
    obs_dtype = obs.dtype.name if env.spec.obs_kind == "vector" and obs.dtype != jnp.float32 else None
    return (UnqueuedVector if is_large else DeviceVector)(env, num_envs, unroll, sensors, obs_dtype)


def fault_in_mask(env: Env, state: PyTree) -> str | None:
    """`state` has the shapes of one that `reset` gives."""
    try:
        mask = jax.eval_shape(env.action_mask, state)
    except NotImplementedError as error:
        return str(error) if env.spec.has_action_mask else None
    if not env.spec.has_action_mask:
        return "The environment has an `action_mask`, so its spec needs has_action_mask=True."
    actions = distribution_of(env.spec)
    if isinstance(actions, Gaussian):
        return "Continuous actions cannot have an action mask."
    if getattr(mask, "shape", None) != (actions.size,):
        return f"`action_mask` must give one array of {actions.size} flags, one for each action."
    return None
