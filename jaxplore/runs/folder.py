"""A run folder: where things lie in it, and who may write to it."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from jaxplore.errors import UsageError
from jaxplore.runs.disk import PARTIAL, replace_text

FORMAT_VERSION = 3
_LOCK = ".lock"


class Group(NamedTuple):
    """Seeds and variants that train together, and share their checkpoints."""

    name: str
    agents: tuple[tuple[str, int], ...]
    """(variant, seed)."""
    width: int
    """How many run under one `vmap`. It affects the last bits of results, so it is kept for good."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def manifest_file(self) -> Path:
        return self.path / "manifest.json"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.csv"

    def checkpoints(self, group: Group) -> Path:
        return self.path / "checkpoints" / group.name

    @property
    def is_started(self) -> bool:
        return self.manifest_file.is_file() and self.config_file.is_file()

    def manifest(self) -> dict[str, Any]:
        if not self.path.is_dir():
            raise UsageError(f"There is no run folder at {self.path}.")
        if not self.manifest_file.is_file():
            raise UsageError(f"{self.path} is not a run folder: it has no manifest.json.")
        try:
            manifest = json.loads(self.manifest_file.read_bytes())
            is_newer = manifest["format_version"] > FORMAT_VERSION
        except (OSError, ValueError, KeyError, TypeError):
            raise UsageError(f"{self.manifest_file} is damaged, or is not jaxplore's.") from None
        if is_newer:
            raise UsageError(
                f"{self.path} has format version {manifest['format_version']}, and this jaxplore reads up to "
                f"{FORMAT_VERSION}. Upgrade jaxplore."
            )
        return manifest

    def run_id(self) -> str:
        return self.manifest()["id"] if self.manifest_file.exists() else uuid.uuid4().hex

    def first_format(self) -> int:
        """The format under which the run began. Resuming rewrites the folder in the current one."""
        return self.manifest().get("first_format", 1) if self.is_started else FORMAT_VERSION

    def groups(self) -> list[Group]:
        return [
            Group(group["name"], tuple(map(tuple, group["members"])), group["width"])
            for group in self.manifest()["groups"]
        ]

    def write_manifest(self, manifest: dict[str, Any], groups: list[Group]) -> None:
        whole = {
            **manifest,
            "format_version": FORMAT_VERSION,
            "first_format": self.first_format(),
            "groups": [{"name": name, "members": agents, "width": width} for name, agents, width in groups],
        }
        replace_text(self.manifest_file, json.dumps(whole, indent=1) + "\n")

    def check_usable(self, resume: bool) -> None:
        """Refuse a folder that holds anything but the run to resume."""
        try:
            names = {entry.name for entry in self.path.iterdir()} - {_LOCK, self.manifest_file.name + PARTIAL}
        except FileNotFoundError:
            return
        except OSError as error:
            raise UsageError(f"Cannot use {self.path} as a run folder: {error.strerror}.") from None
        if names and not resume:
            advice = "Continue its run with --resume, or choose" if self.manifest_file.exists() else "Choose"
            raise UsageError(f"{self.path} is not empty. {advice} another --out.")
        if names and self.manifest() and not self.is_started and (self.path / "checkpoints").exists():
            raise UsageError(f"Cannot resume: {self.config_file} is missing.")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system holds the lock, so a dead process's is already free."""
        lock = filelock.FileLock(self.path / _LOCK, blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise UsageError(f"Another process is writing to {self.path}.") from None
        except OSError as error:
            raise UsageError(f"Cannot use {self.path} as a run folder: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()
