"""A group's checkpoints: `<update>/state` holds the arrays, through orbax, and `<update>/meta.json` the rest."""

import json
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxplore.errors import UsageError, warn
from jaxplore.runs.disk import sync, writing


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


def _seal(state: Path, meta: dict[str, Any]) -> None:
    """Write `meta.json` beside the arrays, and bring all to the disk, which orbax leaves to chance."""
    files = (path for path in state.rglob("*") if path.is_file() and path.name != "_CHECKPOINT_METADATA")
    meta = {**meta, "files": sorted(f"state/{path.relative_to(state).as_posix()}" for path in files)}
    (state.parent / "meta.json").write_text(json.dumps({**meta, "crc32": _checksum(state, meta)}))
    for entry in [*state.parent.rglob("*"), state.parent]:
        sync(entry)


def _orbax() -> tuple[Any, Any]:
    """The module, and the options by which this process acts alone."""
    import orbax.checkpoint as ocp  # It takes a second to import, which a run need not wait for.

    index = jax.process_index()
    return ocp, ocp.options.MultiprocessingOptions(primary_host=index, active_processes={index})


@dataclass(frozen=True)
class Checkpoints:
    path: Path

    def updates(self) -> list[int]:
        """Newest first."""
        return sorted((int(entry.name) for entry in self.path.glob("*") if entry.name.isdecimal()), reverse=True)

    def save(self, checkpoint: Checkpoint, keep: int) -> None:
        """It appears whole or not at all, and older ones go only after it has."""
        update, arrays, meta = checkpoint
        ocp, alone = _orbax()

        class Sealing(ocp.PyTreeCheckpointHandler):  # type: ignore[name-defined]
            def finalize(self, directory: Any) -> None:
                super().finalize(directory)
                _seal(Path(directory), meta)

        handlers = ocp.handlers.DefaultCheckpointHandlerRegistry()
        handlers.add("state", ocp.args.PyTreeSave, Sealing(multiprocessing_options=alone))
        options = ocp.CheckpointManagerOptions(
            max_to_keep=keep,
            create=False,
            cleanup_tmp_directories=True,
            enable_async_checkpointing=False,
            multiprocessing_options=alone,
            save_root_metadata=False,
        )
        # Orbax's storage layer reports a full disk as a ValueError.
        with writing(self.path / str(update), (OSError, ValueError)):
            self.path.mkdir(parents=True, exist_ok=True)
            with ocp.CheckpointManager(self.path.absolute(), options=options, handler_registry=handlers) as saver:
                saver.save(update, args=ocp.args.Composite(state=ocp.args.PyTreeSave(arrays)), force=True)
            # Orbax notes the folder's absolute path there, which must not travel with a shared run.
            for note in self.path.glob(f"{update}/**/commit_success.txt"):
                note.write_text("")
            sync(self.path)

    def _checked_meta(self, update: int) -> dict[str, Any]:
        folder = self.path.absolute() / str(update)
        meta = json.loads((folder / "meta.json").read_bytes())
        if meta.pop("crc32") != _checksum(folder / "state", meta):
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
            ocp, alone = _orbax()
            reader = ocp.Checkpointer(
                ocp.PyTreeCheckpointHandler(multiprocessing_options=alone), multiprocessing_options=alone
            )
            return Checkpoint(update, reader.restore(self.path.absolute() / str(update) / "state"), meta)
        if updates:
            raise UsageError(f"Every checkpoint in {self.path} is damaged. Delete that folder to start it again.")
        return None

    def set_aside_after(self, update: int) -> None:
        """Make way for a run that goes on from `update`."""
        with writing(self.path):
            for unfinished in self.path.glob("*.partial"):  # What a kill left of a save by an earlier release.
                shutil.rmtree(unfinished)
            for damaged in (newer for newer in self.updates() if newer > update):
                shutil.rmtree(self.path / f"{damaged}.damaged", ignore_errors=True)
                (self.path / str(damaged)).rename(self.path / f"{damaged}.damaged")
