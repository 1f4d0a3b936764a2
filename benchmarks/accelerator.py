"""Check and measure a GPU or a TPU, with no network: python benchmarks/accelerator.py

It replays recorded Farama episodes, trains the default run, and measures throughput from 1 to 256 seeds.
"""

import argparse
import functools
import json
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


def learning(frames: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        trained, _ = evaluate(jaxplore.train(out=folder, seeds="0-3", frames=frames, log={"progress": False}))
    returns = [seed["return_mean"] for seed in trained["seeds"]]
    return {"returns": returns, "passed": bool(np.median(returns) >= 0.88)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=HERE / "results/accelerator.json")
    parser.add_argument("--minutes", type=float, default=8, help="No measurement starts after this long.")
    parser.add_argument("--small", action="store_true", help="A dry run that suits a CPU, and is too short to learn.")
    options = parser.parse_args()
    small, half = options.small, {"dtype": "bfloat16"}
    published = {"config": "viewx-paper", "updates": 1, **({"learner": {"num_envs": 1, "unroll": 2}} if small else {})}
    measurements = {
        "machine": ours.provenance,
        "parity": parity,
        "learning": functools.partial(learning, 4096 if small else 1_000_000),
        "environment": functools.partial(ours.environment, "MiniGrid-MultiRoom-N6-v0", 16 if small else 65_536),
        "published_network": functools.partial(ours.training, **published),
    }
    for seeds in (1,) if small else (256, 1, 16, 64):
        measurements[f"{seeds}_seeds"] = functools.partial(ours.training, seeds=f"0-{seeds - 1}", updates=2)
    if not small:
        measurements["256_seeds_bfloat16"] = functools.partial(ours.training, seeds="0-255", updates=2, network=half)
        measurements["published_network_bfloat16"] = functools.partial(ours.training, **published, network=half)

    results, deadline = {}, time.monotonic() + 60 * options.minutes
    options.out.parent.mkdir(parents=True, exist_ok=True)
    for name, measure in measurements.items():
        results[name] = measure() if time.monotonic() < deadline else {"skipped": "out of time"}
        print(name, results[name], flush=True)
        options.out.write_text(json.dumps(results, indent=1) + "\n")
    sys.exit(not (results["parity"].get("passed") and (small or results["learning"].get("passed"))))


if __name__ == "__main__":
    main()
