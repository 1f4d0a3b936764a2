"""`train`: check the config against its run folder, then run."""

import datetime
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxplore.config.layers import RUN_KEYS, Source, flatten
from jaxplore.errors import UsageError, warn
from jaxplore.runs import machine, processes
from jaxplore.runs.config import Config, resolve
from jaxplore.runs.continuation import as_resumed, as_started
from jaxplore.runs.folder import RunFolder
from jaxplore.runs.host_loop import run_plan
from jaxplore.runs.plan import Plan
from jaxplore.runs.progress import Progress
from jaxplore.runs.run import Run
from jaxplore.runs.sinks import sink_classes


def train(
    config: Source | Config = None, *, out: str | Path | None = None, resume: bool = False, **overrides: Any
) -> Run:
    """Do what `jaxplore train` does.

    `config` is a preset's name, a YAML file or a mapping. `overrides` are its top-level keys, such as
    `bonus="rnd"`, `seeds=[0, 1]`, `learner={"lr": 3e-4}` or `sweep={"bonus.lam": [0.1, 1]}`.
    """
    return train_with(config, [overrides], out, resume)


def train_with(
    source: Source | Config,
    overrides: Sequence[Mapping[str, Any]],
    out: str | Path | None,
    resume: bool,
    before_devices: Callable[[Config], None] = lambda config: None,
) -> Run:
    config, named_out = resolve(source, *overrides)
    out = named_out if out is None else out
    if out is None and resume:
        raise UsageError("--resume needs --out, the folder of the run.")
    folder = RunFolder(_fresh_path(config) if out is None else Path(out).expanduser())
    keys = {key.split(".")[0] for override in overrides for key in flatten(override)}
    inherits = source is None and keys <= {"frames", *RUN_KEYS[1:]}

    def settle() -> Config:
        folder.check_usable(resume)
        if not folder.is_started:
            return as_started(config)
        saved = resolve(folder.config_file)[0]
        wanted = resolve(saved if inherits else source, *overrides, first_format=folder.first_format())[0]
        return as_resumed(wanted, saved)

    # Among several processes only the leader may look at the folder, and the leader is not known before they join.
    settled = config if config.devices.distributed else settle()
    for notice in settled.notices:
        warn(notice)
    sink_classes(settled.log)
    for variant in settled.variants.values():
        if variant.explorer:
            Run(variant.explorer)._variant(variant.explorer_variant)
    before_devices(settled)

    if settled.devices.distributed:
        processes.join()
        folder = RunFolder(Path(processes.by_leader(lambda: str(folder.path))))
        settled = resolve(processes.by_leader(lambda: settle().to_mapping()))[0]

    def check_folder() -> None:
        if settle().to_mapping() != settled.to_mapping():
            raise UsageError(f"Another process has changed {folder.path}.")

    machine.use_compilation_cache()
    machine.warn_of_idle_gpu()
    progress = Progress(settled.log.progress and processes.is_leader())
    progress.say(f"Device: {machine.describe_devices()}. Run folder: {folder.path}")
    run_plan(Plan(settled), folder, progress, check_folder)
    return processes.by_leader(lambda: Run(folder.path))


def _fresh_path(config: Config) -> Path:
    variants = config.variants.values()
    parts = [{variant.env.id for variant in variants}, {variant.bonus.name for variant in variants}]
    words = [re.sub(r"^MiniGrid-|-v\d$|.*:", "", part.pop()) for part in parts if len(part) == 1]
    stem = "-".join([*(re.sub(r"\W+", "-", word) for word in words), f"{datetime.datetime.now():%Y%m%d-%H%M%S}"])
    path, attempt = Path("runs", stem), 1
    while path.exists():
        attempt += 1
        path = Path("runs", f"{stem}-{attempt}")
    return path
