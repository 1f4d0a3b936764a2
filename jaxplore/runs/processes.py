"""Processes joined by `jax.distributed`. The first one alone touches the run folder."""

import os
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxplore.errors import RunError, UsageError

T = TypeVar("T")


def join() -> None:
    """Slurm, Open MPI and TPU pods are detected. Elsewhere three variables describe them."""
    if jax.distributed.is_initialized():
        return
    names = {"num_processes": "JAX_NUM_PROCESSES", "process_id": "JAX_PROCESS_ID"}
    try:
        given: dict[str, Any] = {key: int(os.environ[name]) for key, name in names.items() if name in os.environ}
        jax.distributed.initialize(**given)
    except (ValueError, RuntimeError) as error:
        raise UsageError(
            f"Cannot start jax.distributed: {str(error).rstrip('.')}. Outside Slurm, Open MPI and TPU pods, set "
            "JAX_COORDINATOR_ADDRESS, JAX_NUM_PROCESSES and JAX_PROCESS_ID."
        ) from None


def is_leader() -> bool:
    return jax.process_index() == 0


def by_leader(action: Callable[[], T]) -> T:
    """Only the leader acts. Every process gets its result, or its error."""
    if jax.process_count() == 1:
        return action()
    outcome: Any = None
    if is_leader():
        try:
            outcome = action()
        except (UsageError, RunError) as error:
            outcome = error
    message = np.frombuffer(pickle.dumps(outcome), np.uint8)
    size = int(multihost_utils.broadcast_one_to_all(np.int32((len(message) - 1).bit_length())))
    # Sizes are powers of two, since each new one compiles.
    padded = np.pad(message, (0, 2 ** max(size, 10) - len(message)))
    outcome = pickle.loads(np.asarray(multihost_utils.broadcast_one_to_all(padded), np.uint8).tobytes())
    if isinstance(outcome, UsageError | RunError):
        raise outcome
    return outcome


def largest(value: int) -> int:
    return value if jax.process_count() == 1 else int(multihost_utils.process_allgather(np.int32(value)).max())
