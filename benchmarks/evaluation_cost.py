"""What evaluation, logging and fixed levels add to training: python benchmarks/evaluation_cost.py [--out FILE]"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
from ours import started
from timing import seconds_per_call

from jaxplore.envs.fixed_levels import HELD_OUT
from jaxplore.runner.evaluation import evaluating
from jaxplore.system.cores import core_count
from jaxplore.system.disk import replace_text

EVERY, UPDATES, EPISODES = 100_000, 8, 32
TASKS = "MiniGrid-KeyCorridorS3R3-v0", "MiniGrid-MultiRoom-N12-S10-v0", "MiniGrid-ObstructedMaze-Full-v0"
MIXED = "MiniGrid-KeyCorridorS3R3-v0+MiniGrid-MultiRoom-N12-S10-v0+MiniGrid-DoorKey-8x8-v0"
RUNS = {
    **{task: {"env": task} for task in TASKS},
    "without log.exploration": {"log": {"exploration": False}},
    "no bonus": {"bonus": "none"},
    "no bonus, without log.exploration": {"bonus": "none", "log": {"exploration": False}},
    "MultiRoom on 200 levels": {"env": {"id": TASKS[1], "num_levels": 200}},
    "a mixture of three": {"env": MIXED},
}


def warm(rounds: int) -> dict[str, dict[str, list[float]]]:
    """Training rates, and the seconds of one evaluation. The agents are young, so episodes run to their limits."""
    runs = {name: list(started(None, {"bonus": "viewx"} | keys)) for name, keys in RUNS.items()}
    rates: dict[str, list[float]] = {name: [] for name in runs}
    seconds: dict[str, list[float]] = {task: [] for task in TASKS}
    for _ in range(rounds):
        for name, run in runs.items():

            def advance(_: None, run: list = run) -> None:
                run[1] = run[0].advance(run[1], run[2], UPDATES)[0]

            rates[name].append(round(UPDATES * run[3] / seconds_per_call(advance, None)))
            if name in TASKS:
                with evaluating(run[0], [HELD_OUT.numbers(EPISODES)], greedy=False) as evaluate:
                    seconds[name].append(round(seconds_per_call(lambda _, run=run: evaluate(run[1]), None, 0.5), 4))
    return {"frames_per_second": rates, "evaluation_seconds": seconds}


def cold(rounds: int, frames: int) -> dict[str, list[float]]:
    """The seconds of a command that trains ViewX, with nothing in the cache."""
    flags = {"plain": [], "evaluated": ["--set", f"eval.every_frames={EVERY}"]}
    seconds: dict[str, list[float]] = {name: [] for name in flags}
    for name in [*flags] * rounds:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "jaxplore", "train", "--bonus", "viewx"]
            command += ["--frames", str(frames), "--out", f"{folder}/run"]
            environment, began = os.environ | {"JAX_COMPILATION_CACHE_DIR": f"{folder}/cache"}, time.perf_counter()
            subprocess.run([*command, *flags[name]], env=environment, check=True, capture_output=True)
            seconds[name].append(round(time.perf_counter() - began, 1))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--frames", type=int, default=2_500_000, help="Of the cold command.")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    results = {"jax": jax.__version__, "device": jax.devices()[0].device_kind, "cores": core_count(), "every": EVERY}
    results |= warm(options.rounds) | {"cold_frames": options.frames}
    print(text := json.dumps(results | {"cold_seconds": cold(options.rounds, options.frames)}, indent=1))
    if options.out:
        replace_text(options.out, text + "\n")


if __name__ == "__main__":
    main()
