"""A loop as two functions of plain arrays: start one member, and advance it by a chunk of updates."""

import functools
import math

import jax
import jax.numpy as jnp

from jaxplore.errors import UsageError
from jaxplore.training.flat import Flat, flatten, unflatten
from jaxplore.training.loop import Loop, Member
from jaxplore.types import Array, PyTree

MAX_CHUNK = 256


class Program:
    """Building one traces the loop, so that a mistake in a user's own class shows before anything compiles."""

    def __init__(self, loop: Loop, member: Member, explorer_params: PyTree = None, max_bytes: float = math.inf) -> None:
        self.loop, self.explorer_shapes = loop, jax.eval_shape(lambda: explorer_params)
        self._init = jax.jit(loop.init)
        self._tree = self._init.eval_shape(member, explorer_params)
        self.shapes: Flat = jax.eval_shape(flatten, self._tree)
        if (needed := sum(self.sizes.values())) > max_bytes:
            name = max(self.sizes, key=self.sizes.__getitem__)
            raise UsageError(
                f"One seed's state needs {needed / 1e9:,.1f} GB, and a device has {max_bytes / 1e9:,.1f} GB of "
                f"memory. Its largest part is {name}, of shape {list(self.shapes[name].shape)}."
            )
        self._update = jax.jit(self._flat_update)
        after, metrics = self._update.eval_shape(self.shapes, member)
        self.columns = list(metrics)
        for name in self.shapes.keys() | after.keys():
            old, new = (
                f"{s[name].dtype}{list(s[name].shape)}" if name in s else "absent" for s in (self.shapes, after)
            )
            if old != new:
                raise UsageError(f"A state must keep its shapes and types, but {name} was {old} and became {new}.")

    @functools.cached_property
    def sizes(self) -> dict[str, int]:
        """The bytes of each array of one member's state."""
        return {name: math.prod(shape.shape) * shape.dtype.itemsize for name, shape in self.shapes.items()}

    def _flat_update(self, state: Flat, member: Member) -> tuple[Flat, dict[str, Array]]:
        after, metrics = self.loop.update(unflatten(state, self._tree), member)
        return flatten(after), {name: jnp.stack(mean) for name, mean in metrics.items()}

    def start(self, member: Member, explorer_params: PyTree) -> Flat:
        return flatten(self._init(member, explorer_params))

    def advance(self, state: Flat, member: Member, *, length: Array) -> tuple[Flat, dict[str, Array]]:
        """Run `length` updates. Each metric is (total, weight) per update, in the first rows of [MAX_CHUNK, 2].

        The length is traced, so that chunks of any length share one compilation.
        """

        def step(index: Array, carry: tuple[Flat, dict[str, Array]]) -> tuple[Flat, dict[str, Array]]:
            state, metrics = self._update(carry[0], member)
            return state, {name: rows.at[index].set(metrics[name]) for name, rows in carry[1].items()}

        return jax.lax.fori_loop(0, length, step, (state, {name: jnp.zeros((MAX_CHUNK, 2)) for name in self.columns}))
