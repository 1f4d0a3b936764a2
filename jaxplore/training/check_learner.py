"""`check_learner`: what the loop needs of any learner, and whether it learns the simplest of tasks."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.base import Env
from jaxplore.errors import UsageError, require
from jaxplore.experiment.resolving import LogOptions, resolve
from jaxplore.learners.base import Learner
from jaxplore.training.trainer import Hyperparameters, Trainer, TrainState
from jaxplore.types import Array, Key, Spec, Step, is_finite

_UPDATES = 100


class Cue(Env):
    """An episode of 1 step, which pays 1 for the action that the observation shows."""

    @property
    def spec(self) -> Spec:
        return Spec(obs_shape=(2,), obs_kind="vector", num_actions=2, max_steps=1)

    def reset(self, key: Key) -> tuple[Array, Array]:
        cue = jax.random.randint(key, (), 0, 2)
        return cue, jax.nn.one_hot(cue, 2)

    def step(self, state: Array, action: Array) -> tuple[Array, Step]:
        won = action == state
        return state, Step(jnp.zeros(2), 1.0 * won, jnp.bool_(True), jnp.bool_(False), won)


def check_learner(learner: Learner | str) -> None:
    """Check that a learner keeps to the interface, and that it learns which of 2 actions an observation asks for.

    Args:
        learner: A `Learner`, or the name of one.

    Raises:
        AssertionError: If the learner has a fault. The message names it.
    """
    config = {"env": Cue, "bonus": "none", "learner": learner, "network": {"widths": [16], "core_size": 8}}
    (variant,) = resolve(config).variants.values()
    variant = variant.model_copy(update={"frames": _UPDATES * variant.learner.frames_per_update})
    trainer, twin = (Trainer(variant, log=LogOptions(exploration=False)) for _ in range(2))
    try:
        state = trainer.start(Hyperparameters.of(variant, 0), None)
        programs = {each.update_with_totals.lower(state).as_text() for each in (trainer, twin)}
    except (jax.errors.ConcretizationTypeError, jax.errors.TracerArrayConversionError) as error:
        raise AssertionError(
            "The learner does not work under jit. Arrays and float settings are traced, so they cannot go into `if`, "
            "a shape or NumPy."
        ) from error
    except UsageError as error:
        raise AssertionError(str(error)) from None
    # A draw from NumPy's or Python's own generator is frozen into a program, so two of them would differ.
    require(len(programs) == 1, "The update changes from call to call. Draw every random number from the key.")

    untrained = state.learner.params["logits"]["kernel"]
    for _ in range(_UPDATES):
        state, _ = trainer.update_with_totals(state)
    require(is_finite(state.learner.params), "The weights turned NaN or infinite.")
    has_moved = not np.array_equal(state.learner.params["logits"]["kernel"], untrained)
    require(
        has_moved and _preferences(trainer, state).min() > 0,
        f"After {_UPDATES} updates, the action that pays does not have the higher logit. Check the sign of the loss, "
        "and that `update` returns the state that `descend` gave.",
    )


def _preferences(trainer: Trainer, state: TrainState) -> np.ndarray:
    """For each cue, how far the logit of the action that pays is above the other's."""
    policy = trainer.policy
    logits = jax.jit(policy.look)(state.learner.params, policy.initial_memory(2), jnp.eye(2), jnp.ones(2, bool)).logits
    return np.diag(logits) - np.diag(np.fliplr(logits))
