"""Train groups one after another, touching the host only between compiled chunks."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from jaxplore.errors import Interrupted, RunError, UsageError, warn
from jaxplore.networks.agent import describe_policy
from jaxplore.runs import machine, processes, transfer
from jaxplore.runs.checkpoints import Checkpoint, Checkpoints
from jaxplore.runs.code_copies import keep_copies
from jaxplore.runs.config import Config
from jaxplore.runs.earlier_checkpoints import upgraded
from jaxplore.runs.folder import Group, RunFolder
from jaxplore.runs.gaps import read_with_gaps
from jaxplore.runs.lock import locked
from jaxplore.runs.metrics_file import MetricsFile
from jaxplore.runs.opening import open_folder
from jaxplore.runs.plan import Plan
from jaxplore.runs.progress import Progress
from jaxplore.runs.recorder import Recorder
from jaxplore.runs.signals import StopRequest
from jaxplore.training.batch import MAX_CHUNK, Batch
from jaxplore.training.flat import Flat
from jaxplore.training.trainer import Hyperparameters

_CHUNK_SECONDS = 1.0


def run_plan(plan: Plan, folder: RunFolder, progress: Progress, saved_config: Callable[[], Config | None]) -> None:
    """`saved_config` checks the folder again, since another process may have had it, and gives its run's config."""
    with contextlib.ExitStack() as stack:
        stop = stack.enter_context(StopRequest())

        def take_folder() -> tuple[list[Group], str | None]:
            stack.enter_context(locked(folder.path))
            return open_folder(plan, folder, saved_config())

        def warn_of_new_gaps() -> None:
            if (gaps := read_with_gaps(folder)[1]) and gaps != known_gaps:
                warn(gaps)

        groups, known_gaps = processes.by_leader(take_folder)
        if plan.config.devices.split == "seeds" and processes.is_leader():
            machine.warn_of_spare_devices(max(len(group.agents) for group in groups))
        try:
            _HostLoop(plan, folder, groups, progress, stop).run()
        except RunError as error:
            error.folder = str(folder.path)
            raise
        processes.by_leader(warn_of_new_gaps)


@dataclass
class _HostLoop:
    plan: Plan
    folder: RunFolder
    groups: list[Group]
    progress: Progress
    stop: StopRequest

    def run(self) -> None:
        index, has_copies = 0, False
        while index < len(self.groups):
            group, began = self.groups[index], time.monotonic()
            self._stop_if(processes.largest(self.stop.signal))
            checkpoint = self._newest(group)
            if not checkpoint and (parts := self.plan.narrowed(group)) != [group]:
                self.groups[index : index + 1] = parts
                processes.by_leader(lambda: self.folder.write_manifest(self.folder.manifest(), self.groups))
                continue
            updates = self.plan.config.variants[group.agents[0][0]].updates
            has_work = not checkpoint or checkpoint.update < updates
            metrics = MetricsFile(self.folder.metrics_file, self.plan.columns)
            with Recorder(self.folder, self.plan.config, group, metrics, self.progress) as recorder:
                if has_work:
                    if not has_copies:  # Not before: a finished run stays tied to the code that trained it.
                        processes.by_leader(self._keep_copies)
                        has_copies = True
                    self._announce(index, checkpoint)
                    envs = self.plan.batch(group).trainer.envs
                    with envs.running(len(group.agents), checkpoint.update if checkpoint else 0) as check_envs:
                        self._train(group, recorder, checkpoint, began, check_envs)
                processes.by_leader(partial(recorder.finish, has_work))
            index += 1

    def _keep_copies(self) -> None:
        keep_copies(self.folder, [self.plan.config.to_mapping(), *map(describe_policy, self.plan.policies())])

    def _newest(self, group: Group) -> Checkpoint | None:
        """Its arrays stay with the leader."""
        whole = []

        def read() -> Checkpoint | None:
            whole.append(Checkpoints(self.folder.checkpoints(group)).newest())
            return whole[0] and whole[0]._replace(arrays={})

        outline = processes.by_leader(read)
        return whole[0] if whole else outline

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
                processes.by_leader(partial(recorder.save, Checkpoint(update, transfer.gathered(batch, state), meta)))
                processes.by_leader(partial(self.folder.add_notices, batch.trainer.envs.notices))
                saved_at = time.monotonic()
            self._stop_if(signal)
            length = processes.largest(int(np.clip(length * _CHUNK_SECONDS / duration, 1, MAX_CHUNK)))


def _restored(batch: Batch, checkpoint: Checkpoint) -> Flat:
    fitting: Flat = {}

    def fit() -> None:
        arrays = upgraded(checkpoint.arrays, batch.shapes.arrays)
        for name, shape in batch.shapes.arrays.items():
            if name not in arrays or arrays[name].shape[1:] != shape.shape:
                raise UsageError(f"Cannot resume: the code has changed, and the checkpoint's {name} no longer fits it.")
            fitting[name] = arrays[name]

    processes.by_leader(fit)
    return transfer.scattered(batch, fitting)
