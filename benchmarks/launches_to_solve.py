"""Train the `accelerator` preset with plain ViewX, and count the launches until each seed solves its task.

    python benchmarks/launches_to_solve.py

It resumes, and takes the launches of an update from the results of `gpu_counts.py`.
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import jax
import numpy as np
from gpu_counts import RESULTS
from study_tables import PUBLISHED

import jaxplore
from jaxplore.analysis import evaluate
from jaxplore.envs.ids import short_task
from jaxplore.loading.run import Run
from jaxplore.runner import machine
from jaxplore.system.disk import replace_text

EPISODES = 200


def launches(updates: int, episodes: int, counts: dict[str, Any], envs: Any) -> int:
    """An update's count holds one round of the level generator. Here the rounds follow the levels that were used."""
    per_round = counts["stages"]["levels"]["launches"]
    rounds = math.ceil((episodes + envs._most_used) / envs._batch)
    return updates * (counts["launches"] - per_round) + rounds * per_round


def by_seed(run: Run) -> dict[int, dict[str, Any]]:
    (variant,), trainer = run.config.variants.values(), jaxplore.make_trainer("accelerator", bonus="viewx")
    counts = json.loads(RESULTS.read_text())["bonuses"]["viewx"]
    published = PUBLISHED[short_task(variant.env.id)].value
    (frames, returns), episodes = run.curve("return_mean"), run.curve("episodes")[1]
    scores, found = evaluate(run, episodes=EPISODES)[0]["seeds"], {}
    for index, seed in enumerate(run.seeds):
        found[seed] = {"return": round(scores[index]["return_mean"], 4), "frames": None, "launches": None}
        for row in np.flatnonzero(returns[index] >= published)[:1]:
            updates = int(frames[row]) // trainer.frames_per_update
            needed = launches(updates, int(episodes[index, row]), counts, trainer.envs)
            found[seed] |= {"frames": int(frames[row]), "launches": needed}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0-31")
    parser.add_argument(
        "--branches", choices=["own", "accelerator"], default="own", help="Those that the device takes."
    )
    parser.add_argument("--runs", type=Path, default=Path("runs/launches-to-solve"), help="Where the run folders go.")
    parser.add_argument("--out", type=Path, default=RESULTS.with_name("launches-to-solve.json"))
    options = parser.parse_args()
    if options.branches == "accelerator":
        jax.lax.platform_dependent = lambda *values, default, **others: default(*values)
    out = options.runs / options.branches
    run = jaxplore.train("accelerator", bonus="viewx", seeds=options.seeds, out=out, resume=True)
    result = machine.provenance() | {"seeds": by_seed(run)}
    results = json.loads(options.out.read_text()) if options.out.exists() else {}
    replace_text(options.out, json.dumps(results | {f"{options.branches} branches": result}, indent=1) + "\n")


if __name__ == "__main__":
    main()
