"""How hard XLA works on a program. On a CPU, a short run would otherwise spend most of its time compiling."""

from typing import Any

import jax


def compiled(traced: jax.stages.Traced, runs_once: bool) -> jax.stages.Compiled:
    options: dict[str, Any] = {}
    if jax.default_backend() == "cpu" and not jax.config.read("jax_disable_most_optimizations"):
        # LLVM's default level, 3, takes up to twice as long as 2, and its code is no faster.
        options["xla_backend_optimization_level"] = 0 if runs_once else 2
        if runs_once and jax.__version_info__[:2] == (0, 10):  # Its older code generator is quicker still.
            options["xla_cpu_use_fusion_emitters"] = False
    return traced.lower().compile(options)
