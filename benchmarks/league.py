"""Tune and score the built-in bonuses, as `jaxplore league` does: python benchmarks/league.py [BONUS...]

Stop it at any time, and run it again to go on. Several copies share the work, so start one for each core.
"""

import argparse
import contextlib
import itertools
from collections.abc import Sequence
from pathlib import Path

import filelock
import jax
from league_record import ENTRANTS, LEAGUE_RESULTS, recorded, trial
from studies import read_results, record

import jaxplore
from jaxplore.league import matches
from jaxplore.league.rules import Outcome, Play, compete
from jaxplore.league.search import Settings


def recording(name: str, runs: Path, out: Path) -> Play:
    """Return a `Play` that trains only what `out` lacks, and adds it there."""

    def play(task: str, candidates: Sequence[Settings], seeds: Sequence[int]) -> list[list[Outcome]]:
        trials = [trial(name, task, settings, seed) for settings in candidates for seed in seeds]
        known = read_results(out)
        if lacking := {each.key for each in trials} - known.keys():
            train = matches.in_folders(
                ENTRANTS[name], runs / trials[0].key, lambda config, to: jaxplore.train(config, out=to, resume=True)
            )
            outcomes = itertools.chain(*train(task, candidates, seeds))
            with filelock.FileLock(runs / "results.lock"):
                for each, outcome in zip(trials, outcomes, strict=True):
                    if each.key in lacking:
                        names = {"key": each.key, "task": each.variant.env.id, "bonus": each.variant.bonus.name}
                        record(each, names | {"device": jax.default_backend()} | outcome._asdict(), out)
        return recorded(name, read_results(out))(task, candidates, seeds)

    return play


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entrants", nargs="*", metavar="BONUS", help=f"By default all of: {', '.join(ENTRANTS)}.")
    parser.add_argument("--runs", type=Path, default=Path("runs/league"), help="Where the run folders go.")
    parser.add_argument("--out", type=Path, default=LEAGUE_RESULTS, help="What it holds is not run again.")
    options = parser.parse_args()
    if strangers := set(options.entrants) - set(ENTRANTS):
        parser.error(f"{min(strangers)!r} is not built in. Enter a bonus of your own with `jaxplore league`.")
    for folder in (options.runs, options.out.parent):
        folder.mkdir(parents=True, exist_ok=True)
    for name in options.entrants or ENTRANTS:
        with contextlib.suppress(filelock.Timeout), filelock.FileLock(options.runs / f"{name}.lock", timeout=0):
            standing = compete(name, ENTRANTS[name], recording(name, options.runs, options.out))
            print(f"{name} has an area of {standing.score[0]:.2f}.", flush=True)
            jax.clear_caches()


if __name__ == "__main__":
    main()
