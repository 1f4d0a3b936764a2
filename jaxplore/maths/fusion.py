"""Keeping XLA from fusing two computations on a CPU, where the fused loop can be much slower than two apart."""

import jax

from jaxplore.types import PyTree


def unfused_on_cpu(values: PyTree) -> PyTree:
    """The same values. A CPU computes them whole before it uses them, and an accelerator may still fuse the two."""
    return jax.lax.platform_dependent(values, cpu=jax.lax.optimization_barrier, default=lambda values: values)


def stored_on_cpu(values: PyTree) -> PyTree:
    """`unfused_on_cpu` for values that are worth a copy. Before JAX 0.11 XLA fuses across a barrier, but not a loop."""
    if jax.__version_info__ >= (0, 11):
        return unfused_on_cpu(values)

    def through_a_loop(values: PyTree) -> PyTree:
        _, copies = jax.lax.scan(lambda *_: (None, values), None, length=2)
        return jax.tree.map(lambda both: both[0], copies)

    return jax.lax.platform_dependent(values, cpu=through_a_loop, default=lambda values: values)
