"""A group's checkpoints: `<update>/state` holds the arrays, through orbax, and `<update>/meta.json` the rest."""

import json
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxplore.errors import UsageError, warn
from jaxplore.runs.disk import PARTIAL, sync, writing


class Checkpoint(NamedTuple):
    update: int
    arrays: dict[str, np.ndarray]
    meta: dict[str, Any]


def _checksum(folder: Path, meta: dict[str, Any]) -> int:
    """Of `meta` and the files that it lists, so that orbax is never handed a damaged one."""
    checksum = zlib.crc32(json.dumps(meta, sort_keys=True).encode())
    for name in meta["files"]:
        checksum = zlib.crc32((folder / name).read_bytes(), checksum)
    return checksum


def _orbax() -> Any:
    import jax
    import orbax.checkpoint as ocp  # It takes a second to import, which a run need not wait for.

    alone = ocp.options.MultiprocessingOptions(primary_host=jax.process_index(), active_processes={jax.process_index()})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


@dataclass(frozen=True)
class Checkpoints:
    path: Path

    def updates(self) -> list[int]:
        """Newest first."""
        return sorted((int(entry.name) for entry in self.path.glob("*") if entry.name.isdecimal()), reverse=True)

    def save(self, checkpoint: Checkpoint, keep: int) -> None:
        """It appears whole or not at all, and older ones go only after it has."""
        update, arrays, meta = checkpoint
        final, partial = self.path / str(update), self.path.absolute() / f"{update}{PARTIAL}"
        try:
            with writing(final, (OSError, ValueError)):  # Orbax's storage layer reports a full disk as a ValueError.
                self._remove_partial()
                partial.mkdir(parents=True)
                _orbax().save(partial / "state", arrays)
                # Orbax notes the folder's absolute path there, which must not travel with a shared run.
                for note in partial.glob("state/commit_success.txt"):
                    note.write_text("")
                files = sorted(path.relative_to(partial).as_posix() for path in partial.rglob("*") if path.is_file())
                meta = {**meta, "files": files}
                (partial / "meta.json").write_text(json.dumps({**meta, "crc32": _checksum(partial, meta)}))
                for entry in [*partial.rglob("*"), partial]:
                    sync(entry)
                partial.rename(final)
                sync(self.path)
                for old in self.updates()[keep:]:
                    (self.path / str(old)).rename(self.path / f"{old}{PARTIAL}")
        finally:
            self._remove_partial()

    def _remove_partial(self) -> None:
        for entry in self.path.glob(f"*{PARTIAL}"):
            shutil.rmtree(entry, ignore_errors=True)

    def _checked_meta(self, update: int) -> dict[str, Any]:
        folder = self.path.absolute() / str(update)
        meta = json.loads((folder / "meta.json").read_bytes())
        if meta.pop("crc32") != _checksum(folder, meta):
            raise ValueError("the checksum differs")
        return meta

    def newest(self) -> Checkpoint | None:
        """The newest that is whole, or None where nothing is saved."""
        updates = self.updates()
        for index, update in enumerate(updates):
            try:
                meta = self._checked_meta(update)
            except (OSError, ValueError, KeyError, TypeError, AttributeError):
                continue
            if index:
                warn(f"The checkpoint {self.path / str(updates[0])} is damaged. Using {update}, an earlier one.")
            return Checkpoint(update, _orbax().restore(self.path.absolute() / str(update) / "state"), meta)
        if updates:
            raise UsageError(f"Every checkpoint in {self.path} is damaged. Delete that folder to start it again.")
        return None

    def set_aside_after(self, update: int) -> None:
        """Make way for a run that goes on from `update`."""
        with writing(self.path):
            for damaged in (newer for newer in self.updates() if newer > update):
                shutil.rmtree(self.path / f"{damaged}.damaged", ignore_errors=True)
                (self.path / str(damaged)).rename(self.path / f"{damaged}.damaged")
