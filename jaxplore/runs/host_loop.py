"""Train groups one after another, touching the host only between compiled chunks."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from jaxplore.config.files import to_yaml
from jaxplore.errors import Interrupted, RunError, UsageError, warn
from jaxplore.networks.agent import describe_policy
from jaxplore.runs import machine, processes
from jaxplore.runs.checkpoints import Checkpoint, Checkpoints
from jaxplore.runs.disk import replace_text
from jaxplore.runs.earlier_checkpoints import upgraded
from jaxplore.runs.folder import Group, RunFolder
from jaxplore.runs.metrics_file import MetricsFile
from jaxplore.runs.plan import Plan
from jaxplore.runs.progress import Progress
from jaxplore.runs.recorder import Recorder
from jaxplore.runs.signals import StopRequest
from jaxplore.training.batch import MAX_CHUNK, Batch
from jaxplore.training.flat import Flat
from jaxplore.training.trainer import Hyperparameters

_CHUNK_SECONDS = 1.0


def run_plan(plan: Plan, folder: RunFolder, progress: Progress, check_folder: Callable[[], None]) -> None:
    with contextlib.ExitStack() as stack:
        stop = stack.enter_context(StopRequest())

        def open_folder() -> list[Group]:
            stack.enter_context(folder.locked())
            check_folder()  # Another process may have had the folder since it was first checked.
            groups = plan.groups(folder.groups() if folder.is_started else [])
            earlier = folder.manifest().get("notices", []) if folder.is_started else []
            notices = list(dict.fromkeys([*earlier, *plan.config.notices]))
            folder.write_manifest(machine.provenance() | {"id": folder.run_id(), "notices": notices}, groups)
            replace_text(folder.config_file, to_yaml(plan.config.to_mapping()))
            return groups

        groups = processes.by_leader(open_folder)
        try:
            _HostLoop(plan, folder, groups, progress, stop).run()
        except RunError as error:
            error.folder = str(folder.path)
            raise


@dataclass
class _HostLoop:
    plan: Plan
    folder: RunFolder
    groups: list[Group]
    progress: Progress
    stop: StopRequest

    def run(self) -> None:
        index = 0
        while index < len(self.groups):
            group, began = self.groups[index], time.monotonic()
            self._stop_if(processes.largest(self.stop.signal))
            checkpoint = processes.by_leader(Checkpoints(self.folder.checkpoints(group)).newest)
            if not checkpoint and (parts := self.plan.narrowed(group)) != [group]:
                self.groups[index : index + 1] = parts
                processes.by_leader(lambda: self.folder.write_manifest(self.folder.manifest(), self.groups))
                continue
            name = group.agents[0][0]
            if not checkpoint or checkpoint.update < self.plan.config.variants[name].updates:
                self._announce(index, checkpoint)
                metrics = MetricsFile(self.folder.metrics_file, self.plan.columns)
                envs = self.plan.batch(group).trainer.envs
                with (
                    Recorder(self.folder, self.plan.config, group, metrics, self.progress) as recorder,
                    envs.running(len(group.agents), checkpoint.update if checkpoint else 0) as check_envs,
                ):
                    self._train(group, recorder, checkpoint, began, check_envs)
            index += 1

    def _stop_if(self, signal: int) -> None:
        if signal:
            raise Interrupted(signal, str(self.folder.path))

    def _announce(self, index: int, checkpoint: Checkpoint | None) -> None:
        agents = self.groups[index].agents
        variant = self.plan.config.variants[agents[0][0]]
        learner = variant.learner
        frames = checkpoint.update * learner.frames_per_update if checkpoint else 0
        self.progress.say(
            f"[{index + 1}/{len(self.groups)}] " * (len(self.groups) > 1)
            + f"{variant.bonus.name} with {learner.name} on {variant.env.id}"
            + f", {len(agents)} agents" * (len(agents) > 1)
            + f", resuming at frame {frames:,}" * (frames > 0)
        )
        if frames + learner.frames_per_update > (learner.decay_frames or 0) > 0 == learner.final_lr_fraction and frames:
            warn(
                f"The learning rate reached zero at frame {learner.decay_frames:,}, so more frames teach nothing. "
                "To leave room for more, start a run with a larger learner.decay_frames."
            )

    def _starting_state(
        self, group: Group, batch: Batch, hyperparameters: Hyperparameters, checkpoint: Checkpoint | None
    ) -> Flat:
        if checkpoint and not batch.trainer.variant.env.runs_on_host:
            return _restored(batch, checkpoint)
        explorer = batch.trainer.explorer
        explorer_params = batch.stack([explorer and explorer.params_for(seed) for _, seed in group.agents])
        fresh = batch.start(hyperparameters, explorer_params)
        if not checkpoint:
            return fresh
        warn("A checkpoint cannot hold a simulator's episodes, so the run goes on with fresh ones.")
        return _restored(batch, checkpoint) | {name: x for name, x in fresh.items() if name in batch.shapes.actor_names}

    def _train(
        self,
        group: Group,
        recorder: Recorder,
        checkpoint: Checkpoint | None,
        began: float,
        check_envs: Callable[[], None],
    ) -> None:
        config, batch = self.plan.config, self.plan.batch(group)
        variant = config.variants[group.agents[0][0]]
        hyperparameters = batch.stack([Hyperparameters.of(config.variants[name], seed) for name, seed in group.agents])
        state = self._starting_state(group, batch, hyperparameters, checkpoint)
        update = checkpoint.update if checkpoint else 0
        began -= checkpoint.meta["seconds"] if checkpoint else 0
        processes.by_leader(partial(recorder.begin, batch.shapes.columns, checkpoint))
        batch.compile(start=False)  # Here, so that it does not count toward the first chunk's speed.

        every = max(1, (config.checkpoint.every_frames or 2**62) // variant.learner.frames_per_update)
        length, saved_at = 1, time.monotonic()
        while update < variant.updates:
            length = min(length, variant.updates - update, every - update % every)
            started = time.perf_counter()
            state, metrics = batch.advance(state, hyperparameters, length)
            check_envs()
            duration, update = time.perf_counter() - started, update + length
            processes.by_leader(partial(recorder.record, metrics, update, time.monotonic() - began, duration))

            signal = processes.largest(self.stop.signal)
            is_overdue = processes.largest(time.monotonic() - saved_at >= config.checkpoint.every_seconds)
            if signal or is_overdue or update % every == 0 or update == variant.updates:
                meta = {
                    "seconds": time.monotonic() - began,
                    "policy": describe_policy(batch.trainer.policy),
                }
                processes.by_leader(partial(recorder.save, Checkpoint(update, batch.to_host(state), meta)))
                saved_at = time.monotonic()
            self._stop_if(signal)
            length = processes.largest(int(np.clip(length * _CHUNK_SECONDS / duration, 1, MAX_CHUNK)))


def _restored(batch: Batch, checkpoint: Checkpoint) -> Flat:
    arrays = upgraded(checkpoint.arrays, batch.shapes.arrays)
    for name, shape in batch.shapes.arrays.items():
        if name not in arrays or arrays[name].shape[1:] != shape.shape:
            raise UsageError(f"Cannot resume: the code has changed, and the checkpoint's {name} no longer fits it.")
    return batch.from_host({name: arrays[name] for name in batch.shapes.arrays})
