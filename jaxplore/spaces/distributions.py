"""How the policy's outputs become actions. Nothing else in the policy, the rollout or a learner knows what one is."""

import math
from abc import abstractmethod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxplore.config.options import Options
from jaxplore.errors import UsageError

ILLEGAL = -1e9
"""The logit of a masked action. It is finite, so that its probability of 0 times its log-probability is 0."""
_MOST_LOG_DEVIATION = 4.0
_UNBOUNDED = 1e30
"""Some tasks write the largest float for no bound."""


class Distribution(Options):
    """The base class of action distributions, which turn the policy's outputs into actions.

    Subclass it, and pass an instance as `Spec(distribution=...)`. The policy's outputs are called `logits`, even if the
    actions are continuous.
    """

    size: int
    """The number of outputs that the policy must produce."""

    @abstractmethod
    def noise(self, key: Array, shape: tuple[int, ...]) -> Array:
        """Draw the random numbers that `sample` needs. They are drawn once per unroll, which is faster than per step.

        Args:
            key: A JAX random key.
            shape: The batch shape, such as `(T, B)`.

        Returns:
            The noise, `[*shape, ...]`.
        """

    @abstractmethod
    def sample(self, logits: Array, noise: Array) -> Array:
        """Choose actions, as a deterministic function of the policy's outputs and the noise.

        Args:
            logits: The policy's outputs, `[..., size]`.
            noise: The result of `noise` for the same batch shape.

        Returns:
            One action for each element of the batch.
        """
        ...

    @abstractmethod
    def log_probability(self, logits: Array, action: Array) -> Array:
        """Compute the log-probability, or the log-density, of each action.

        Args:
            logits: The policy's outputs, `[..., size]`.
            action: Actions as `sample` returns them, with batch axes `[...]`.

        Returns:
            The log-probabilities, `[...]`.
        """
        ...

    @abstractmethod
    def entropy_and_barrier(self, logits: Array) -> tuple[Array, Array]:
        """Compute the two regularisers that the learner maximises.

        Args:
            logits: The policy's outputs, `[..., size]`.

        Returns:
            The mean entropy, a scalar that `learner.entropy` weights.
            The mean barrier term, a scalar that `learner.barrier` weights. It keeps the policy from collapsing.
        """

    @abstractmethod
    def features(self, action: Array) -> Array:
        """Encode actions as the input of a network, for example one-hot.

        Args:
            action: Actions as `sample` returns them, with batch axes `[...]`.

        Returns:
            The encoded actions, `[..., features]`.
        """

    @abstractmethod
    def no_action(self, count: int) -> Array:
        """Return the placeholder for the previous action at the start of an episode.

        Args:
            count: The number of episodes.

        Returns:
            The placeholders, `[count, ...]`.
        """

    def mode(self, logits: Array) -> Array:
        """Choose the most likely actions. Only greedy play needs it.

        Args:
            logits: The policy's outputs, `[..., size]`.

        Returns:
            One action for each element of the batch, in the form that `sample` returns.
        """
        raise UsageError(f"Greedy actions need a `mode` method, which {type(self).__name__} does not define.")

    def prediction_loss(self, logits: Array, action: Array) -> Array:
        """Compute the loss of a model that predicts the action. The default is the negative log-probability.

        Args:
            logits: The model's outputs, `[..., size]`.
            action: Actions as `sample` returns them, with batch axes `[...]`.

        Returns:
            The loss of each prediction, `[...]`.
        """
        return -self.log_probability(logits, action)

    def for_task(self, action: Array) -> Array:
        """Convert sampled actions for the environment. Learners and bonuses still see them as they were sampled.

        Args:
            action: Actions as `sample` returns them, with batch axes `[...]`.

        Returns:
            The actions to pass to `Env.step`. By default they are unchanged.
        """
        return action


class Categorical(Distribution):
    """One of `size` actions."""

    def noise(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.gumbel(key, (*shape, self.size))

    def sample(self, logits: Array, noise: Array) -> Array:
        return self.mode(logits + noise)

    def mode(self, logits: Array) -> Array:
        return jnp.argmax(logits, -1).astype(jnp.int32)

    def log_probability(self, logits: Array, action: Array) -> Array:
        return (jax.nn.log_softmax(logits) * self.features(action)).sum(-1)

    def entropy_and_barrier(self, logits: Array) -> tuple[Array, Array]:
        """The barrier is the mean log-probability. Unlike entropy, it stops unrewarded actions from dying out."""
        log_policy = jax.nn.log_softmax(logits)
        barrier = jnp.where(logits == ILLEGAL, 0, log_policy).mean()
        return -(jnp.exp(log_policy) * log_policy).sum(-1).mean(), barrier

    def features(self, action: Array) -> Array:
        return jax.nn.one_hot(action, self.size)

    def no_action(self, count: int) -> Array:
        return jnp.full(count, -1, jnp.int32)

    def prediction_loss(self, logits: Array, action: Array) -> Array:
        return optax.softmax_cross_entropy_with_integer_labels(logits, action)


class Choices(Distribution):
    """Several independent discrete choices, as in Gymnasium's `MultiDiscrete`. An action is int32 `[choices]`.

    Create one with `Choices.among`. Its other methods take the arguments that `Distribution` describes.
    """

    sizes: tuple[int, ...]
    """The number of options in each choice."""

    @staticmethod
    def among(*sizes: int) -> "Choices":
        """Create the distribution. For example, `Choices.among(3, 2)` matches `MultiDiscrete([3, 2])`.

        Args:
            *sizes: The number of options in each choice.

        Returns:
            The distribution, for `Spec(distribution=...)`.
        """
        return Choices(size=sum(sizes), sizes=sizes)

    def _each(self, values: Array) -> list[tuple[Categorical, Array]]:
        parts = jnp.split(values, np.cumsum(self.sizes)[:-1], -1)
        return [(Categorical(size=size), part) for size, part in zip(self.sizes, parts, strict=True)]

    def noise(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.gumbel(key, (*shape, self.size))

    def sample(self, logits: Array, noise: Array) -> Array:
        return self.mode(logits + noise)

    def mode(self, logits: Array) -> Array:
        return jnp.stack([choice.mode(part) for choice, part in self._each(logits)], -1)

    def log_probability(self, logits: Array, action: Array) -> Array:
        log_policy = jnp.concatenate([jax.nn.log_softmax(part) for _, part in self._each(logits)], -1)
        return (log_policy * self.features(action)).sum(-1)

    def entropy_and_barrier(self, logits: Array) -> tuple[Array, Array]:
        entropy, barrier = jnp.array([choice.entropy_and_barrier(part) for choice, part in self._each(logits)]).sum(0)
        return entropy, barrier

    def features(self, action: Array) -> Array:
        return jnp.concatenate([jax.nn.one_hot(action[..., i], size) for i, size in enumerate(self.sizes)], -1)

    def no_action(self, count: int) -> Array:
        return jnp.full((count, len(self.sizes)), -1, jnp.int32)


class Gaussian(Distribution):
    """A diagonal Gaussian over continuous actions.

    The policy outputs a mean and a log standard deviation for each value. Actions are sampled in units in which the
    bounds are -1 and 1. The environment receives them clipped and rescaled to its own units.

    Create one with `Gaussian.within`. Its other methods take the arguments that `Distribution` describes.
    """

    shape: tuple[int, ...]
    """The shape of one action, as the environment receives it."""
    low: tuple[float | None, ...]
    """The flattened lower bounds, with None where there is no bound."""
    high: tuple[float | None, ...]
    """The flattened upper bounds, with None where there is no bound."""

    @staticmethod
    def within(low: Any, high: Any, shape: tuple[int, ...] | None = None) -> "Gaussian":
        """Create the distribution from the bounds of an action.

        Args:
            low: The lower bounds, as a number or an array. They may be infinite.
            high: The upper bounds, in the same form.
            shape: The shape of one action. The default is the shape of the bounds.

        Returns:
            The distribution, for `Spec(distribution=...)`.

        Raises:
            UsageError: If a lower bound is above its upper bound.
        """
        shape = np.broadcast_shapes(np.shape(low), np.shape(high)) if shape is None else tuple(shape)
        low, high = (np.broadcast_to(np.asarray(bound, float), shape).ravel() for bound in (low, high))
        if not (low <= high).all():
            raise UsageError(f"An action's lower bounds, {low}, must not be above its upper ones, {high}.")
        low, high = (tuple(x if abs(x) < _UNBOUNDED else None for x in bound.tolist()) for bound in (low, high))
        return Gaussian(size=2 * len(low), shape=shape, low=low, high=high)

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The flattened lower and upper bounds, with infinities where there is no bound."""
        low, high = np.array(self.low, np.float32), np.array(self.high, np.float32)
        return np.nan_to_num(low, nan=-np.inf), np.nan_to_num(high, nan=np.inf)

    @property
    def _middle_and_reach(self) -> tuple[np.ndarray, np.ndarray]:
        """The offset and scale from sampled units to the task's. With only one bound, 0 maps to 1 unit inside it."""
        low, high = (np.array(bound, np.float32) for bound in (self.low, self.high))
        middle = np.select([~np.isnan(low + high), ~np.isnan(low)], [(low + high) / 2, low + 1], high - 1)
        return np.nan_to_num(middle), np.nan_to_num((high - low) / 2, nan=1)

    def _mean_and_log_deviation(self, logits: Array) -> tuple[Array, Array]:
        mean, spread = jnp.split(logits, 2, -1)
        return mean, _MOST_LOG_DEVIATION * jnp.tanh(spread / _MOST_LOG_DEVIATION)

    def noise(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.normal(key, (*shape, len(self.low)), jnp.float32)

    def sample(self, logits: Array, noise: Array) -> Array:
        mean, log_deviation = self._mean_and_log_deviation(logits)
        return (mean + jnp.exp(log_deviation) * noise).astype(jnp.float32)

    def mode(self, logits: Array) -> Array:
        return self._mean_and_log_deviation(logits)[0].astype(jnp.float32)

    def log_probability(self, logits: Array, action: Array) -> Array:
        mean, log_deviation = self._mean_and_log_deviation(logits)
        return jax.scipy.stats.norm.logpdf(action, mean, jnp.exp(log_deviation)).sum(-1)

    def entropy_and_barrier(self, logits: Array) -> tuple[Array, Array]:
        """The barrier is minus the KL divergence to a standard normal. It keeps the policy from leaving the bounds."""
        mean, log_deviation = self._mean_and_log_deviation(logits)
        entropy = log_deviation + math.log(2 * math.pi * math.e) / 2
        barrier = log_deviation - (jnp.exp(2 * log_deviation) + mean**2 - 1) / 2
        return entropy.sum(-1).mean(), barrier.sum(-1).mean()

    def features(self, action: Array) -> Array:
        """Clip actions to their bounds, so that networks see the action that took effect.

        Args:
            action: Actions as `sample` returns them, with batch axes `[...]`.

        Returns:
            The clipped actions, in the same shape.
        """
        has_low, has_high = (np.isfinite(bound) for bound in self.bounds)
        return jnp.clip(action, np.where(has_low, -1, -np.inf), np.where(has_high, 1, np.inf)).astype(jnp.float32)

    def no_action(self, count: int) -> Array:
        return jnp.zeros((count, len(self.low)), jnp.float32)

    def prediction_loss(self, logits: Array, action: Array) -> Array:
        return jnp.square(self._mean_and_log_deviation(logits)[0] - self.features(action)).mean(-1)

    def for_task(self, action: Array) -> Array:
        middle, reach = self._middle_and_reach
        # A seed that has diverged must not bring down a simulator that the others share.
        scaled = jnp.clip(middle + reach * jnp.nan_to_num(action), *self.bounds)
        return scaled.reshape((*action.shape[:-1], *self.shape))
