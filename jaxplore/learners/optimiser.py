"""Adam and RMSProp with a traced rate and clip."""

import jax
import optax

from jaxplore.config.learners import OptimiserOptions
from jaxplore.types import Array, PyTree

_EPSILON = 1e-5


def _scaling(options: OptimiserOptions) -> optax.GradientTransformation:
    if options.optimiser == "rmsprop":
        return optax.scale_by_rms(decay=0.99, eps=_EPSILON, eps_in_sqrt=False)
    return optax.scale_by_adam(eps=_EPSILON)


def init_optimiser(options: OptimiserOptions, params: PyTree) -> optax.OptState:
    return _scaling(options).init(params)


def clip(options: OptimiserOptions, gradient: PyTree) -> PyTree:
    return optax.clip_by_global_norm(options.max_grad_norm).update(gradient, optax.EmptyState())[0]


def descend(
    options: OptimiserOptions, params: PyTree, state: optax.OptState, gradient: PyTree, rate: Array | float
) -> tuple[PyTree, optax.OptState]:
    direction, state = _scaling(options).update(gradient, state)
    return jax.tree.map(lambda param, step: param - rate * step, params, direction), state
