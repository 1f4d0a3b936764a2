"""Adam and RMSProp, for the policy and for the networks of a bonus."""

from typing import Literal

import optax

from jaxplore.config.options import Options, Positive, Weight
from jaxplore.types import Array


class OptimiserOptions(Options):
    optimiser: Literal["adam", "rmsprop"] = "adam"
    """RMSProp is the papers': decay 0.99, no momentum. Both have an epsilon of 1e-5 outside the root."""
    lr: Weight = 1e-3
    """The learning rate."""
    max_grad_norm: Positive = 0.5
    """Each network's gradient is clipped to this norm."""


def descent(options: OptimiserOptions, rate: Array | float) -> optax.GradientTransformation:
    if options.optimiser == "rmsprop":
        return optax.rmsprop(rate, decay=0.99, eps=1e-5, eps_in_sqrt=False)
    return optax.adam(rate, eps=1e-5)
