"""Keeping XLA from fusing two computations on a CPU, where the fused loop can be much slower than two apart."""

import jax

from jaxplore.types import PyTree


def unfused_on_cpu(values: PyTree) -> PyTree:
    """The same values. A CPU computes them whole before it uses them, and an accelerator may still fuse the two."""
    return jax.lax.platform_dependent(values, cpu=jax.lax.optimization_barrier, default=lambda values: values)
