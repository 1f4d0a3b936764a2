"""From each update's metrics to the rows of `metrics.csv`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jaxplore.runs.metrics_file import Row


@dataclass
class Tally:
    """Sums go update by update in float64, so a row does not depend on where chunks or checkpoints fell."""

    columns: list[str]
    sums: np.ndarray
    """(total, weight) since the last logging step, [columns, agents, 2]."""
    logged: np.ndarray
    """The sums of the last logging step that had any weight. They stand in while no episode ends."""
    episodes: np.ndarray

    @staticmethod
    def empty(columns: Sequence[str], agents: int) -> "Tally":
        sums = np.zeros((len(columns), agents, 2))
        return Tally(list(columns), sums, sums.copy(), np.zeros(agents, np.int64))

    def arrays(self) -> dict[str, np.ndarray]:
        """What a checkpoint keeps."""
        return {"tally.episodes": self.episodes} | {
            f"tally.{name}": np.stack([self.sums[index], self.logged[index]]) for index, name in enumerate(self.columns)
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.episodes = arrays["tally.episodes"].copy()
        for index, name in enumerate(self.columns):
            self.sums[index], self.logged[index] = arrays.get(f"tally.{name}", (0, 0))

    def add(self, metrics: Mapping[str, np.ndarray], update: int) -> None:
        """Count one update of a chunk, whose metrics are each [agents, updates, 2]."""
        with np.errstate(invalid="ignore"):
            self.sums += np.stack([metrics[name][:, update] for name in self.columns])
        self.episodes += metrics["return_mean"][:, update, 1].astype(np.int64)

    def _latest(self) -> np.ndarray:
        return np.where(self.sums[..., 1:] > 0, self.sums, self.logged)

    def rows(self) -> list[Row]:
        return [
            {"episodes": episodes}
            | {name: total / weight for name, (total, weight) in zip(self.columns, sums, strict=True) if weight}
            for episodes, sums in zip(self.episodes.tolist(), self._latest().swapaxes(0, 1).tolist(), strict=True)
        ]

    def start_next_row(self) -> None:
        self.logged, self.sums = self._latest(), np.zeros_like(self.sums)
