"""Whole loops as CUDA graphs. A GPU then needs no word from the host between steps, and runs kernels side by side."""

import os
from typing import Any

import jax

_WHOLE_LOOPS = {
    # XLA's usual list, and `WHILE`.
    "xla_gpu_enable_command_buffer": "CONDITIONAL,CUBLAS,CUBLASLT,CUDNN,CUSTOM_CALL,DYNAMIC_SLICE_FUSION,FUSION,WHILE",
    "xla_gpu_command_buffer_unroll_loops": True,
    "xla_gpu_command_buffer_scheduling_mode": "CONCURRENT",
}


def graph_options(jaxpr: Any) -> dict[str, Any]:
    """Return XLA's options for a program on a GPU. Any flag for command buffers in `XLA_FLAGS` turns them off."""
    # They are not XLA's defaults, so they are on only where we have checked that they change no bit of a result.
    is_checked = jax.__version_info__[:2] == (0, 11) and jax.device_count() == 1
    if not is_checked or "command_buffer" in os.getenv("XLA_FLAGS", "") or branches_in_a_scan(jaxpr):
        return {}
    return _WHOLE_LOOPS


def branches_in_a_scan(jaxpr: Any, is_in_a_scan: bool = False) -> bool:
    """Whether a scan holds a `while` or a `cond`, as Craftax's steps do. XLA fails when it unrolls such a scan."""
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        is_by_platform = equation.params.get("branches_platforms")  # Only one of its branches is compiled.
        if is_in_a_scan and name in ("while", "cond") and not is_by_platform:
            return True
        inner = [each for each in jax.tree.leaves(list(equation.params.values())) if hasattr(each, "eqns")]
        if any(branches_in_a_scan(each, is_in_a_scan or name == "scan") for each in inner):
            return True
    return False
