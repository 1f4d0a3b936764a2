"""Compile one update for an H100 on a machine that has none: python benchmarks/h100.py CONFIG SEEDS OPTIONS

CONFIG and XLA's OPTIONS are JSON, and so are the counts that it prints. It needs JAX's CUDA plugin, but no driver.
"""

import collections
import json
import os
import sys
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
from jax.experimental import topologies
from kernels import Program, Work

import jaxplore

_H100 = {
    "cuda_compute_capability": "{ major: 9 }",
    "core_count": 132,
    "fpus_per_core": 128,
    "clock_rate_ghz": 1.98,
    "device_memory_size": 84_942_979_072,
    "memory_bandwidth": 3_352_320_000_000,
    "l2_cache_size": 50 * 2**20,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "shared_memory_per_block": 48 * 2**10,
    "shared_memory_per_block_optin": 227 * 2**10,
    "shared_memory_per_core": 228 * 2**10,
    **{f"thread_dim_limit_{axis}": limit for axis, limit in zip("xyz", (1024, 1024, 64), strict=True)},
    **{f"block_dim_limit_{axis}": limit for axis, limit in zip("xyz", (2**31 - 1, 65_535, 65_535), strict=True)},
    **dict.fromkeys(["driver_version", "runtime_version", "compile_time_toolkit_version"], '"13.0.0"'),
    "dnn_version": '"9.10.0"',
    "cub_version": '"3.1.2"',
}
"""In the fields of XLA's `GpuDeviceInfoProto`."""


def on_an_h100(shapes: Any) -> Any:
    """The same shapes, placed on a described H100, so that a function of them compiles for it."""
    fields = " ".join(f"{name}: {value}" for name, value in _H100.items())
    description = (
        f'platform_name: "CUDA" device_description_str: "NVIDIA H100 80GB HBM3" gpu_device_info {{ {fields} }}'
    )
    description += " dnn_version_info { major: 9 minor: 10 }"
    (gpu,) = topologies.get_topology_desc(platform="cuda", target_config=description, topology="1x1x1").devices
    sharding = jax.sharding.SingleDeviceSharding(gpu)
    return jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=sharding), shapes)


def _totals(work: list[Work], frames: int) -> dict[str, int]:
    return {
        "launches": sum(each.launches for each in work),
        "bytes_per_frame": round(sum(each.bytes for each in work) / frames),
        "waits": sum(each.waits for each in work),
    }


def compiled_update(config: dict[str, Any], seeds: int, options: dict[str, Any]) -> tuple[Any, str]:
    """The trainer, and the text of its update over `seeds` seeds."""
    jax.config.update("jax_enable_compilation_cache", False)
    trainer = jaxplore.make_trainer(config)
    state, update = jax.eval_shape(trainer.init, jax.ShapeDtypeStruct((), "uint32")), trainer.update
    if seeds > 1:
        state = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct((seeds, *leaf.shape), leaf.dtype), state)
        update = jax.vmap(update)
    return trainer, jax.jit(update, donate_argnums=0).lower(on_an_h100(state)).compile(options).as_text()


def counts(trainer: Any, text: str, seeds: int) -> dict[str, Any]:
    work, frames = list(Program(text).work()), seeds * trainer.frames_per_update
    by_stage = collections.defaultdict(list)
    for each in work:
        by_stage[each.stage].append(each)
    steps = trainer.variant.learner.unroll
    in_acting_loop = sum(each.launches for each in by_stage["acting"] if each.times >= steps)
    return {
        "seeds": seeds,
        "frames": frames,
        **_totals(work, frames),
        "launches_per_acting_step": round(in_acting_loop / steps),
        "kernels": sum(each.launches > 0 for each in work),
        "stages": {stage: _totals(own, frames) for stage, own in sorted(by_stage.items())},
    }


if __name__ == "__main__":
    seed_count = int(sys.argv[2])
    trainer, text = compiled_update(json.loads(sys.argv[1]), seed_count, json.loads(sys.argv[3]))
    print(json.dumps(counts(trainer, text, seed_count)))
