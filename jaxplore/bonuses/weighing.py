"""From any bonus to its share of the reward: standardising, alpha, and the fade."""

from dataclasses import dataclass
from typing import Literal

import jax.numpy as jnp

from jaxplore.config.options import Fraction, Frames, Options, Weight
from jaxplore.types import Array


class WeighingOptions(Options):
    coef: Weight = 0.012
    """Alpha, the weight of the bonus."""
    standardise: bool = True
    """Divides the bonus by its deviation over each batch."""
    centre: bool = True
    """Standardising also subtracts the batch's mean."""
    fade: Literal["success", "frames", "none"] = "success"
    """Alpha shrinks as the recent success rate rises, or linearly with frames, or not at all."""
    fade_frames: Frames | None = None
    """The length of a fade by frames. By default the budget that the run first had."""
    fade_floor: Fraction = 0.5
    """The share of alpha that never fades."""
    separate_value: bool = False
    """Gives the bonus a value head of its own."""


@dataclass(frozen=True)
class Weighing:
    options: WeighingOptions

    @property
    def value_heads(self) -> int:
        return 2 if self.options.separate_value else 1

    def alpha(self, success_rate: Array, share_of_fade_frames: Array) -> Array:
        faded = {"success": success_rate, "frames": share_of_fade_frames, "none": jnp.float32(0)}[self.options.fade]
        return self.options.coef * jnp.maximum(1 - faded, self.options.fade_floor)

    def standardised(self, bonus: Array) -> Array:
        """Over the whole batch [T, B], so that neither axis is special."""
        if not self.options.standardise:
            return bonus
        mean = bonus.mean()
        # The floor keeps the rounding errors of a constant bonus from being blown up into a signal.
        scale = jnp.maximum(bonus.std(), 1e-3 * jnp.abs(mean)) + 1e-8
        return (bonus - mean if self.options.centre else bonus) / scale

    def rewards(self, extrinsic: Array, bonus: Array, alpha: Array) -> Array:
        """What the learner gets, [T, B, value heads]."""
        both = jnp.stack([extrinsic, alpha * self.standardised(bonus)], -1)
        return both if self.options.separate_value else both.sum(-1, keepdims=True)
