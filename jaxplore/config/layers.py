"""Presets, files, flags and sweeps, merged into the settings of each variant.

Every source becomes a layer of dotted keys. Later layers win: bases, the file, a variant, flags, a sweep.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jaxplore.config.earlier import migrated
from jaxplore.config.files import locate, read_yaml
from jaxplore.config.options import Options, split_list
from jaxplore.config.plugins import section_of
from jaxplore.errors import UsageError

Layer = dict[str, Any]
Source = str | Path | Mapping[str, Any] | None

RUN_KEYS = "out", "seeds", "log", "checkpoint", "devices"
"""These belong to the whole run, and all others to a variant."""
_NAMED_SECTIONS = "bonus", "learner", "network.encoder", "bonus.network.encoder"
_NAME_KEYS = {"env": "env.id"} | {section: f"{section}.name" for section in _NAMED_SECTIONS}
_MAX_VARIANTS = 1024
_MAX_DEPTH = 6


@dataclass
class Experiment:
    layers: list[Layer] = field(default_factory=list)
    variants: dict[str, list[Layer]] = field(default_factory=dict)
    sweep: Layer = field(default_factory=dict)
    flags: list[Layer] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What the user should hear before anything trains."""

    def run_settings(self) -> dict[str, Any]:
        return nest({key: value for key, value in _merge(self.layers + self.flags).items() if _is_run_key(key)})

    def variant_settings(self, name: str, point: Layer) -> Layer:
        """Those of one named variant, or of "" where there are none, at one point of the sweep."""
        own_layers = self.variants.get(name, [])
        if own_layers and (misplaced := [key for key in own_layers[-1] if _is_run_key(key)]):
            raise UsageError(f"{misplaced[0]} belongs to the whole run, not to variant {name!r}.")
        # Swept names go before the flags too, so that they do not undo a flag's key of the same section.
        swept_names = {key: value for key, value in point.items() if key in _NAME_KEYS.values()}
        own_flags = [{key: value for key, value in layer.items() if key not in point} for layer in self.flags]
        merged = _merge([*self.layers, *own_layers, swept_names, *own_flags, point])
        return {key: value for key, value in merged.items() if not _is_run_key(key)}

    def sweep_points(self) -> list[Layer]:
        values = {key: split_list(listed) for key, listed in self.sweep.items()}
        for key, listed in values.items():
            if _is_run_key(key):
                raise UsageError(f"{key} belongs to the whole run, and cannot be swept.")
            if not listed:
                raise UsageError(f"The sweep over {key} has no values.")
        if (count := math.prod(map(len, values.values()))) > _MAX_VARIANTS:
            raise UsageError(f"The sweep has {count:,} points. The limit is {_MAX_VARIANTS:,}.")
        return [dict(zip(values, point, strict=True)) for point in itertools.product(*values.values())]


def read_experiment(source: Source, overrides: Sequence[Mapping[str, Any]]) -> Experiment:
    experiment = _read(source)
    for override in map(_read, overrides):
        experiment.flags += override.layers
        experiment.variants = override.variants or experiment.variants
        # A key that is set outright is no longer swept.
        experiment.sweep = {k: v for k, v in experiment.sweep.items() if k not in _merge(override.layers)}
        experiment.sweep |= override.sweep
    return experiment


def flatten(mapping: Mapping[str, Any], prefix: str = "") -> Layer:
    """Nested sections as dotted, lower-case keys. `bonus: rnd` is short for `bonus.name: rnd`."""
    if prefix.count(".") > _MAX_DEPTH:
        raise UsageError(f"{prefix[:-1]} is nested too deeply to be a key.")
    flat: Layer = {}
    for name, value in mapping.items():
        key = prefix + str(name).strip().casefold().replace("-", "_")
        if isinstance(value, Options):
            value = section_of(key, value)
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{key}.")
        elif value is not None or key not in ("env", "bonus", "learner", "network", *RUN_KEYS[1:]):
            flat[_NAME_KEYS.get(key, key)] = value
    return flat


def nest(layer: Layer) -> dict[str, Any]:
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


def _read(source: Source, folder: Path = Path(), reading: tuple[Path, ...] = ()) -> Experiment:
    if isinstance(source, str | Path):
        path = locate(source, folder)
        if path.resolve() in reading:
            raise UsageError(f"{path} is its own base.")
        return _read(read_yaml(path), path.parent, (*reading, path.resolve()))
    mapping = {str(key).strip().casefold(): value for key, value in (source or {}).items()}

    experiment = Experiment()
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
    """A layer that names another bonus, learner or encoder starts that section afresh, from its own defaults."""
    merged: Layer = {}
    for layer in layers:
        for section in _NAMED_SECTIONS:
            old, new = merged.get(f"{section}.name"), layer.get(f"{section}.name")
            if old and new and str(old).strip().casefold() != str(new).strip().casefold():
                merged = {key: value for key, value in merged.items() if not key.startswith(f"{section}.")}
        merged |= layer
    return merged


def _is_run_key(key: str) -> bool:
    return key.split(".")[0] in RUN_KEYS
