"""ViewX plus a bonus for changing the world. It is this project's own method, and the default on grids."""

from typing import Annotated, Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from pydantic import Field

from jaxplore.bonuses.viewx import ViewX, ViewXState
from jaxplore.config.options import Fraction, Positive, Weight
from jaxplore.errors import UsageError
from jaxplore.maths.hashing import fingerprint
from jaxplore.maths.moments import recent_share
from jaxplore.memory.repeats import Repeats, RepeatState
from jaxplore.types import Array, Key, Mean, Metrics, Spec, Trajectory, shows_cells

_MOST_EVENTS = 64
"""An episode is rewarded for at most this many events, so a world that changes by itself soon stops paying."""
_REPEATS = Repeats(slots=2**16)


class EventsState(NamedTuple):
    viewx: ViewXState
    events: Array
    """The hashes of the events that have occurred in this episode, [B, most events]."""
    length: Array
    episodes_with: RepeatState
    """The recent episodes that had each event. Like `episodes`, it decays."""
    episodes: Array
    success_rate: Array
    """The share of recent episodes that ended with a positive reward."""


class ViewXEvents(ViewX):
    """ViewX, plus mu / sqrt(p) for each event new to the episode, where p is the share of recent episodes with it.

    An event is a change to cells in view while the agent stood still: a door opens, or a key is picked up. It pays
    only once an earlier episode has had it, and less as the agent learns to win.
    """

    mu: Weight = 30.0
    """The bonus for an event that occurs in every episode, in units of newly seen cells. Rarer events earn more."""
    rarest: Annotated[float, Field(gt=0, le=1)] = 0.01
    """A lower bound on p, the fraction of recent episodes that had an event. It caps the bonus for rare events."""
    recent_frames: Positive = 400_000
    """Sets which episodes count as recent. An episode's weight falls by a factor of e over this many frames."""
    event_fade: Fraction = 1.0
    """The share of mu that is lost as the recent success rate rises to 1. Events help an agent to find the reward.
    After that, they only lure it into detours."""

    # With a long horizon, the many small rewards for looking around outweigh a task's reward that is seldom found.
    separate_value: bool = True
    value_discount: Fraction | None = 0.9
    head_weight: Weight = 4.0

    outlives_episodes: ClassVar[bool] = True

    def init(self, key: Key, spec: Spec, num_envs: int) -> Any:
        if not shows_cells(spec):
            raise UsageError("The bonus viewx-events reads the cells of a grid, and this task has none. Try viewx.")
        events, length = jnp.zeros((num_envs, _MOST_EVENTS), jnp.uint32), jnp.zeros(num_envs, jnp.int32)
        viewx = super().init(key, spec, num_envs)
        return EventsState(viewx, events, length, _REPEATS.init(), jnp.float32(0), jnp.float32(0))

    def reward(self, state: Any, trajectory: Trajectory, key: Key) -> tuple[Any, Array]:
        viewx, for_looking = super().reward(state.viewx, trajectory, key)
        happened, keys = _events(trajectory, *self.visits.count_keys.views(trajectory))
        (events, length), is_new = jax.lax.scan(
            jax.vmap(_remember), (state.events, state.length), (trajectory.first, happened, keys[..., 0])
        )

        kept = jnp.exp(-trajectory.first.size / self.recent_frames)
        episodes_with, earlier = _REPEATS.update(state.episodes_with, keys, is_new, kept)
        share = jnp.clip(earlier / jnp.maximum(state.episodes, 1e-6), self.rarest, 1)
        mu = self.mu * (1 - self.event_fade * state.success_rate)
        # Noise looks like a change too, but never like the same change twice.
        for_events = jnp.where(is_new & (earlier > 0), mu / jnp.sqrt(share), 0)

        episodes = kept * (state.episodes + trajectory.first.sum())
        success_rate = recent_share(state.success_rate, *Mean.over(trajectory.reward > 0, trajectory.completed))
        return EventsState(viewx, events, length, episodes_with, episodes, success_rate), for_looking + for_events

    def metrics(self, state: Any) -> Metrics:
        return super().metrics(state.viewx)


def _events(trajectory: Trajectory, before: Array, after: Array) -> tuple[Array, Array]:
    """Whether each step [T, B] was an event, and a key [T, B, 2] of what its cells changed from and to."""
    stood_still = (trajectory.next_sensors["odometry"] == 0).all(-1)
    # What an opened door reveals differs from level to level, so only cells seen both times count.
    changed = (before != after).any(-1) & trajectory.sensors["top_down"] & trajectory.next_sensors["top_down"]
    change = jnp.where(changed[..., None], jnp.concatenate([before, after], -1), 0)
    return stood_still & changed.any((2, 3)), fingerprint(change, 2)


def _remember(memory: tuple[Array, Array], now: tuple[Array, Array, Array]) -> tuple[tuple[Array, Array], Array]:
    (events, length), (first, happened, key) = memory, now
    length, slots = jnp.where(first, 0, length), jnp.arange(_MOST_EVENTS)
    is_new = happened & (length < _MOST_EVENTS) & ~((events == key) & (slots < length)).any()
    return (jnp.where(slots == length, key, events), length + is_new), is_new
