"""How a bonus becomes part of the reward: it is standardised, charged for failures, and weighted by a fading alpha."""

import inspect
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, Self

import jax
import jax.numpy as jnp
from pydantic import Field, model_validator

from jaxplore.config.options import Fraction, Frames, Options, Weight
from jaxplore.maths.moments import Moments
from jaxplore.maths.recurrence import decayed_sums
from jaxplore.types import Array, Trajectory


class WeighingOptions(Options):
    coef: Weight = 0.012
    """Alpha, the weight of the bonus."""
    standardise: bool = True
    """Divides the bonus by its standard deviation over each batch."""
    standardise_by: Literal["batch", "steps", "returns"] = "batch"
    """Which standard deviation to divide by. `steps` uses a running one of the bonus, as E3B does. `returns` uses a
    running one of the bonus's discounted sums, as RND does."""
    centre: bool = True
    """Also subtracts the batch's mean when standardising."""
    charge_failures: bool = True
    """If the batch's lowest bonus is negative, an episode that ends in failure is charged that bonus for every step
    that it skips. Without the charge, an agent can learn to die in order to escape a negative bonus."""
    fade: Literal["success", "frames", "none"] = "success"
    """How alpha decays: as the recent success rate rises, linearly with frames, or not at all."""
    fade_frames: Frames | None = None
    """The number of frames over which alpha decays, when it decays with frames. The default is the run's original frame
    budget."""
    fade_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    """With `fade: success`, alpha decays with frames in a task that has reported no success. An unroll with a positive
    reward then has the alpha of a decay that takes only this fraction of `fade_frames`. So once the reward is found,
    the agent has time to unlearn what the bonus taught."""
    fade_floor: Fraction = 0.5
    """The fraction of alpha that remains after the decay. For a task that does not promise to report its successes, the
    default is 0, so that training ends on the task's own reward."""
    dense_reward_cut: Fraction = 0.7
    """The fraction by which alpha is reduced if the task's own reward changes at every step, as in Pendulum. Such a
    reward guides the agent by itself, and the bonus would drown it. Tasks that report their successes are not
    affected."""
    separate_value: bool = False
    """Gives the bonus a value head of its own."""
    value_discount: Fraction | None = None
    """The discount factor of the bonus's value head. The default is `learner.gamma`."""
    head_weight: Weight = 1.0
    """A further factor on alpha for a bonus that has its own value head. A low `value_discount` sums the bonus over few
    steps, which this makes up for."""
    value_spans_episodes: bool = False
    """Lets the returns of the bonus's value head continue across the ends of episodes, as in RND."""

    @model_validator(mode="after")
    def _has_a_head_to_discount(self) -> Self:
        fields, of_the_head = type(self).model_fields, ("value_discount", "head_weight", "value_spans_episodes")
        for name in () if self.separate_value else of_the_head:
            value = getattr(self, name)
            if not isinstance(value, jax.core.Tracer) and value != fields[name].default:
                raise ValueError(f"{name} needs a head: set bonus.separate_value too.")
        return self

    @classmethod
    def has_own_default(cls, name: str) -> bool:
        """Whether a bonus's own class declares this option again."""
        return any(name in inspect.get_annotations(each) for each in cls.__mro__ if each is not WeighingOptions)


class BonusReturns(NamedTuple):
    latest: Array
    """Each environment's discounted sum of past bonuses. It is not reset when an episode ends."""
    moments: Moments


@dataclass(frozen=True)
class Weighing:
    options: WeighingOptions

    @property
    def value_heads(self) -> int:
        return 2 if self.options.separate_value else 1

    def alpha(self, play: Trajectory, success_rate: Array, share_of_fade_frames: Array) -> Array:
        by_success = success_rate
        if not play.spec.reports_success:  # Until a win is seen, training time and the reward must stand in for it.
            by_reward = share_of_fade_frames / jnp.where((play.reward > 0).any(), self.options.fade_share, 1)
            by_success = jnp.where(success_rate > 0, success_rate, by_reward)
        faded = {"success": by_success, "frames": share_of_fade_frames, "none": jnp.float32(0)}[self.options.fade]
        return self.options.coef * jnp.maximum(1 - faded, self.options.fade_floor)

    def share_left_by(self, play: Trajectory) -> Array | float:
        """Return the fraction of alpha that remains after `dense_reward_cut`."""
        if play.spec.reports_success:
            return 1.0
        before, after = jnp.roll(play.reward, 1, 0), jnp.roll(play.reward, -1, 0)
        density = ((play.reward != before) & (play.reward != after)).mean()
        return 1 - self.options.dense_reward_cut * density

    def _discount(self, gamma: Array | float) -> Array | float:
        own = self.options.value_discount if self.options.separate_value else None
        return gamma if own is None else own

    def start_returns(self, num_envs: int) -> Any:
        is_needed = self.options.standardise and self.options.standardise_by != "batch"
        return BonusReturns(jnp.zeros(num_envs), Moments.start()) if is_needed else ()

    def returns_after(self, returns: Any, bonus: Array, gamma: Array | float) -> Any:
        if not returns:
            return ()
        discount = self._discount(gamma) if self.options.standardise_by == "returns" else 0.0
        sums = decayed_sums(jnp.full(bonus.shape, discount), bonus, returns.latest)
        return BonusReturns(sums[-1], returns.moments.after(sums))

    def standardised(self, bonus: Array, returns: Any = ()) -> Array:
        """Standardise `bonus` [T, B] over time and environments together."""
        if not self.options.standardise:
            return bonus
        mean = bonus.mean()
        # The floor keeps the rounding errors of a constant bonus from being blown up into a signal.
        scale = jnp.maximum(returns.moments.deviation if returns else bonus.std(), 1e-3 * jnp.abs(mean)) + 1e-8
        return (bonus - mean if self.options.centre else bonus) / scale

    def charged(self, bonus: Array, failed: Array, gamma: Array | float, max_steps: int) -> Array:
        """Adjust the standardised `bonus` as if each failure led to a state that earns the lowest bonus for ever."""
        if not self.options.charge_failures or self.options.value_spans_episodes:
            return bonus
        discount = self._discount(gamma)
        # A timeout bootstraps, so to the learner an episode that does not fail goes on past the step limit.
        skipped_steps = jnp.where(discount < 1, discount / jnp.maximum(1 - discount, 1e-9), max_steps)
        return bonus + jnp.where(failed, skipped_steps * jnp.minimum(bonus.min(), 0), 0)

    def rewards(self, extrinsic: Array, bonus: Array, alpha: Array) -> Array:
        """What the learner gets, [T, B, value heads], from a bonus that is standardised and charged."""
        if self.options.separate_value:
            return jnp.stack([extrinsic, self.options.head_weight * alpha * bonus], -1)
        return jnp.stack([extrinsic, alpha * bonus], -1).sum(-1, keepdims=True)


def failures(play: Trajectory, won: Array, gamma: Array | float) -> Array:
    """Mark the steps [T, B] that end an episode early without achieving the task."""
    ends_early = play.terminated & ~play.truncated & ~won
    if play.spec.reports_success:
        return ends_early
    # With no success signal, an ending is a failure unless it pays more than continuing at the mean reward would.
    # So CartPole's fall is one, and MountainCar's goal, which ends a cost of 1 per step, is not.
    usual_reward = jnp.where(play.terminated, 0, play.reward).sum() / jnp.maximum((~play.terminated).sum(), 1)
    return ends_early & ((1 - gamma) * play.reward <= usual_reward)
