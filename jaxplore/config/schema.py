"""A whole experiment: its variants, its seeds, and how it is run."""

import itertools
from typing import Annotated, Any, Literal

from pydantic import Field, SerializeAsAny, field_validator

from jaxplore.config.bonuses import BonusOptions
from jaxplore.config.env_options import EnvOptions
from jaxplore.config.learners import LearnerOptions
from jaxplore.config.networks import NetworkOptions
from jaxplore.config.options import Count, Frames, Options, Positive

MAX_MEMBERS = 65_536


class Variant(Options):
    """Everything that decides what one seed learns."""

    frames: Frames = 1_000_000
    """The budget per seed. It rounds down to whole updates, at least one."""
    task_agnostic: bool = False
    """Learns from the bonus alone, in episodes that go on past the goal. Returns are still recorded."""
    explorer: str | None = None
    """A run folder whose frozen policy adds its logits to this one's."""
    explorer_variant: str | None = None
    """Which of that run's variants, if it has several."""
    env: SerializeAsAny[EnvOptions]
    bonus: SerializeAsAny[BonusOptions]
    learner: SerializeAsAny[LearnerOptions]
    network: NetworkOptions = NetworkOptions()

    @property
    def updates(self) -> int:
        return max(1, self.frames // self.learner.frames_per_update)


class LogOptions(Options):
    every_frames: Frames = 25_000
    """`metrics.csv` gains a row per seed at least this often, or on every update if that is longer."""
    tensorboard: bool = False
    """Also writes event files under `tensorboard/` in the run folder."""
    wandb: bool = False
    """Also logs to Weights & Biases, one run per variant and seed. `WANDB_*` variables apply."""
    progress: bool = True
    """Shows progress while training."""


class CheckpointOptions(Options):
    every_frames: Frames | None = None
    """Also saves after this many frames."""
    every_seconds: Positive = 60.0
    """Saves after this long. A run always saves when it ends or is stopped."""
    keep: Annotated[int, Field(ge=2)] = 2
    """How many checkpoints of each group stay on disk."""


class DeviceOptions(Options):
    split: Literal["seeds", "envs"] = "seeds"
    """Spreads seeds and variants over the devices, or runs one at a time with its environments spread."""
    batch: Count | None = None
    """The most seeds and variants that one device computes at once. By default an accelerator takes as many as fit
    in its memory, and a CPU core takes its own in turn."""
    distributed: bool = False
    """Joins other processes through `jax.distributed`."""


class RunOptions(Options):
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = (0,)
    """Every variant runs once with each. `0-4` is a range."""
    log: LogOptions = LogOptions()
    checkpoint: CheckpointOptions = CheckpointOptions()
    devices: DeviceOptions = DeviceOptions()

    @field_validator("seeds", mode="before")
    @classmethod
    def _expand_ranges(cls, seeds: Any) -> Any:
        expanded: list[Any] = []
        for seed in seeds or ():
            first, _, last = (part.strip() for part in str(seed).partition("-"))
            is_range = first.isdecimal() and last.isdecimal() and int(first) <= int(last)
            expanded += range(int(first), int(last) + 1)[: MAX_MEMBERS + 1] if is_range else [seed]
        return expanded

    @field_validator("seeds")
    @classmethod
    def _are_distinct(cls, seeds: tuple[int, ...]) -> tuple[int, ...]:
        if not seeds:
            raise ValueError("give at least one seed.")
        ordered = sorted(seeds)
        if repeated := [a for a, b in itertools.pairwise(ordered) if a == b]:
            raise ValueError(f"seed {repeated[0]} is repeated.")
        return seeds


class Config(RunOptions):
    """A resolved config: presets, sweeps and defaults are spelled out into variants."""

    variants: dict[str, Variant]

    def to_mapping(self) -> dict[str, Any]:
        """What `config.yaml` holds. Resolving it gives this config again."""
        mapping = self.model_dump(mode="json")
        if list(self.variants) == ["default"]:
            return {**mapping.pop("variants")["default"], **mapping}
        return mapping
