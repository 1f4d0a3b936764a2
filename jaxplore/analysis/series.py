"""What an analysis compares: one variant of one run, with its seeds and a label that tells it from the others."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from jaxplore.analysis.statistics import mean
from jaxplore.config.layers import flatten
from jaxplore.envs import env_options, env_schema
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError, warn
from jaxplore.runs.run import Run, load_run

Runs = Run | str | Path | Sequence[Run | str | Path]
Names = str | Sequence[str] | None
Seeds = int | Sequence[int] | None
_LAST_SHARE = 0.05


@dataclass(frozen=True)
class Series:
    run: Run
    variant: str
    seeds: list[int]
    label: str

    @property
    def settings(self) -> dict[str, Any]:
        return self.run._settings(self.variant)

    @property
    def task(self) -> str:
        return self.settings["env"]["id"]

    @property
    def bonus(self) -> str:
        return self.settings["bonus"]["name"]

    def curve(self, metric: str) -> tuple[np.ndarray, np.ndarray]:
        frames, values = self.run.curve(metric, self.variant)
        if not len(frames):
            raise UsageError(f"{self.run.path} has no metrics yet for variant {self.variant!r}.")
        return frames, values[[self.run.seeds.index(seed) for seed in self.seeds]]

    def final(self, metric: str) -> np.ndarray:
        """Each seed's mean over the last twentieth of the frames that it has reached."""
        frames, reached = self.curve("frames")
        late = frames > (1 - _LAST_SHARE) * np.nan_to_num(reached).max(1, keepdims=True)
        return mean(np.where(late, self.curve(metric)[1], np.nan).T)

    @property
    def typical_seed(self) -> int:
        """The median seed by final return, and then by cells visited. Of two, it is the better."""
        order = np.lexsort([np.nan_to_num(self.final(metric)) for metric in ("cells_visited", "return_mean")])
        return self.seeds[order[len(order) // 2]]

    def env(self, task: str | None = None, changes: Mapping[str, Any] | None = None) -> EnvOptions:
        """The run's own environment, or another task seen in the same way."""
        task, schema = env_schema(task or self.task)
        kept = {key: value for key, value in self.settings["env"].items() if key in schema.model_fields}
        if task != self.task:
            kept = {key: value for key, value in kept.items() if key not in schema.of_the_task}
        kept.pop("fixed_start", None)
        changes = flatten(changes or {})
        if stray := [key for key in changes if not key.startswith("env.")]:
            raise UsageError(f"Only keys of the env section can be set here, not {stray[0]}.")
        return env_options(kept | {"id": task} | {key.removeprefix("env."): value for key, value in changes.items()})


def listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def select(runs: Runs, variant: Names, seed: Seeds) -> list[Series]:
    """Every variant and seed, or those that are named. Among several runs, a run with one variant always counts."""
    opened = list({run.path.resolve(): run for run in map(load_run, listed(runs))}.values())
    if not opened:
        raise UsageError("Give at least one run folder.")
    found = []
    for run in opened:
        seeds = list(dict.fromkeys(map(run._seed, listed(seed)))) or run.seeds
        names = [] if len(opened) > 1 and run.variants == ["default"] else listed(variant)
        found += [Series(run, name, seeds, "") for name in dict.fromkeys(map(run._variant, names)) or run.variants]
    if variant:
        return _labelled(found)
    begun = [series for series in found if series.variant in series.run.metrics["variant"]]
    if len(begun) in (0, len(found)):
        return _labelled(found)
    warn(f"Left out, as they have not begun to train: {'; '.join(s.variant for s in found if s not in begun)}.")
    return _labelled(begun)


def _labelled(found: list[Series]) -> list[Series]:
    """The shortest kind of label that differs within each task."""

    def own(series: Series) -> str:
        name = re.sub(r"(^|,)env\.id=[^,]*|bonus\.name=|learner\.name=", "", series.variant).strip(",")
        return series.bonus if name in ("", "default") else name

    for label in (
        own,
        lambda series: f"{own(series)} ({series.run.path.resolve().name})",
        lambda series: f"{series.variant} ({series.run.path})",
    ):
        if len({(label(series), series.task) for series in found}) == len(found):
            break
    return [replace(series, label=label(series)) for series in found]


def short_task(task: str) -> str:
    return re.sub(r"^MiniGrid-|(?<=:)(MiniWorld|Navix)-|-v0$", "", task)
