"""`metrics.csv`: one row per variant, seed and logging step."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxplore.errors import UsageError
from jaxplore.runs.disk import replace_text, sync, writing

Row = dict[str, Any]
LEADING = (
    *("variant", "seed", "frames", "seconds", "episodes", "return_mean", "success_rate", "episode_length"),
    *("cells_visited", "intrinsic_reward", "frames_per_second"),
)
_TYPES = {"variant": str, "seed": int, "frames": int, "episodes": int}


def _read(path: Path) -> tuple[list[str], Iterator[Row]]:
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    # A kill may have cut the last line short.
    reader = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
    return list(reader.fieldnames or LEADING), reader


def read_columns(path: Path) -> dict[str, np.ndarray]:
    """An array per column. Empty cells are NaN."""
    names, reader = _read(path)
    rows = list(reader)
    try:
        return {
            name: np.array([_TYPES.get(name, float)(row[name] or "nan") for row in rows], _TYPES.get(name, float))
            for name in dict.fromkeys([*LEADING, *names])
        }
    except (ValueError, KeyError) as error:
        raise UsageError(f"{path} is damaged: {error}.") from None


class MetricsFile:
    def __init__(self, path: Path, columns: Iterable[str]) -> None:
        self.path = path
        self.columns = list(dict.fromkeys([*LEADING, *_read(path)[0], *sorted(columns)]))

    def _text(self, rows: Iterable[Row], header: bool = False) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, self.columns, lineterminator="\n")
        if header:
            writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def rewind(self, frames: Mapping[tuple[str, int], int]) -> None:
        """Drop the rows of each (variant, seed) past its `frames`, which are about to be run again."""

        def is_kept(row: Row) -> bool:
            return int(row["frames"]) <= frames.get((row["variant"], int(row["seed"])), np.inf)

        try:
            replace_text(self.path, self._text(filter(is_kept, _read(self.path)[1]), header=True))
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{self.path} is damaged: {error}.") from None

    def append(self, rows: Sequence[Row]) -> None:
        with writing(self.path), self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(self._text(rows))

    def sync(self) -> None:
        with writing(self.path):
            sync(self.path)
