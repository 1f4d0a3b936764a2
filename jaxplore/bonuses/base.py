"""The interface of a bonus."""

from abc import abstractmethod
from typing import Any

import jax
import jax.numpy as jnp

from jaxplore.config.bonuses import BonusOptions, LearnedOptions
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class Bonus(BonusOptions):
    """An intrinsic reward, as pure functions of a state that the caller keeps.

    Annotated fields are its settings. It is a pytree whose leaves are the float ones, so those arrive traced,
    and must not set a shape or be tested with `if`.
    """

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        jax.tree_util.register_pytree_node(
            cls,
            lambda bonus: ((bonus.coefficients(),), bonus.structure()),
            lambda structure, leaves: structure.with_coefficients(leaves[0]),
        )

    def init(self, key: Key, spec: Spec, num_envs: int) -> PyTree:
        """The state for `num_envs` environments that are about to start."""
        return ()

    @abstractmethod
    def reward(self, state: Any, trajectory: Trajectory, key: Key) -> tuple[Any, Array]:
        """The next state, and the bonus [T, B] of each transition. Unrolls arrive in order."""

    def metrics(self, state: Any) -> Metrics:
        """Scalars to log after each `reward`. Each becomes a column of `metrics.csv`."""
        return {}


class LearnedBonus(LearnedOptions, Bonus):
    """A bonus with networks to train. Its state is a NamedTuple with a `params` field.

    Where `params` is a dict, each entry counts as one network, and has its gradient clipped on its own.
    """

    @abstractmethod
    def loss(self, params: PyTree, state: Any, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        """A scalar to minimise, and scalars to log. `trajectory` may hold only some of the environments."""


class NoBonus(Bonus):
    def reward(self, state: tuple[()], trajectory: Trajectory, key: Key) -> tuple[tuple[()], Array]:
        return state, jnp.zeros(trajectory.action.shape)
