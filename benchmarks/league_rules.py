"""Who is in the league, on which tasks, and how each is tuned and scored."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from studies import RESULTS, Trial

from jaxplore.analysis.statistics import over_tasks
from jaxplore.bonuses import BONUSES
from jaxplore.experiment.resolving import resolve

LEAGUE_RESULTS = RESULTS.with_name("league.jsonl")
Results = Mapping[str, Any]


class Task(NamedTuple):
    config: dict[str, Any]
    best_return: float
    """The most that a long run of ours has reached there. An area is a share of it."""
    is_hard: bool = False


TASKS = {
    "MultiRoom-N7-S8": Task({"env": "MiniGrid-MultiRoom-N7-S8-v0", "frames": "0.5M"}, 0.671),
    "KeyCorridorS4R3": Task({"env": "MiniGrid-KeyCorridorS4R3-v0", "frames": "1.5M"}, 0.934),
    "KeyCorridorS3R3 with noise": Task(
        {"env": {"id": "MiniGrid-KeyCorridorS3R3-v0", "noise": 0.1}, "frames": "0.6M"}, 0.917, is_hard=True
    ),
    "DoorKey-8x8 advanced": Task(
        {"base": "parts/advanced-view", "env": "MiniGrid-DoorKey-8x8-v0", "frames": "0.5M"}, 0.966, is_hard=True
    ),
}
SEEDS = 10, 11, 12
ENTRANTS: dict[str, dict[str, Any]] = {name: {"name": name} for name in BONUSES if name != "diayn"}
"""DIAYN learns skills in place of a reward, so it does not compete."""
ENTRANTS["episodic count"] = {"name": "count", "counts": "episodic"}

WEIGHTS = 0.012, 0.004, 0.036
"""Alpha, with its default first. `none` has no alpha, so it tries these for the learner's barrier."""
TUNING_TASKS = "MultiRoom-N7-S8", "KeyCorridorS4R3"
TUNING_SEED = 100
TUNING_MARGIN = 0.02


@functools.cache
def trial(entrant: str, task: str, weight: float, seed: int) -> Trial:
    bonus = ENTRANTS.get(entrant, {"name": entrant})
    tuned = {"learner.barrier" if entrant == "none" else "bonus.coef": weight}
    (variant,) = resolve(TASKS[task].config | {"bonus": bonus}, tuned).variants.values()
    return Trial(f"{entrant} at {weight} on {task}", variant, seed)


def tuning_trials(entrant: str) -> dict[float, list[Trial]]:
    return {weight: [trial(entrant, task, weight, TUNING_SEED) for task in TUNING_TASKS] for weight in WEIGHTS}


def area(result: Any, task: str) -> float:
    """Under the training curve: 1 for an agent that plays as well as our best from the first frame."""
    return float(np.mean(result["curve"]) / TASKS[task].best_return)


def tuning_areas(entrant: str, results: Results) -> dict[float, list[float]]:
    return {
        weight: [area(results[run.key], task) for run, task in zip(runs, TUNING_TASKS, strict=True)]
        for weight, runs in tuning_trials(entrant).items()
    }


def best_weight(entrant: str, results: Results) -> float:
    """One seed is noisy, so the default starts ahead by a margin."""
    areas = tuning_areas(entrant, results)
    return max(WEIGHTS, key=lambda weight: np.mean(areas[weight]) + TUNING_MARGIN * (weight == WEIGHTS[0]))


class Standing(NamedTuple):
    entrant: str
    weight: float
    runs: dict[str, list[Any]]
    """By task, each seed's result."""

    def areas(self, task: str) -> list[float]:
        return [area(result, task) for result in self.runs[task]]

    @property
    def score(self) -> tuple[float, float, float]:
        """The mean area over the tasks, and the ends of its 95% interval over seeds."""
        mean, ends = over_tasks.mean([np.array(self.areas(task)) for task in self.runs], [(0, 1)] * len(self.runs))
        return float(mean), *ends.clip(0, 1).tolist()


def standings(entrants: Sequence[str], results: Results) -> list[Standing]:
    """Of those whose runs are all done, the best first."""
    found = []
    for entrant in entrants:
        if any(run.key not in results for runs in tuning_trials(entrant).values() for run in runs):
            continue
        weight = best_weight(entrant, results)
        runs = {task: [results.get(trial(entrant, task, weight, seed).key) for seed in SEEDS] for task in TASKS}
        if all(all(each) for each in runs.values()):
            found.append(Standing(entrant, weight, runs))
    return sorted(found, key=lambda standing: -standing.score[0])
