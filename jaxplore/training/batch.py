"""A program compiled for a number of members on some devices."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxplore.training.flat import Flat
from jaxplore.training.layout import Layout
from jaxplore.training.loop import Member
from jaxplore.training.program import Program
from jaxplore.types import PyTree


class Batch:
    """On the host every array is [members, ...]. On the devices the last member repeats to fill them."""

    def __init__(self, program: Program, layout: Layout, member: Member) -> None:
        self.program, self.layout = program, layout
        self._shardings = {name: layout.sharding(name, leaf.shape) for name, leaf in program.shapes.items()}
        start = jax.jit(layout.over_members(program.start), out_shardings=self._shardings)

        def abstract(leaf: Any, sharding: Any) -> jax.ShapeDtypeStruct:
            return jax.ShapeDtypeStruct((layout.padded_count, *leaf.shape), leaf.dtype, sharding=sharding)

        per_member = functools.partial(abstract, sharding=layout.sharding())
        members = jax.tree.map(per_member, member)
        advance = jax.jit(
            layout.over_members(program.advance),
            donate_argnums=0,
            out_shardings=(self._shardings, layout.sharding()),
        )
        self.traced = advance.trace(
            jax.tree.map(abstract, program.shapes, self._shardings),
            members,
            length=np.int32(0),
        )
        self._traced_start = start.trace(members, jax.tree.map(per_member, program.explorer_shapes))
        self._compiled: list[Any] = []

    def compile(self, start: bool = True) -> None:
        """Compile the chunk and, side by side with it, the start that a resumed run does without."""
        lowered = [self.traced, self._traced_start][len(self._compiled) : 1 + start]
        with ThreadPoolExecutor() as threads:
            self._compiled += threads.map(lambda traced: traced.lower().compile(), lowered)

    @property
    def bytes_per_device(self) -> int:
        """The peak memory of a chunk, by the compiler's own account. Asking compiles it."""
        self.compile()
        use = self._compiled[0].memory_analysis()
        return use.argument_size_in_bytes + use.output_size_in_bytes - use.alias_size_in_bytes + use.temp_size_in_bytes

    def _put(self, array: np.ndarray, sharding: Any) -> jax.Array:
        padded = array[np.minimum(np.arange(self.layout.padded_count), len(array) - 1)]
        if sharding is None:
            return jax.device_put(padded)
        return jax.make_array_from_callback(padded.shape, sharding, lambda index: padded[index])

    def stack(self, trees: Sequence[PyTree]) -> PyTree:
        """One tree per member, as one tree on the devices."""
        return jax.tree.map(lambda *leaves: self._put(np.stack(leaves), self.layout.sharding()), *trees)

    def start(self, members: Member, explorer_params: PyTree) -> Flat:
        self.compile()
        return self._compiled[1](members, explorer_params)

    def advance(self, state: Flat, members: Member, length: int) -> tuple[Flat, dict[str, np.ndarray]]:
        """Consumes `state`. Each metric comes back as (total, weight), [members, length, 2]."""
        self.compile(start=False)
        state, metrics = self._compiled[0](state, members, length=np.int32(length))
        return state, {name: rows[:, :length] for name, rows in self.to_host(metrics).items()}

    def to_host(self, arrays: Flat) -> Flat:
        if jax.process_count() > 1:
            arrays = multihost_utils.process_allgather(arrays, tiled=True)
        return {name: array[: self.layout.count] for name, array in jax.device_get(arrays).items()}

    def from_host(self, arrays: Flat) -> Flat:
        return {name: self._put(array, self._shardings[name]) for name, array in arrays.items()}
