"""Train and score whatever the studies still lack: python benchmarks/reproduce.py [STUDY...]

Stop it at any time, and run it again to go on. Several copies share the work, so start one for each core.
"""

import argparse
import contextlib
import json
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
from studies import RESULTS, ROC_GRID, STUDIES, Trial, read_results, trials

import jaxplore
from jaxplore import analysis
from jaxplore.analysis.statistics import mean
from jaxplore.runs.run import Run

EPISODES, AGNOSTIC_EPISODES = 1000, 200
CURVE_POINTS = 25


def _scores(run: Run, trial: Trial) -> dict[str, Any]:
    agnostic = trial.variant.task_agnostic
    suite = "table5" if agnostic and "BlockedUnlockPickup" in trial.variant.env.id else None
    rows = analysis.evaluate(run, env=suite, episodes=AGNOSTIC_EPISODES if agnostic else EPISODES)
    metrics = "return_mean", "success_rate", "cells_visited"
    return {
        trained["env"]: {name: trained[name] for name in metrics} | {"random_return": random["return_mean"]}
        for trained, random in zip(rows[::2], rows[1::2], strict=True)
    }


def _embedding(run: Run) -> dict[str, Any]:
    trained, untrained = analysis.roc_curves(run)
    return {
        "auc": trained["auc"],
        "untrained_auc": untrained["auc"],
        "roc": np.interp(ROC_GRID, trained["false_positive_rate"], trained["true_positive_rate"]).tolist(),
        "actions": {row["action"]: row["mean"] for row in analysis.action_bonuses(run)},
    }


def measure(trial: Trial, folder: Path) -> dict[str, Any]:
    variant = trial.variant
    run = jaxplore.train(variant.model_dump(mode="json"), seeds=[trial.seed], out=folder, resume=True)
    returns = run.metrics["return_mean"]
    result = {
        "key": trial.key,
        "task": variant.env.id,
        "bonus": variant.bonus.name,
        "scores": _scores(run, trial),
        "curve": [float(np.nan_to_num(mean(part))) for part in np.array_split(returns, CURVE_POINTS)],
        "frames_per_second": round(np.median(run.metrics["frames_per_second"])),
    }
    if variant.bonus.name in ("ride", "ride-simclr") and "N7-S8" in variant.env.id:
        result |= _embedding(run)
    return json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.4g}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"By default all of: {', '.join(STUDIES)}.")
    parser.add_argument("--seeds", nargs="+", type=int, help="Only these of each study's seeds.")
    parser.add_argument("--variants", nargs="+", default=[""], help="Only those whose label holds one of these.")
    parser.add_argument("--runs", type=Path, default=Path("runs/studies"), help="Where the run folders go.")
    parser.add_argument("--out", type=Path, default=RESULTS, help="What it holds is not run again.")
    options = parser.parse_args()
    if strangers := set(options.studies) - set(STUDIES):
        parser.error(f"there is no study {min(strangers)!r}. Choose from: {', '.join(STUDIES)}.")
    wanted = [trial for study in options.studies or STUDIES for trial in trials(study)]
    options.runs.mkdir(parents=True, exist_ok=True)
    for trial in sorted(wanted, key=lambda trial: trial.seed):
        is_named = any(text in trial.label for text in options.variants)
        if not is_named or (options.seeds and trial.seed not in options.seeds):
            continue
        with contextlib.suppress(filelock.Timeout), filelock.FileLock(options.runs / f"{trial.key}.lock", timeout=0):
            if trial.key not in read_results(options.out):
                line = json.dumps(measure(trial, options.runs / trial.key), separators=(",", ":"))
                with options.out.open("a", encoding="utf-8") as file:
                    file.write(line + "\n")
                jax.clear_caches()


if __name__ == "__main__":
    main()
