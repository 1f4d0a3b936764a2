"""Compiling: how hard XLA works on a program, and never twice on the same one."""

import hashlib
import threading
from typing import Any

import jax

_MOST_KEPT = 16
_kept: dict[Any, jax.stages.Compiled] = {}
_lock = threading.Lock()


def compiled(traced: jax.stages.Traced, runs_once: bool) -> jax.stages.Compiled:
    """A recent program with the same text is used again. Going by the text, no edit of a user's code is missed."""
    lowered, options = traced.lower(), _options(runs_once)
    text = lowered.as_text()
    # The text does not hold the Python function behind a callback, nor constants that JAX passes as arguments.
    if "callback" in text or jax.config.values.get("jax_use_simplified_jaxpr_constants"):
        return lowered.compile(options)
    digest = hashlib.sha256(text.encode()).digest()
    key = digest, lowered.in_tree, lowered.out_tree, repr(options), jax.config.values["jax_default_device"]
    with _lock:
        program = _kept.pop(key, None)
    program = program or lowered.compile(options)
    with _lock:
        _kept[key] = program
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return program


def _options(runs_once: bool) -> dict[str, Any]:
    """On a CPU, a short run would otherwise spend most of its time compiling."""
    options: dict[str, Any] = {}
    if jax.default_backend() == "cpu" and not jax.config.read("jax_disable_most_optimizations"):
        # LLVM's default level, 3, takes up to twice as long as 2, and its code is no faster.
        options["xla_backend_optimization_level"] = 0 if runs_once else 2
        if runs_once and jax.__version_info__[:2] == (0, 10):  # Its older code generator is quicker still.
            options["xla_cpu_use_fusion_emitters"] = False
    return options
