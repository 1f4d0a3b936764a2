"""A run folder, opened for reading."""

import functools
from pathlib import Path

import numpy as np

from jaxplore.agents.agent import Agent
from jaxplore.config import plugins
from jaxplore.errors import unknown, warn
from jaxplore.experiment.resolving import Config, resolve
from jaxplore.loading.contents import RunContents
from jaxplore.metrics.columns import LEADING
from jaxplore.storage.gaps import read_with_gaps
from jaxplore.types import is_finite


class Run(RunContents):
    """A run folder, opened for reading. `train` and `load_run` return one.

    Reading its metrics runs none of the code that the run names. Reading its `config` does.

    Attributes:
        path: The folder.
        variants: The names of its variants.
        seeds: Its seeds.
    """

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, variants={self.variants}, seeds={self.seeds})"

    def __fspath__(self) -> str:
        return str(self.path)

    @functools.cached_property
    def config(self) -> Config:
        """The run's whole config, which is valid input to `train`."""
        self._code.admit_simulators()
        with self._code.guarding():
            config = resolve(self._folder.config_file)
        # A task's class is loaded again whenever it is made, so its id must hold from the current folder.
        variants = {
            name: variant.model_copy(update={"env": variant.env.model_copy(update={"id": env_id})})
            for name, variant in config.variants.items()
            for env_id in [self._code.admit_task(variant.env.id)]
        }
        return config.model_copy(update={"variants": variants})

    @functools.cached_property
    def metrics(self) -> dict[str, np.ndarray]:
        """An array [rows] for each column of `metrics.csv`. Empty cells are NaN, and missing rows are warned of."""
        table, gaps = read_with_gaps(self._folder)
        columns = {name: table.column(name) for name in dict.fromkeys([*LEADING, *table.names])}
        if gaps:
            warn(gaps)
        return columns

    def curve(self, metric: str = "return_mean", variant: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Read one metric of one variant over training.

        Args:
            metric: The name of a column of `metrics.csv`.
            variant: The name of the variant, if the run has several.

        Returns:
            The frames [rows], and the values [seeds, rows]. A row that a seed has not reached is NaN.
        """
        if metric not in self.metrics or metric == "variant":
            raise unknown("metric", metric, list(self.metrics)[2:])
        own = self.metrics["variant"] == self.variant_named(variant)
        frames, steps = np.unique(self.metrics["frames"][own], return_inverse=True)
        values = np.full((len(self.seeds), len(frames)), np.nan)
        for index, seed in enumerate(self.seeds):
            rows = self.metrics["seed"][own] == seed
            values[index, steps[rows]] = self.metrics[metric][own][rows]
        return frames, values

    def agent(self, seed: int | None = None, variant: str | None = None, checkpoint: int | None = None) -> Agent:
        """Load the policy of one seed.

        Args:
            seed: The value of the seed. By default the first.
            variant: The name of the variant, if the run has several.
            checkpoint: The frames of an earlier checkpoint. By default the newest is used.

        Returns:
            The `Agent`.
        """
        agent = self.unchecked_agent(seed, variant, checkpoint)
        if not is_finite(agent.params):
            warn(
                f"Variant {self.variant_named(variant)!r}, seed {self.seed_named(seed)} of {self.path} "
                "diverged: its weights are NaN or infinite, so its actions and scores mean nothing."
            )
        return agent

    def checkpoints(self, seed: int | None = None, variant: str | None = None) -> list[int]:
        """List the checkpoints that are kept.

        Args:
            seed: The value of the seed. By default the first.
            variant: The name of the variant, if the run has several.

        Returns:
            The frames of each, oldest first.
        """
        return self.kept_frames(seed, variant)


def load_run(path: "str | Path | Run", *, trust: bool = False) -> Run:
    """Open a run folder for reading.

    Args:
        path: The folder.
        trust: Lets code that lies inside the run folder run. Like a pickle's, it can do anything.

    Returns:
        The `Run`.
    """
    plugins.forget_edited()
    if isinstance(path, Run):
        return Run(path.path, trust) if trust else path
    return Run(path, trust)


def load_agent(
    path: "str | Path | Run",
    seed: int | None = None,
    variant: str | None = None,
    *,
    checkpoint: int | None = None,
    trust: bool = False,
) -> Agent:
    """Load a trained agent from a run folder.

    Args:
        path: The folder, or a `Run`.
        seed: The value of the seed. By default the first.
        variant: The name of the variant, if the run has several.
        checkpoint: The frames of an earlier checkpoint. By default the newest is used.
        trust: Lets code that lies inside the run folder run. Like a pickle's, it can do anything.

    Returns:
        The `Agent`.
    """
    return load_run(path, trust=trust).agent(seed, variant, checkpoint)
