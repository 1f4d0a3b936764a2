"""The `learner` section."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from jaxplore.config.options import Count, Fraction, Frames, Options, Positive, Weight, validate
from jaxplore.errors import unknown


class OptimiserOptions(Options):
    optimiser: Literal["adam", "rmsprop"] = "adam"
    """RMSProp is the papers': decay 0.99, no momentum. Both have an epsilon of 1e-5 outside the root."""
    lr: Weight = 1e-3
    """The learning rate."""
    max_grad_norm: Positive = 0.5
    """Each network's gradient is clipped to this norm."""


class LearnerOptions(OptimiserOptions):
    name: str = "ppo"
    """`ppo` or `impala`."""
    lr: Weight = 3e-3
    """The learning rate."""
    num_envs: Count = 64
    """Environments per seed."""
    unroll: Annotated[int, Field(ge=1, le=4096)] = 64
    """Steps of each environment per update."""
    decay_frames: Frames | None = None
    """The rate falls linearly over this many frames. By default the budget that the run first had."""
    final_lr_fraction: Fraction = 0.0
    """The share of the rate that is left at the end of the decay. 1 keeps it constant."""
    gamma: Fraction = 0.99
    """The discount."""
    entropy: Weight = 0.005
    """The weight of the entropy bonus."""
    barrier: Weight = 0.02
    """The weight of the actions' mean log-probability, which keeps rare actions alive. It fades with success."""
    value_coef: Weight = 4.0
    """The weight of the value loss, which is half the squared error."""
    bootstrap_timeouts: bool = True
    """When false a timeout counts as an ending, as in the papers' code."""
    clip_reward: bool = False
    """Clips the sum of the reward and the weighted bonus to [-1, 1]."""

    @property
    def frames_per_update(self) -> int:
        return self.num_envs * self.unroll


class PPOOptions(LearnerOptions):
    epochs: Count = 2
    """Passes over each unroll."""
    minibatches: Count = 4
    """Gradient steps per pass. It divides `num_envs`."""
    gae_lambda: Fraction = 0.95
    """The lambda of generalised advantage estimation."""
    clip: Positive = 0.2
    """How far the probability ratio may move from 1."""
    normalise_advantages: bool = True
    """Over each minibatch."""

    @model_validator(mode="after")
    def _minibatches_are_whole(self) -> Self:
        if self.num_envs % self.minibatches:
            raise ValueError(f"minibatches ({self.minibatches}) must divide num_envs ({self.num_envs}).")
        return self


class ImpalaOptions(LearnerOptions):
    lag: Annotated[int, Field(ge=0, le=64)] = 1
    """How many updates the acting policy is behind the learning one."""
    rho_clip: Positive = 1.0
    """V-trace's ceiling on the importance weights of the targets and the policy gradient."""
    trace_clip: Positive = 1.0
    """Its ceiling on the trace coefficients."""


LEARNERS: dict[str, tuple[type[LearnerOptions], dict[str, Any]]] = {
    "ppo": (PPOOptions, {}),
    "impala": (
        ImpalaOptions,
        {"num_envs": 32, "unroll": 20, "lr": 1e-3, "max_grad_norm": 40.0}
        | {"entropy": 0.001, "barrier": 0.0, "value_coef": 0.5},
    ),
}


def learner_options(settings: Mapping[str, Any]) -> LearnerOptions:
    name = str(settings.get("name", "ppo")).strip()
    if name.casefold() not in LEARNERS:
        raise unknown("learner", name, LEARNERS)
    schema, defaults = LEARNERS[name.casefold()]
    return validate(schema, {**defaults, **settings, "name": name.casefold()}, "learner", name.casefold())
