"""How the policy's outputs become actions. Nothing else in the policy, the rollout or a learner knows what one is."""

from abc import abstractmethod

import jax
import jax.numpy as jnp
import optax

from jaxplore.config.options import Options
from jaxplore.types import Array, Key, Spec


class Distribution(Options):
    """Subclass it, and hand it over as `Spec(distribution=...)`. `logits` are the policy's outputs, [..., size]."""

    size: int
    """How many outputs the policy needs for it."""

    @abstractmethod
    def noise(self, key: Key, shape: tuple[int, ...]) -> Array:
        """What `sample` needs for a batch of `shape`. One draw serves a whole unroll, which saves one per step."""

    @abstractmethod
    def sample(self, logits: Array, noise: Array) -> Array: ...

    @abstractmethod
    def log_probability(self, logits: Array, action: Array) -> Array: ...

    @abstractmethod
    def entropy_and_barrier(self, logits: Array) -> tuple[Array, Array]:
        """The batch's means of the two terms that `learner.entropy` and `learner.barrier` reward."""

    @abstractmethod
    def features(self, action: Array) -> Array:
        """An action as the input of a network, [..., features]."""

    @abstractmethod
    def no_action(self, count: int) -> Array:
        """What stands for the previous action at the start of `count` episodes."""

    def prediction_loss(self, logits: Array, action: Array) -> Array:
        """For a model that guesses the action."""
        return -self.log_probability(logits, action)


class Categorical(Distribution):
    """One of `size` actions."""

    def noise(self, key: Key, shape: tuple[int, ...]) -> Array:
        return jax.random.gumbel(key, (*shape, self.size))

    def sample(self, logits: Array, noise: Array) -> Array:
        return jnp.argmax(logits + noise, -1).astype(jnp.int32)

    def log_probability(self, logits: Array, action: Array) -> Array:
        return (jax.nn.log_softmax(logits) * self.features(action)).sum(-1)

    def entropy_and_barrier(self, logits: Array) -> tuple[Array, Array]:
        """Entropy lets an action that has not paid yet die out exponentially. Under the barrier it only gets rare."""
        log_policy = jax.nn.log_softmax(logits)
        return -(jnp.exp(log_policy) * log_policy).sum(-1).mean(), log_policy.mean()

    def features(self, action: Array) -> Array:
        return jax.nn.one_hot(action, self.size)

    def no_action(self, count: int) -> Array:
        return jnp.full(count, -1, jnp.int32)

    def prediction_loss(self, logits: Array, action: Array) -> Array:
        return optax.softmax_cross_entropy_with_integer_labels(logits, action)


def distribution_of(spec: Spec) -> Distribution:
    return spec.distribution or Categorical(size=spec.num_actions)
