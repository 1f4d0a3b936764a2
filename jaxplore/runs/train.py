"""`train`: check the config against its run folder, then run."""

import contextlib
import datetime
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxplore.config import plugins
from jaxplore.config.layers import RUN_KEYS, Source, flatten
from jaxplore.errors import UsageError, warn
from jaxplore.runs import machine, processes
from jaxplore.runs.callback import Callback
from jaxplore.runs.code_copies import redefined
from jaxplore.runs.config import Config, resolve
from jaxplore.runs.continuation import as_resumed, as_started
from jaxplore.runs.folder import RunFolder
from jaxplore.runs.history import history_of
from jaxplore.runs.host_loop import run_plan
from jaxplore.runs.metrics_file import Row
from jaxplore.runs.own_code import OwnCode, edit_refusal
from jaxplore.runs.plan import Plan
from jaxplore.runs.progress import Progress
from jaxplore.runs.run import Run
from jaxplore.runs.sinks import sink_classes
from jaxplore.runs.wide_batch import WIDE_BATCH, suited_to


def train(
    config: Source | Config = None,
    *,
    out: str | Path | None = None,
    resume: bool = False,
    trust: bool = False,
    accept_edits: bool = False,
    callback: Callable[[Row], Any] | None = None,
    **overrides: Any,
) -> Run:
    """Do what `jaxplore train` does.

    `config` is a preset's name, a YAML file or a mapping. `overrides` are its top-level keys, such as
    `bonus="rnd"`, `seeds=[0, 1]`, `learner={"lr": 3e-4}` or `sweep={"bonus.lam": [0.1, 1]}`.
    `trust` lets code run that lies inside a run folder: the one resumed, an explorer's, or that of `config`.
    `accept_edits` resumes a run although your own bonus, task or encoder has been edited since it trained.
    `callback` gets each row of `metrics.csv` as a dict, with NaN for an empty cell. When it returns True or raises, the
    run saves and stops there.
    """
    if callback is not None and not callable(callback):
        raise UsageError(f"callback must be a function of one row of metrics, not {callback!r}.")
    watcher = Callback(callback) if callback else None
    return train_with(config, [overrides], out, resume, trust=trust, accept_edits=accept_edits, callback=watcher)


def train_with(
    source: Source | Config,
    overrides: Sequence[Mapping[str, Any]],
    out: str | Path | None,
    resume: bool,
    before_devices: Callable[[Config], None] = lambda config: None,
    trust: bool = False,
    accept_edits: bool = False,
    callback: Callback | None = None,
) -> Run:
    plugins.forget_edited()
    with contextlib.ExitStack() as stack:
        guarded: set[Path] = set()

        def guard(folder: RunFolder, is_resumed: bool) -> None:
            """From here on, the names in the config are those of this run."""
            if folder.is_started and folder.path.resolve() not in guarded:
                guarded.add(folder.path.resolve())
                folder.saved_config()
                code = OwnCode(folder, trust, refuses_edits=is_resumed and not accept_edits)
                code.admit_simulators()
                stack.enter_context(code.guarding())

        resumed = RunFolder(Path(out).expanduser()) if resume and out is not None else None
        if origin := _run_of(source) or resumed:
            guard(origin, bool(resumed and resumed.path.resolve() == origin.path.resolve()))
        config, named_out = resolve(source, *overrides, first_format=resumed.first_format() if resumed else None)
        out = named_out if out is None else out
        if out is None and resume:
            raise UsageError("--resume needs --out, the folder of the run.")
        folder = RunFolder(_fresh_path(config) if out is None else Path(out).expanduser())
        if resume and folder.is_started:
            guard(folder, True)
            if not accept_edits and (changed := redefined(folder)):
                raise edit_refusal(f"the definition of {changed[0]}", folder)
        return _train(source, overrides, config, folder, resume, before_devices, trust, callback)


def _run_of(source: Source | Config) -> RunFolder | None:
    """The run whose `config.yaml` is the source, if it is one."""
    if not isinstance(source, str | Path):
        return None
    folder = RunFolder(Path(source).expanduser().parent)
    is_run = folder.metrics_file.exists() or (folder.path / "checkpoints").exists()
    return folder if is_run and Path(source).name == folder.config_file.name else None


def _train(
    source: Source | Config,
    overrides: Sequence[Mapping[str, Any]],
    config: Config,
    folder: RunFolder,
    resume: bool,
    before_devices: Callable[[Config], None],
    trust: bool,
    callback: Callback | None,
) -> Run:
    keys = {key.split(".")[0] for override in overrides for key in flatten(override)}
    inherits = source is None and keys <= {"frames", *RUN_KEYS[1:]}

    def settle(platform: str) -> Config:
        folder.check_usable(resume)
        if not folder.is_started:
            return as_started(suited_to(platform, config, bool(source), overrides))
        saved, base = resolve(folder.config_file)[0], source or (WIDE_BATCH if folder.chose_wide_batch() else None)
        wanted = resolve(saved if inherits else base, *overrides, first_format=folder.first_format())[0]
        return as_resumed(wanted, saved, folder.first_format())

    # Among several processes only the leader may look at the folder, and the leader is not known before they join.
    # Nor is the device, since asking for it would start JAX before its devices are set up.
    settled = config if config.devices.distributed else settle("cpu")
    for notice in (said := settled.notices):
        warn(notice)
    sink_classes(settled.log)
    for variant in settled.variants.values():
        variant.env.prepare_devices()
        if variant.explorer:
            Run(variant.explorer)._variant(variant.explorer_variant)
    before_devices(settled)

    if settled.devices.distributed:
        processes.join()
        machine.warn_of_unclaimed_gpus(processes.devices_of_this_host())
        folder = RunFolder(Path(processes.by_leader(lambda: str(folder.path))))
    platform = machine.platform()
    if settled.devices.distributed:
        settled = _of_the_leader(lambda: settle(platform))
    elif platform != "cpu":
        settled = settle(platform)
    for notice in settled.notices:
        if notice not in said:
            warn(notice)

    def saved_config() -> Config | None:
        if settle(platform).to_mapping() != settled.to_mapping():
            raise UsageError(f"Another process has changed {folder.path}.")
        return resolve(folder.config_file)[0] if folder.is_started else None

    machine.use_compilation_cache()
    machine.warn_of_idle_gpu()
    progress = Progress(settled.log.progress and processes.is_leader())
    progress.say(f"Device: {machine.describe_devices()}. Run folder: {folder.path}")
    plan = Plan(settled, trust, processes.by_leader(lambda: history_of(folder, settled)))
    run_plan(plan, folder, progress, saved_config, callback)
    return processes.by_leader(lambda: Run(folder.path, trust))


def _of_the_leader(settle: Callable[[], Config]) -> Config:
    """It travels as a mapping, since a config may hold classes that cannot be pickled."""

    def in_parts() -> tuple[dict[str, Any], dict[str, Any]]:
        config = settle()
        return config.to_mapping(), {"notices": config.notices, "chose_wide_batch": config.chose_wide_batch}

    mapping, unsaved = processes.by_leader(in_parts)
    return resolve(mapping)[0].model_copy(update=unsaved)


def _fresh_path(config: Config) -> Path:
    variants = config.variants.values()
    parts = [
        {"mixture" if len(each.env.each_task()) > 1 else each.env.id for each in variants},
        {variant.bonus.name for variant in variants},
    ]
    words = [re.sub(r"^MiniGrid-|-v\d$|.*:", "", part.pop()) for part in parts if len(part) == 1]
    stem = "-".join([*(re.sub(r"\W+", "-", word) for word in words), f"{datetime.datetime.now():%Y%m%d-%H%M%S}"])
    path, attempt = Path("runs", stem), 1
    while path.exists():
        attempt += 1
        path = Path("runs", f"{stem}-{attempt}")
    return path
