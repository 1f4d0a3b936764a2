"""The two ways in which DEIR and ETD spoil a view: Gaussian noise, and walls that cannot be seen."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.minigrid import cells
from jaxplore.envs.minigrid.state import GridState
from jaxplore.maths.fusion import unfused_on_cpu
from jaxplore.maths.hashing import stream
from jaxplore.types import Array


def without_walls(view: Array) -> Array:
    """Unseen, empty and wall cells all read as zeros."""
    return jnp.where(view[..., :1] <= cells.WALL, 0, view)


def with_noise(view: Array, state: GridState, deviation: float) -> Array:
    """float32, with a fresh draw for every step of the episode and every way of facing."""
    seed = stream(state.noise, (4 * state.steps + state.direction).astype(jnp.uint32))
    words = stream(seed, np.arange(view.size, dtype=np.uint32))
    uniform = ((words >> 9).astype(jnp.float32) + 0.5) / 2**23
    # A CPU would otherwise draw the noise again for each use of the view, and only 3 numbers at a time.
    normal = unfused_on_cpu(jax.lax.erf_inv(2 * uniform - 1))
    return view + deviation * 2**0.5 * normal.reshape(view.shape)
