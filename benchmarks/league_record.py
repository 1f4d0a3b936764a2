"""The league's built-in entrants, and their recorded runs as standings and tables."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

from studies import RESULTS, Trial, read_results

from jaxplore.bonuses import BONUSES
from jaxplore.league.ranking import divisions, ranking
from jaxplore.league.rules import Outcome, Play, Standing, compete, tuning_areas, variant_of

LEAGUE_RESULTS = RESULTS.with_name("league.jsonl")
ENTRANTS: dict[str, dict[str, Any]] = {name: {"name": name} for name in BONUSES if name != "diayn"}
"""DIAYN learns skills in place of a reward, so it does not compete."""
ENTRANTS["episodic count"] = {"name": "count", "counts": "episodic"}
ABLATIONS = "viewx-r1", "viewx-r2", "viewx-r3", "viewx-location"
"""These are run like the others, but are not ranked with them."""


@functools.cache
def trial(name: str, task: str, weight: float, seed: int) -> Trial:
    return Trial(f"{name} at {weight} on {task}", variant_of(ENTRANTS[name], task, weight), seed)


def recorded(name: str, results: Mapping[str, Any]) -> Play:
    """Return a `Play` that only looks an entrant's runs up."""

    def play(task: str, weights: Sequence[float], seeds: Sequence[int]) -> list[list[Outcome]]:
        found = [[results[trial(name, task, weight, seed).key] for seed in seeds] for weight in weights]
        return [[Outcome(result["curve"], result["diverged"]) for result in each] for each in found]

    return play


@functools.cache
def standings(ablations: bool = False) -> list[Standing]:
    """Return the standings of the ranked entrants, or else of the ablations, with the best first."""
    results = read_results(LEAGUE_RESULTS)
    names = [name for name in ENTRANTS if (name in ABLATIONS) == ablations]
    found = [compete(name, ENTRANTS[name], recorded(name, results)) for name in names]
    return sorted(found, key=lambda standing: -standing.score[0])


def standings_text() -> str:
    """Return what the package's `standings.jsonl` should hold."""
    return "".join(json.dumps(standing._asdict()) + "\n" for standing in standings())


def _grids() -> list[dict[str, str]]:
    results, rows = read_results(LEAGUE_RESULTS), []
    for standing in (*standings(), *standings(ablations=True)):
        row = {"Bonus": standing.name}
        for weight, areas in sorted(tuning_areas(recorded(standing.name, results)).items()):
            tick = " ✓" if weight == standing.weight else ""
            row[f"α = {weight}"] = ", ".join(f"{area:.2f}" for area in areas) + tick
        rows.append(row)
    return rows


def league_table(name: str) -> list[dict[str, str]]:
    if name == "grids":
        return _grids()
    observations, sensors = divisions(standings()).values()
    return ranking({"observations": observations, "sensors": sensors, "ablations": standings(ablations=True)}[name])
