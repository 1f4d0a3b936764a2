"""Environments whose new episodes begin where `starts` says."""

import dataclasses
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp

from jaxplore.envs.base import Env
from jaxplore.envs.dictionaries import with_one_array
from jaxplore.envs.options import EnvOptions
from jaxplore.envs.vector import DeviceState, DeviceVector, OnDevice, Percept, VectorStep
from jaxplore.errors import UsageError
from jaxplore.starts.base import FRESH, Levels, Start
from jaxplore.types import Array, Key, Spec, layout_of, select


class StartingState(NamedTuple):
    inner: DeviceState
    label: Array
    """[B]: the label of each environment's episode."""
    restarted: Array
    """[B]: whether it began past the task's true start."""
    taken: Array
    """The next offer to take."""


@dataclasses.dataclass(frozen=True)
class StartingVector(OnDevice):
    """`inner` begins each episode as usual. One that takes an offer is then moved to the offered state."""

    inner: DeviceVector
    levels: Levels
    env: Env
    offers: Any = None
    """For one unroll: a batch of starts, their percepts and their labels."""

    @staticmethod
    def around(inner: DeviceVector, options: EnvOptions) -> "StartingVector":
        env = with_one_array(options.make_env())
        return StartingVector(dataclasses.replace(inner, has_any_length=True), Levels(env, options.levels), env)

    @property
    def spec(self) -> Spec:
        return self.inner.spec

    def offering(self, starts: Start, labels: Array, key: Key) -> Self:
        count = self.inner.num_envs
        if layout_of(starts) != layout_of(jax.eval_shape(lambda: self.levels.blank(count))) or labels.shape != (count,):
            raise UsageError(
                f"`choose` must give {count} starts with the shapes and types of `levels.blank`, and a label for each."
            )
        # Without new luck, every return to a state would unfold in the same way.
        states, obs = jax.vmap(self.env.reseed)(starts.state, starts.obs, jax.random.split(key, len(labels)))
        percepts = Percept(obs, self.inner.sense(states, obs))
        return dataclasses.replace(self, offers=(states, starts.steps, percepts, labels.astype(jnp.int32)))

    def init(self, key: Key) -> tuple[StartingState, Any, Percept]:
        inner, queue, percept = self.inner.init(key)
        fresh = jnp.full(self.inner.num_envs, FRESH, jnp.int32)
        return StartingState(inner, fresh, fresh != FRESH, jnp.int32(0)), queue, percept

    def restock(self, state: StartingState, levels: Any, key: Key) -> tuple[StartingState, Any]:
        inner, levels = self.inner.restock(state.inner, levels, key)
        return state._replace(inner=inner, taken=jnp.int32(0)), levels

    def step(self, state: StartingState, levels: Any, actions: Array) -> tuple[StartingState, VectorStep]:
        inner, moved = self.inner.step(state.inner, levels, actions)
        done = moved.step.terminated | moved.step.truncated
        turns = state.taken + jnp.cumsum(done, dtype=jnp.int32)
        *offered, label = jax.tree.map(lambda offers: offers[(turns - 1) % len(offers)], self.offers)
        envs, steps, percept = select(done & (label != FRESH), offered, [inner.envs, inner.steps, moved.percept])

        label, restarted = select(done, (label, steps > 0), (state.label, state.restarted))
        following = StartingState(inner._replace(envs=envs, steps=steps), label, restarted, turns[-1])
        before = state.inner.envs, state.inner.steps
        stats: Any = moved.stats | {"start_label": state.label, "restarted": state.restarted, "state_before": before}
        return following, moved._replace(percept=percept, stats=stats)
