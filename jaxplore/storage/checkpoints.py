"""A group's checkpoints: `<update>/state` holds the arrays, through orbax, and `<update>/meta.json` the rest."""

import contextlib
import json
import shutil
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxplore.errors import UsageError, warn
from jaxplore.storage import migrations
from jaxplore.system.disk import sync, writing

_UNFINISHED = "-tmp"
"""The end of a checkpoint's name while it is being written or removed."""
_DAMAGE = OSError, ValueError, KeyError, TypeError, AttributeError


class Checkpoint(NamedTuple):
    update: int
    arrays: dict[str, np.ndarray]
    meta: dict[str, Any]


def _checksum(state: Path, meta: dict[str, Any]) -> int:
    """Of `meta` and the files that it lists, so that orbax is never handed a damaged one."""
    checksum = zlib.crc32(json.dumps(meta, sort_keys=True).encode())
    for name in meta["files"]:
        checksum = zlib.crc32((state / name.removeprefix("state/")).read_bytes(), checksum)
    return checksum


def _orbax() -> Any:
    """A checkpointer by which this process acts alone."""
    import orbax.checkpoint as ocp  # It takes a second to import, which a run need not wait for.

    index = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=index, active_processes={index})
    return ocp.Checkpointer(ocp.PyTreeCheckpointHandler(multiprocessing_options=alone), multiprocessing_options=alone)


def _write(arrays: dict[str, np.ndarray], state: Path) -> None:
    """By way of a local folder: orbax locks files and syncs folders, and fails on a mount that cannot."""
    with tempfile.TemporaryDirectory(prefix="jaxplore-") as local:
        # Orbax's storage layer reports a full disk as a ValueError.
        with writing(Path(local), (OSError, ValueError)):
            _orbax().save(source := Path(local, "state"), arrays)
        for file in filter(Path.is_file, source.rglob("*")):
            (target := state / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            if file.name == "commit_success.txt":
                target.write_text("")  # Orbax notes an absolute path there, which must not travel with a shared run.
            else:
                shutil.copyfile(file, target)


def _seal(state: Path, meta: dict[str, Any]) -> None:
    """Write `meta.json` beside the arrays, and bring all to the disk."""
    files = (path for path in state.rglob("*") if path.is_file() and path.name != "_CHECKPOINT_METADATA")
    meta = {**meta, "files": sorted(f"state/{path.relative_to(state).as_posix()}" for path in files)}
    for entry in [*state.rglob("*"), state]:
        sync(entry)
    (state.parent / "meta.json").write_text(json.dumps({**meta, "crc32": _checksum(state, meta)}))
    sync(state.parent / "meta.json")
    sync(state.parent)


@dataclass(frozen=True)
class Checkpoints:
    path: Path

    def updates(self) -> list[int]:
        """Newest first."""
        return sorted((int(entry.name) for entry in self.path.glob("*") if entry.name.isdecimal()), reverse=True)

    def save(self, checkpoint: Checkpoint, keep: int, every: int | None = None) -> None:
        """It appears whole or not at all, and older ones go only after it has: last those at multiples of `every`."""
        update, arrays, meta = checkpoint
        unfinished = self.path / f"{update}{_UNFINISHED}"
        with writing(self.path / str(update)):
            self._clear_unfinished()
            _write(arrays, unfinished / "state")
            _seal(unfinished / "state", meta)
            unfinished.rename(self.path / str(update))
            sync(self.path)
            older = self.updates()[2:]
            for old in sorted(older, key=lambda old: bool(every and old % every))[keep - 2 :]:
                (self.path / str(old)).rename(self.path / f"{old}{_UNFINISHED}")
            self._clear_unfinished()

    def _clear_unfinished(self) -> None:
        # NFS cannot remove a file that a reader has open, so that can wait.
        for folder in self.path.glob(f"[0-9]*{_UNFINISHED}"):
            shutil.rmtree(folder, ignore_errors=True)

    def _checked_meta(self, update: int) -> dict[str, Any]:
        folder = self.path.absolute() / str(update)
        meta = json.loads((folder / "meta.json").read_bytes())
        if meta.pop("crc32") != _checksum(folder / "state", meta):
            raise ValueError("the checksum differs")
        return meta | {"policy": migrations.upgraded_policy(meta.get("policy"))}

    def at(self, update: int) -> Checkpoint:
        try:
            meta = self._checked_meta(update)
        except _DAMAGE:
            raise UsageError(f"The checkpoint {self.path / str(update)} is damaged.") from None
        return self._read(update, meta)

    def _read(self, update: int, meta: dict[str, Any]) -> Checkpoint:
        arrays = _orbax().restore(self.path.absolute() / str(update) / "state")
        return Checkpoint(update, migrations.under_present_names(arrays), meta)

    def newest_meta(self) -> dict[str, Any] | None:
        """Of the newest that is whole, without its arrays."""
        for update in self.updates():
            with contextlib.suppress(*_DAMAGE):
                return self._checked_meta(update)
        return None

    def newest(self) -> Checkpoint | None:
        """The newest that is whole, or None where nothing is saved."""
        updates = self.updates()
        for index, update in enumerate(updates):
            try:
                meta = self._checked_meta(update)
            except _DAMAGE:
                continue
            if index:
                warn(f"The checkpoint {self.path / str(updates[0])} is damaged. Using {update}, an earlier one.")
            return self._read(update, meta)
        if updates:
            raise UsageError(f"Every checkpoint in {self.path} is damaged. Put back a copy, or start again elsewhere.")
        return None

    def set_aside_after(self, update: int) -> None:
        """Make way for a run that goes on from `update`."""
        with writing(self.path):
            for damaged in (newer for newer in self.updates() if newer > update):
                shutil.rmtree(self.path / f"{damaged}.damaged", ignore_errors=True)
                (self.path / str(damaged)).rename(self.path / f"{damaged}.damaged")
