"""A run folder, opened for reading."""

import functools
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxplore.config.files import read_yaml
from jaxplore.config.options import parse_number
from jaxplore.errors import UsageError, unknown
from jaxplore.networks.agent import Agent, rebuild_policy
from jaxplore.runs.checkpoints import Checkpoint, Checkpoints
from jaxplore.runs.config import Config, resolve
from jaxplore.runs.folder import RunFolder
from jaxplore.runs.metrics_file import read_columns
from jaxplore.training.flat import unflatten


def _as_typed(label: str) -> list[Any]:
    """A variant's label, less the spelling: `bonus.lam=1e-2` equals `bonus.lam=0.01`."""
    return [parse_number(word.strip().casefold()) for word in label.replace("=", ",").split(",")]


class Run:
    """What `train` returns and `load_run` opens. Only `config` needs a run's own bonus or task to be importable."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self._folder = RunFolder(self.path)
        self._groups = self._folder.groups()
        self._checkpoint: tuple[str, Checkpoint | None] = "", None
        self._saved = read_yaml(self._folder.config_file)
        self.variants: list[str] = list(self._saved.get("variants") or ["default"])
        self.seeds: list[int] = [int(seed) for seed in self._saved["seeds"]]

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, variants={self.variants}, seeds={self.seeds})"

    @functools.cached_property
    def config(self) -> Config:
        """Valid input to `train`."""
        return resolve(self._folder.config_file)[0]

    @functools.cached_property
    def metrics(self) -> dict[str, np.ndarray]:
        """An array for each column of `metrics.csv`. Empty cells are NaN."""
        return read_columns(self._folder.metrics_file)

    def curve(self, metric: str = "return_mean", variant: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The frames [steps] and the metric [seeds, steps] of one variant. What a seed has not reached is NaN."""
        if metric not in self.metrics or metric == "variant":
            raise unknown("metric", metric, list(self.metrics)[2:])
        own = self.metrics["variant"] == self._variant(variant)
        frames, steps = np.unique(self.metrics["frames"][own], return_inverse=True)
        values = np.full((len(self.seeds), len(frames)), np.nan)
        for index, seed in enumerate(self.seeds):
            rows = self.metrics["seed"][own] == seed
            values[index, steps[rows]] = self.metrics[metric][own][rows]
        return frames, values

    def agent(self, seed: int | None = None, variant: str | None = None) -> Agent:
        """The policy of one seed, by default the first, from the newest checkpoint."""
        arrays, meta = self._state(seed, variant)
        policy = rebuild_policy(meta["policy"])
        shapes = jax.eval_shape(policy.initial_params, jax.random.key(0))
        return Agent(policy, jax.device_put(unflatten(arrays, shapes, "learner.params.")))

    def _settings(self, variant: str | None) -> dict[str, Any]:
        """A variant's part of `config.yaml`, unchecked."""
        return self._saved.get("variants", {"default": self._saved})[self._variant(variant)]

    def _variant(self, name: str | None) -> str:
        if name is None and len(self.variants) > 1:
            raise UsageError(f"{self.path} has several variants. Choose one of: {'; '.join(self.variants)}.")
        if name is None or name in self.variants:
            return name or self.variants[0]
        for label in self.variants:
            if _as_typed(label) == _as_typed(str(name)):
                return label
        raise unknown("variant", str(name), self.variants)

    def _seed(self, seed: int | None) -> int:
        if seed is not None and seed not in self.seeds:
            raise UsageError(f"{self.path} has no seed {seed!r}. It has: {', '.join(map(str, self.seeds))}.")
        return self.seeds[0] if seed is None else int(seed)

    def _state(self, seed: int | None, variant: str | None) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """One agent's arrays from the newest checkpoint, and its `meta.json`."""
        agent = self._variant(variant), self._seed(seed)
        group = next((group for group in self._groups if agent in group.agents), None)
        if group and self._checkpoint[0] != group.name:
            self._checkpoint = group.name, Checkpoints(self._folder.checkpoints(group)).newest()
        if not group or not (checkpoint := self._checkpoint[1]):
            raise UsageError(f"{self.path} has no checkpoint yet for variant {agent[0]!r}, seed {agent[1]}.")
        index = group.agents.index(agent)
        arrays = {name: x[index] for name, x in checkpoint.arrays.items() if not name.startswith("tally.")}
        return arrays, checkpoint.meta


def load_run(path: "str | Path | Run") -> Run:
    return path if isinstance(path, Run) else Run(path)


def load_agent(path: "str | Path | Run", seed: int | None = None, variant: str | None = None) -> Agent:
    """The trained agent of a run folder. `seed` is the seed's value, and `variant` picks from a sweep."""
    return load_run(path).agent(seed, variant)
