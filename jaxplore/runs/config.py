"""A whole experiment, checked: its variants, its seeds, and how it is run."""

import itertools
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from jaxplore.config.layers import Source, read_experiment
from jaxplore.config.options import Count, Frames, Options, Positive, validate
from jaxplore.errors import UsageError
from jaxplore.training.variant import Variant, variant_from

MAX_AGENTS = 65_536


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
            expanded += range(int(first), int(last) + 1)[: MAX_AGENTS + 1] if is_range else [seed]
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
    notices: tuple[str, ...] = Field((), exclude=True)
    """How it was read, where that may surprise. `train` says these, and keeps them in the manifest."""

    def to_mapping(self) -> dict[str, Any]:
        """What `config.yaml` holds. Resolving it gives this config again."""
        mapping = self.model_dump(mode="json")
        if list(self.variants) == ["default"]:
            return {**mapping.pop("variants")["default"], **mapping}
        return mapping


def resolve(
    source: Source | Config = None, *overrides: Mapping[str, Any], first_format: int | None = None
) -> tuple[Config, str | None]:
    """The config that a preset, file or mapping describes under `overrides`, and the `out` that it names.

    A run that began under an earlier `first_format` keeps the defaults of that time.
    """
    experiment = read_experiment(source.to_mapping() if isinstance(source, Config) else source, overrides)
    run_settings = experiment.run_settings()
    out = run_settings.pop("out", None)
    run = validate(RunOptions, run_settings)
    names, points = list(experiment.variants) or [""], experiment.sweep_points()
    if (agents := len(names) * len(points) * len(run.seeds)) > MAX_AGENTS:
        raise UsageError(f"Variants times seeds make {agents:,} or more agents. The limit is {MAX_AGENTS:,}.")

    variants: dict[str, Variant] = {}
    for name, point in itertools.product(names, points):
        settings = experiment.variant_settings(name, point)
        try:
            variant = variant_from(settings, experiment.notices.append, first_format)
        except UsageError as error:
            raise UsageError(f"Variant {name!r}: {error}" if name else str(error)) from None
        label = ",".join(filter(None, [name, *(_label(key, variant) for key in point)])) or "default"
        if label in variants:
            raise UsageError(f"The sweep repeats {label}.")
        if variant.env.runs_on_host and (run.devices.distributed or run.devices.split == "envs"):
            raise UsageError(
                f"{variant.env.id} runs beside one device, so devices.distributed and .split cannot apply."
            )
        variants[label] = variant
    notices = tuple(dict.fromkeys(experiment.notices))
    return Config.model_construct(**dict(run), variants=variants, notices=notices), None if out is None else str(out)


def _label(key: str, variant: Variant) -> str:
    value: Any = variant.model_dump()
    for name in key.split("."):
        value = value and {field.casefold(): held for field, held in value.items()}.get(name)
    text = "x".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return f"{key}={text.removesuffix('.0') if isinstance(value, float) else text}"
