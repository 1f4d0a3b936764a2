"""From presets, files, flags and sweeps to a checked Config.

Every source becomes a layer of dotted keys. Later layers win: bases, the file, a variant, flags, a sweep.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jaxplore.config.bonuses import CountOptions, LearnedOptions, bonus_options
from jaxplore.config.earlier import migrated, with_defaults_of
from jaxplore.config.envs import check_sensors, env_options, env_settings
from jaxplore.config.files import locate, read_yaml
from jaxplore.config.learners import learner_options
from jaxplore.config.options import Options, split_list, validate
from jaxplore.config.plugins import describe
from jaxplore.config.schema import MAX_MEMBERS, Config, RunOptions, Variant
from jaxplore.config.simulators import HostOptions
from jaxplore.errors import UsageError, unknown

Layer = dict[str, Any]
Source = str | Path | Mapping[str, Any] | Config | None

_NAME_KEYS = {"env": "env.id", "bonus": "bonus.name", "learner": "learner.name"}
_MAX_VARIANTS = 1024
_MAX_DEPTH = 6


@dataclass
class _Experiment:
    layers: list[Layer] = field(default_factory=list)
    variants: dict[str, list[Layer]] = field(default_factory=dict)
    sweep: Layer = field(default_factory=dict)


def flatten(mapping: Mapping[str, Any], prefix: str = "") -> Layer:
    """Nested sections as dotted, lower-case keys. `bonus: rnd` is short for `bonus.name: rnd`."""
    if prefix.count(".") > _MAX_DEPTH:
        raise UsageError(f"{prefix[:-1]} is nested too deeply to be a key.")
    flat: Layer = {}
    for name, value in mapping.items():
        key = prefix + str(name).strip().casefold().replace("-", "_")
        if isinstance(value, Options):
            value = env_settings(value) if key == "env" else _object_settings(key, value)
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{key}.")
        elif value is not None or key not in (*_NAME_KEYS, "network", *RunOptions.model_fields):
            flat[_NAME_KEYS.get(key, key)] = value
    return flat


def _object_settings(key: str, instance: Options) -> dict[str, Any]:
    settings = instance.model_dump()
    if key == "bonus" and (not settings.get("name") or ":" in settings["name"]):
        name, _ = describe(instance)
        return {**instance.model_dump(exclude_unset=True), "name": name}
    return settings


def _nest(layer: Layer) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in layer.items():
        *sections, name = key.split(".")
        parent = nested
        for section in sections:
            parent = parent.setdefault(section, {})
            if not isinstance(parent, dict):
                raise UsageError(f"{key} cannot be set, because {section} has a value of its own.")
        parent[name] = value
    return nested


def _read(source: Source, folder: Path = Path(), reading: tuple[Path, ...] = ()) -> _Experiment:
    if isinstance(source, str | Path):
        path = locate(source, folder)
        if path.resolve() in reading:
            raise UsageError(f"{path} is its own base.")
        return _read(read_yaml(path), path.parent, (*reading, path.resolve()))
    mapping = source.to_mapping() if isinstance(source, Config) else source or {}
    mapping = {str(key).strip().casefold(): value for key, value in mapping.items()}

    experiment = _Experiment()
    bases = mapping.pop("base", None) or []
    for base in bases if isinstance(bases, list | tuple) else [bases]:
        inherited = _read(str(base), folder, reading)
        experiment.layers += inherited.layers
        experiment.variants = inherited.variants or experiment.variants
        experiment.sweep |= inherited.sweep
    if variants := mapping.pop("variants", None):
        experiment.variants = {}
        for name, settings in _named(variants):
            variant = _read(settings, folder, reading)
            if variant.variants or variant.sweep:
                raise UsageError(f"Variant {name!r} cannot hold variants or a sweep. Put them at the top.")
            experiment.variants[name] = variant.layers
    sweep = mapping.pop("sweep", None) or {}
    if not isinstance(sweep, Mapping):
        raise UsageError("sweep must map keys to lists of values, as in `bonus.lam: [0.1, 1]`.")
    experiment.sweep |= flatten(sweep)
    experiment.layers.append(migrated(flatten(mapping)))
    return experiment


def _named(variants: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Variants come as a mapping from names, or as a list whose items have a `name`."""
    if isinstance(variants, list) and all(isinstance(item, Mapping) and "name" in item for item in variants):
        pairs = [(item["name"], {k: v for k, v in item.items() if k != "name"}) for item in variants]
    elif isinstance(variants, Mapping):
        pairs = list(variants.items())
    else:
        raise UsageError("variants must map each name to its settings, as in `ours: {bonus: viewx}`.")
    names = [str(name).strip() for name, _ in pairs]
    for name, (_, settings) in zip(names, pairs, strict=True):
        # A spreadsheet would run such a name in metrics.csv as a formula.
        if not name or name[0] in "=+-@" or not name.isprintable():
            raise UsageError(f"Variant name {name!r} must be printable, and not start with =, +, - or @.")
        if names.count(name) > 1:
            raise UsageError(f"Variant name {name!r} is repeated.")
        if not isinstance(settings, Mapping | None):
            raise UsageError(f"Variant {name!r} must hold settings, as in `{name}: {{bonus: viewx}}`.")
        yield name, settings or {}


def _merge(layers: Sequence[Layer]) -> Layer:
    """A layer that names another bonus or learner starts that section afresh, from its own defaults."""
    merged: Layer = {}
    for layer in layers:
        for section in ("bonus", "learner"):
            old, new = merged.get(f"{section}.name"), layer.get(f"{section}.name")
            if old and new and str(old).strip().casefold() != str(new).strip().casefold():
                merged = {key: value for key, value in merged.items() if not key.startswith(f"{section}.")}
        merged |= layer
    return merged


def _is_run_key(key: str) -> bool:
    return key.split(".")[0] in ("out", *RunOptions.model_fields)


def _sweep_points(sweep: Layer) -> list[Layer]:
    values = {key: split_list(listed) for key, listed in sweep.items()}
    for key, listed in values.items():
        if _is_run_key(key):
            raise UsageError(f"{key} belongs to the whole run, and cannot be swept.")
        if not listed:
            raise UsageError(f"The sweep over {key} has no values.")
    if (count := math.prod(map(len, values.values()))) > _MAX_VARIANTS:
        raise UsageError(f"The sweep has {count:,} points. The limit is {_MAX_VARIANTS:,}.")
    return [dict(zip(values, point, strict=True)) for point in itertools.product(*values.values())]


def _variant(layer: Layer) -> Variant:
    settings = _nest(layer)
    for key in settings.keys() - Variant.model_fields.keys():
        top_keys = [*Variant.model_fields, *RunOptions.model_fields, "base", "variants", "sweep", "out"]
        dotted = next(name for name in layer if name.split(".")[0] == key)
        leaves = [*learner_options({}).dotted_keys("learner."), *bonus_options({}).dotted_keys("bonus.")]
        if exact := [leaf for leaf in leaves if leaf.endswith(f".{dotted}")]:
            raise UsageError(f"Unknown key {dotted!r}. Did you mean {exact[0]!r}?")
        raise unknown("key", dotted, [name + dotted.removeprefix(key) for name in top_keys])
    env, bonus = settings.get("env", {}), settings.get("bonus", {})
    sections = {
        "env": env_options(env),
        "bonus": bonus_options(bonus),
        "learner": learner_options(settings.get("learner", {})),
    }
    variant = validate(Variant, settings | sections)
    if variant.task_agnostic:
        if "end_on_success" in type(variant.env).model_fields:
            env = {"end_on_success": False, **env}
        if isinstance(variant.bonus, CountOptions) and variant.bonus.name.startswith(("viewx", "cbet")):
            bonus = {"counts": "random", **bonus}
        variant = variant.model_copy(
            update={"env": env_options(env), "bonus": bonus_options({"fade": "none", **bonus})}
        )
    _check(variant)
    return variant


def _check(variant: Variant) -> None:
    bonus, learner = variant.bonus, variant.learner
    check_sensors(bonus, variant.env)
    if variant.task_agnostic and bonus.fade == "success":
        raise UsageError("bonus.fade cannot be `success` in a task-agnostic run, which must not learn from it.")
    if bonus.separate_value and learner.clip_reward:
        raise UsageError("learner.clip_reward clips a sum that bonus.separate_value keeps apart. Choose one.")
    if isinstance(bonus, LearnedOptions) and bonus.minibatches > learner.num_envs:
        raise UsageError(f"bonus.minibatches ({bonus.minibatches}) exceeds learner.num_envs ({learner.num_envs}).")
    if variant.updates >= 2**31:
        raise UsageError(f"frames makes {variant.updates:,} updates. The limit is {2**31 - 1:,}.")


def _label(key: str, variant: Variant) -> str:
    value: Any = variant
    for name in key.split("."):
        value = {field.casefold(): held for field, held in value}[name]
    text = "x".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return f"{key}={text.removesuffix('.0') if isinstance(value, float) else text}"


def resolve(
    source: Source = None, *overrides: Mapping[str, Any], first_format: int | None = None
) -> tuple[Config, str | None]:
    """The config that a preset, file or mapping describes under `overrides`, and the `out` that it names.

    A run that began under an earlier `first_format` keeps the defaults of that time.
    """
    experiment = _read(source)
    flags: list[Layer] = []
    for override in map(_read, overrides):
        flags += override.layers
        experiment.variants = override.variants or experiment.variants
        # A key that is set outright is no longer swept.
        experiment.sweep = {k: v for k, v in experiment.sweep.items() if k not in _merge(override.layers)}
        experiment.sweep |= override.sweep

    run_settings = _nest({k: v for k, v in _merge(experiment.layers + flags).items() if _is_run_key(k)})
    out = run_settings.pop("out", None)
    run = validate(RunOptions, run_settings)
    points = _sweep_points(experiment.sweep)
    if (members := len(points) * max(1, len(experiment.variants)) * len(run.seeds)) > MAX_MEMBERS:
        raise UsageError(f"Variants times seeds make {members:,} or more agents. The limit is {MAX_MEMBERS:,}.")

    variants: dict[str, Variant] = {}
    for (name, own_layers), point in itertools.product((experiment.variants or {"": []}).items(), points):
        if own_layers and (misplaced := [key for key in own_layers[-1] if _is_run_key(key)]):
            raise UsageError(f"{misplaced[0]} belongs to the whole run, not to variant {name!r}.")
        # Swept names go before the flags too, so that they do not undo a flag's key of the same section.
        swept_names = {key: value for key, value in point.items() if key in _NAME_KEYS.values()}
        own_flags = [{key: value for key, value in layer.items() if key not in point} for layer in flags]
        merged = _merge([*experiment.layers, *own_layers, swept_names, *own_flags, point])
        merged = with_defaults_of(first_format, merged)
        try:
            variant = _variant({key: value for key, value in merged.items() if not _is_run_key(key)})
        except UsageError as error:
            raise UsageError(f"Variant {name!r}: {error}" if name else str(error)) from None
        label = ",".join(filter(None, [name, *(_label(key, variant) for key in point)])) or "default"
        if label in variants:
            raise UsageError(f"The sweep repeats {label}.")
        if isinstance(variant.env, HostOptions) and (run.devices.distributed or run.devices.split == "envs"):
            raise UsageError(
                f"{variant.env.id} runs beside one device, so devices.distributed and .split cannot apply."
            )
        variants[label] = variant
    return Config.model_construct(**dict(run), variants=variants), None if out is None else str(out)
