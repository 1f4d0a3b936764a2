"""Check and measure a GPU or a TPU, with no network: python benchmarks/accelerator.py

It replays recorded Farama episodes, checks that the `accelerator` preset learns, measures throughput from 1 to 256
seeds, times Table 4, and writes a profile.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
import ours

import jaxplore
from jaxplore.analysis import evaluate
from jaxplore.minigrid import GridState

HERE = Path(__file__).parent
H100_TARGETS = {"one_seed_frames_per_second": 1e6, "all_seeds_frames_per_second": 1e7, "table4_seconds": 300}


def parity() -> dict[str, Any]:
    recording, steps, wrong = np.load(HERE / "farama_episodes.npz"), 0, 0
    for task in dict.fromkeys(name.split("/")[0] for name in recording):
        start = GridState(*(recording[f"{task}/{field}"] for field in GridState._fields))
        replay = jax.jit(jax.vmap(functools.partial(jax.lax.scan, jaxplore.make(f"MiniGrid-{task}").step)))
        outcome, played = replay(start, recording[f"{task}/action"])[1], recording[f"{task}/length"]
        live = np.arange(outcome.reward.shape[1]) < played[:, None]
        steps += int(live.sum())
        for field in ("obs", "reward", "terminated", "truncated"):
            wrong += int((~np.isclose(getattr(outcome, field), recording[f"{task}/{field}"], atol=1e-6))[live].sum())
    return {"steps": steps, "differences": wrong, "passed": wrong == 0}


def learning(config: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        trained, _ = evaluate(jaxplore.train(config, out=folder, log={"progress": False}))
    returns = [seed["return_mean"] for seed in trained["seeds"]]
    return {"returns": returns, "passed": bool(np.median(returns) >= 0.913)}


def table4(*arguments: str) -> dict[str, Any]:
    """One cold command, timed whole. Scoring its agents comes after."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "jaxplore", "train", *arguments, "--out", f"{folder}/run"]
        began = time.perf_counter()
        subprocess.run(command, check=True, env={**os.environ, "JAX_COMPILATION_CACHE_DIR": f"{folder}/cache"})
        seconds, run = time.perf_counter() - began, jaxplore.load_run(f"{folder}/run")
        scores = {name: evaluate(run, variant=name, episodes=200)[0]["seeds"] for name in run.variants}
    return {"seconds": seconds, "returns": {name: [x["return_mean"] for x in seeds] for name, seeds in scores.items()}}


def profile(config: Any, folder: Path) -> dict[str, Any]:
    """A trace of every kernel in a few updates of one seed, and the time of each stage when compiled apart."""
    batch, state, hyperparameters, _ = ours.started(config, {"seeds": 0})
    state = batch.advance(state, hyperparameters, 1)[0]
    with jax.profiler.trace(folder, create_perfetto_trace=True):
        batch.advance(state, hyperparameters, 2)
    return {"trace": folder.name, **ours.stages(config=config)}


def against_targets(results: dict[str, Any]) -> dict[str, Any]:
    rates = {name: each.get("frames_per_second", 0) for name, each in results.items() if "_seeds" in name}
    found = rates["1_seeds"] or None, max(rates.values()) or None, results["table4"].get("seconds")
    return {
        name: {"target": target, "measured": value}
        | {"met": value and (value <= target if name == "table4_seconds" else value >= target)}
        for (name, target), value in zip(H100_TARGETS.items(), found, strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=HERE / "results/accelerator.json")
    parser.add_argument("--minutes", type=float, default=15, help="No measurement starts after this long.")
    parser.add_argument("--small", action="store_true", help="A dry run that suits a CPU, and is too short to learn.")
    options = parser.parse_args()
    small, half = options.small, {"dtype": "bfloat16"}
    published = {"config": "viewx-paper", "updates": 1, **({"learner": {"num_envs": 1, "unroll": 2}} if small else {})}
    preset = {"base": "accelerator", "seeds": "0-3"}
    if small:
        preset |= {"seeds": 0, "frames": 256, "learner": {"num_envs": 8}}
    rate = functools.partial(ours.training, preset, updates=2 if small else 8)
    dry_table = "--frames", "256", "--set", "learner.num_envs=4", "--env", "MiniGrid-Empty-5x5-v0"
    measurements = {
        # First, since its process needs the device, which this one keeps once it has used it.
        "table4": functools.partial(table4, *(dry_table if small else ["study-table4"])),
        "machine": ours.provenance,
        "parity": parity,
        "learning": functools.partial(learning, preset),
        "1_seeds": functools.partial(rate, seeds=0),
        "profile": functools.partial(profile, preset, options.out.with_suffix(".profile")),
    }
    for seeds in () if small else (64, 256, 16):
        measurements[f"{seeds}_seeds"] = functools.partial(rate, seeds=f"0-{seeds - 1}")
    measurements["environment"] = functools.partial(
        ours.environment, "MiniGrid-MultiRoom-N6-v0", 16 if small else 65_536
    )
    measurements["published_network"] = functools.partial(ours.training, **published)
    if not small:
        measurements["64_seeds_bfloat16"] = functools.partial(rate, seeds="0-63", network=half)
        measurements["published_network_bfloat16"] = functools.partial(ours.training, **published, network=half)

    results, deadline = {}, time.monotonic() + 60 * options.minutes
    options.out.parent.mkdir(parents=True, exist_ok=True)
    for name, measure in measurements.items():
        results[name] = measure() if time.monotonic() < deadline else {"skipped": "out of time"}
        print(name, results[name], flush=True)
        options.out.write_text(json.dumps(results, indent=1) + "\n")
    results["h100_targets"] = against_targets(results)
    print(results["h100_targets"])
    options.out.write_text(json.dumps(results, indent=1) + "\n")
    sys.exit(not (results["parity"].get("passed") and (small or results["learning"].get("passed"))))


if __name__ == "__main__":
    main()
