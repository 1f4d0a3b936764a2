"""The values that environments, bonuses and learners hand to one another."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp

Array: TypeAlias = jax.Array
Key: TypeAlias = jax.Array
PyTree: TypeAlias = Any
Sensors: TypeAlias = dict[str, Array]


@dataclass(frozen=True, kw_only=True)
class Spec:
    """What networks and bonuses may know about an environment before it runs."""

    obs_shape: tuple[int, ...]
    obs_kind: Literal["grid", "image", "vector"]
    """`grid` is MiniGrid's [x, y, 3] encoding, `image` is uint8 [height, width, channels]."""
    num_actions: int
    max_steps: int
    """Training truncates every episode that lasts this long."""
    truncates_early: bool = True
    """False promises that no episode is truncated sooner, which saves the learner some work."""
    min_steps: int = 1
    """No episode is shorter. It bounds how many fresh levels one unroll can use."""
    extent: int = 0
    """The furthest the agent can get from its start along one axis, in cells. It sizes the coverage map."""
    num_places: int = 0
    """The range of `Env.place`, or 0 where the environment has no places."""
    top_down_size: int = 0
    """The side of the `top_down` sensor's square, in cells."""
    cell_metres: float = 0.0
    """The side of a cell in a continuous world, where odometry is in metres. 0 on a grid."""


class Step(NamedTuple):
    """The outcome of one action. `obs` is the true next observation: a step never resets."""

    obs: Array
    reward: Array
    terminated: Array
    truncated: Array
    success: Array


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Trajectory:
    """T consecutive transitions in each of B environments. Every array starts with [T, B]."""

    spec: Spec = field(metadata={"static": True})
    obs: Array
    first: Array
    """Whether `obs` is the first of its episode."""
    action: Array
    next_obs: Array
    """What the action led to, from before any reset."""
    reward: Array
    terminated: Array
    truncated: Array
    logits: Array
    """The acting policy's, [T, B, actions]."""
    sensors: Sensors = field(default_factory=dict)
    """The readings that go with `obs`."""
    next_sensors: Sensors = field(default_factory=dict)
    """The readings that go with `next_obs`."""

    @property
    def done(self) -> Array:
        return self.terminated | self.truncated


class Mean(NamedTuple):
    """A metric that averages over events, such as episodes, of which an unroll may hold none."""

    total: Array
    weight: Array

    @staticmethod
    def over(values: Array, where: Array) -> "Mean":
        return Mean(jnp.where(where, values, 0).sum(dtype=jnp.float32), where.sum(dtype=jnp.float32))

    @staticmethod
    def of_each(metrics: "Metrics") -> "dict[str, Mean]":
        """A plain scalar counts as one event."""
        pairs = {name: value if isinstance(value, Mean) else (value, 1) for name, value in metrics.items()}
        return {name: Mean(*map(jnp.float32, pair)) for name, pair in pairs.items()}


Metrics: TypeAlias = dict[str, Array | Mean]


def select(condition: Array, chosen: PyTree, otherwise: PyTree) -> PyTree:
    """`jnp.where` over two pytrees, with `condition` on their leading axes."""

    def pick(a: Array, b: Array) -> Array:
        return jnp.where(jnp.expand_dims(condition, range(condition.ndim, b.ndim)), a, b)

    return jax.tree.map(pick, chosen, otherwise)
