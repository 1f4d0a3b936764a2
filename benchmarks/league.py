"""Tune every bonus alike, then train it on the league's tasks: python benchmarks/league.py [BONUS...]

Name a bonus of your own, as FILE.py:Class, to see where it would rank. Stop it at any time, and run it again to go on.
Several copies share the work, so start one for each core.
"""

import argparse
import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
from league_rules import ENTRANTS, LEAGUE_RESULTS, SEEDS, TASKS, best_weight, trial, tuning_trials
from league_tables import ranking
from studies import CURVE_POINTS, Trial, read_results, record

from jaxplore import UsageError
from jaxplore.analysis.data.divergence import is_watched
from jaxplore.analysis.tables.text_tables import markdown
from jaxplore.system.compiling import use_compilation_cache
from jaxplore.training.batch import MAX_CHUNK, Batch, Shapes
from jaxplore.training.layout import OverSeeds
from jaxplore.training.trainer import Hyperparameters, Trainer


class Programs:
    """Trains as `jaxplore.train` does, but keeps no folder. Runs that differ in a seed or a weight share a program."""

    def __init__(self) -> None:
        self._batches: dict[str, Batch] = {}

    def _batch(self, run: Trial) -> Batch:
        structure = repr(run.variant.structure())
        if structure not in self._batches:
            self._batches[structure] = Batch(Shapes(Trainer(run.variant)), OverSeeds((jax.devices()[0],), 1, 1))
        return self._batches[structure]

    def measure(self, run: Trial) -> dict[str, Any]:
        batch, updates = self._batch(run), run.variant.updates
        hyperparameters = batch.stack([Hyperparameters.of(run.variant, run.seed)])
        state = batch.start(hyperparameters, None)
        chunks = []
        for done in range(0, updates, MAX_CHUNK):
            state, metrics = batch.advance(state, hyperparameters, min(MAX_CHUNK, updates - done))
            chunks.append(metrics)
        totals = {name: np.concatenate([chunk[name][0] for chunk in chunks]) for name in chunks[0]}
        broken = np.any([~np.isfinite(each).all(1) for name, each in totals.items() if is_watched(name)], 0)
        return {
            "key": run.key,
            "task": run.variant.env.id,
            "bonus": run.variant.bonus.name,
            "curve": curve(totals["return_mean"], broken),
            "diverged": bool(broken.any()),
        }


def curve(returns: np.ndarray, broken: np.ndarray) -> list[float]:
    """The mean return of the episodes in each equal part of training, from each update's (total, episodes).

    A part with no episode keeps the value before it. It is 0 before the first, and once diverged.
    """
    parts = np.ceil(np.arange(1, len(returns) + 1) * CURVE_POINTS / len(returns))
    points, latest = [], 0.0
    for part in range(1, CURVE_POINTS + 1):
        total, episodes = returns[parts == part].sum(0)
        latest = total / episodes if episodes else latest
        points.append(0.0 if broken[parts <= part].any() else round(float(latest), 4))
    return points


def enter(entrant: str, out: Path, results_lock: filelock.FileLock) -> None:
    programs = Programs()

    def complete(runs: list[Trial]) -> None:
        for run in runs:
            if run.key not in read_results(out):
                result = programs.measure(run)
                with results_lock:
                    record(run, result, out)
                print(json.dumps([run.label, run.seed, round(np.mean(result["curve"]), 3)]), flush=True)

    complete([run for runs in tuning_trials(entrant).values() for run in runs])
    weight = best_weight(entrant, read_results(out))
    complete([trial(entrant, task, weight, seed) for task in TASKS for seed in SEEDS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entrants", nargs="*", metavar="BONUS", help=f"By default all of: {', '.join(ENTRANTS)}.")
    parser.add_argument("--out", type=Path, default=LEAGUE_RESULTS, help="What it holds is not run again.")
    parser.add_argument("--locks", type=Path, default=Path("runs/league"), help="Where copies take their turns.")
    options = parser.parse_args()
    entrants = options.entrants or list(ENTRANTS)
    try:
        for entrant in entrants:
            tuning_trials(entrant)
    except UsageError as error:
        parser.error(str(error))
    use_compilation_cache()
    for folder in (options.locks, options.out.parent):
        folder.mkdir(parents=True, exist_ok=True)
    for entrant in entrants:
        name = hashlib.sha256(entrant.encode()).hexdigest()[:12]
        with contextlib.suppress(filelock.Timeout), filelock.FileLock(options.locks / f"{name}.lock", timeout=0):
            enter(entrant, options.out, filelock.FileLock(options.locks / "results.lock"))
            jax.clear_caches()
    results = read_results(LEAGUE_RESULTS) | read_results(options.out)
    print(markdown(ranking(list(dict.fromkeys([*ENTRANTS, *entrants])), results)))


if __name__ == "__main__":
    main()
