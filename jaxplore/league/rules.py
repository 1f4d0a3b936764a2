"""The league's tasks and seeds, and how an entrant is tuned and scored."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxplore.analysis.statistics import over_tasks
from jaxplore.experiment.resolving import resolve
from jaxplore.experiment.variant import Variant


class Task(NamedTuple):
    config: dict[str, Any]
    best_return: float
    """The highest return that a long run of ours has reached on the task."""


TASKS = {
    "MultiRoom-N7-S8": Task({"env": "MiniGrid-MultiRoom-N7-S8-v0", "frames": "0.5M"}, 0.671),
    "KeyCorridorS4R3": Task({"env": "MiniGrid-KeyCorridorS4R3-v0", "frames": "1.5M"}, 0.934),
    "KeyCorridorS3R3 with noise": Task(
        {"env": {"id": "MiniGrid-KeyCorridorS3R3-v0", "noise": 0.1}, "frames": "0.6M"}, 0.917
    ),
    "DoorKey-8x8 advanced": Task(
        {"base": "parts/advanced-view", "env": "MiniGrid-DoorKey-8x8-v0", "frames": "0.5M"}, 0.966
    ),
}
SEEDS = 10, 11, 12

WEIGHTS = 0.012, 0.004, 0.036
"""The values of alpha that each entrant tries, with the default first."""
TUNING_TASKS = "MultiRoom-N7-S8", "KeyCorridorS4R3"
TUNING_SEEDS = (100,)
TUNING_MARGIN = 0.02
"""One seed is noisy, so another weight must beat the default by this area."""

BonusSection = Mapping[str, Any]
"""An entrant: the `bonus` section of a config."""


def variant_of(bonus: BonusSection, task: str, weight: float) -> Variant:
    """Return the settings with which an entrant trains on a task."""
    weighted = "learner.barrier" if bonus["name"] == "none" else "bonus.coef"  # With no bonus, alpha does nothing.
    config, changes = TASKS[task].config | {"bonus": dict(bonus)}, {weighted: weight}
    (variant,) = resolve(config, changes).variants.values()
    # By default counts round the noise away, which would give the bonuses that count an easier task than the others.
    if variant.env.model_dump().get("noise") and variant.bonus.model_dump().get("count_key") == "view":
        (variant,) = resolve(config, changes | {"bonus.count_key": "noisy_view"}).variants.values()
    return variant


class Outcome(NamedTuple):
    """How one seed trained."""

    curve: list[float]
    """The mean return in each equal part of training."""
    diverged: bool


Play = Callable[[str, Sequence[float], Sequence[int]], list[list[Outcome]]]
"""Given a task, weights and seeds, it returns an entrant's outcome for each weight and seed."""


def area(outcome: Outcome, task: str) -> float:
    """Return the area under the training curve. It is 1 for an agent that has the best return from its first frame."""
    return float(np.mean(outcome.curve) / TASKS[task].best_return)


def tuning_areas(play: Play) -> dict[float, list[float]]:
    """Return, for each weight, the mean area over the tuning seeds on each tuning task."""
    areas: dict[float, list[float]] = {weight: [] for weight in WEIGHTS}
    for task in TUNING_TASKS:
        for weight, outcomes in zip(WEIGHTS, play(task, WEIGHTS, TUNING_SEEDS), strict=True):
            areas[weight].append(float(np.mean([area(outcome, task) for outcome in outcomes])))
    return areas


class Standing(NamedTuple):
    """An entrant's result."""

    name: str
    sensors: Sequence[str]
    """What the bonus reads beside the observation."""
    weight: float
    areas: dict[str, list[float]]
    """By task, the area of each seed."""
    diverged: int
    """How many of those runs diverged."""

    @property
    def score(self) -> tuple[float, float, float]:
        """The mean area over the tasks, and the ends of its 95% interval over seeds."""
        mean, ends = over_tasks.mean([np.array(each) for each in self.areas.values()], [(0, 1)] * len(self.areas))
        low, high = np.clip(np.asarray(ends), 0, 1).tolist()
        return float(mean), low, high


def compete(name: str, bonus: BonusSection, play: Play) -> Standing:
    """Choose an entrant's weight on the tuning seeds, and then score it on every task with the other seeds."""
    sensors = variant_of(bonus, TUNING_TASKS[0], WEIGHTS[0]).bonus.sensors
    tuning = tuning_areas(play)
    weight = max(WEIGHTS, key=lambda weight: np.mean(tuning[weight]) + TUNING_MARGIN * (weight == WEIGHTS[0]))
    outcomes = {task: play(task, [weight], SEEDS)[0] for task in TASKS}
    areas = {task: [round(area(outcome, task), 4) for outcome in each] for task, each in outcomes.items()}
    diverged = sum(outcome.diverged for each in outcomes.values() for outcome in each)
    return Standing(name, list(sensors), weight, areas, diverged)
