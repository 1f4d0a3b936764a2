"""Presets, files, flags and sweeps, merged into the settings of each variant.

Every source becomes a layer of dotted keys. Later layers win: bases, the file, a variant, flags, a sweep.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jaxplore.config.arguments import PREFIX, usual_key
from jaxplore.config.limits import MAX_POINTS, check_limits
from jaxplore.config.numbers import split_list
from jaxplore.config.options import Options
from jaxplore.config.plugins import name_of, section_of
from jaxplore.config.stored_values import is_section
from jaxplore.config.yaml_text import MergedSection
from jaxplore.errors import UsageError

Layer = dict[str, Any]
Source = str | Path | Mapping[str, Any] | None

RUN_KEYS = "out", "seeds", "log", "checkpoint", "devices", "eval"
"""These belong to the whole run, and all others to a variant."""
_NAMED_SECTIONS = "bonus", "learner", "network.encoder", "bonus.network.encoder"
NAME_KEYS = {"env": "env.id"} | {section: f"{section}.name" for section in _NAMED_SECTIONS}
"""The sections whose other keys depend on a name, and the key of that name."""
_MAX_SECTIONS = 6


@dataclass
class Merged:
    settings: Layer = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    """The keys that were lost when a section started again, each with the setting that caused it."""


@dataclass
class Experiment:
    layers: list[Layer] = field(default_factory=list)
    variants: dict[str, list[Layer]] = field(default_factory=dict)
    sweep: Layer = field(default_factory=dict)
    flags: list[Layer] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What the user should hear before anything trains."""
    as_of_format_2: bool = False
    """Merges as it did for runs that began under format 1 or 2, so that their first command resumes them."""

    def run_settings(self) -> Layer:
        return {key: value for key, value in self.merge(self.layers + self.flags).settings.items() if is_run_key(key)}

    def unswept(self, name: str) -> Merged:
        """What the arms of a sweep start from: the settings of one named variant, or of "" where there are none."""
        return self.merge([*self.variants.get(name, []), *self._variant_flags], self._shared)

    def restarted(self, name: str, point: Layer) -> Merged:
        """The settings at one point of the sweep, if a swept name starts its section again as any other name does."""
        # Swept names go before the flags too, so that they do not undo a flag's key of the same section.
        swept_names = {key: value for key, value in point.items() if key in NAME_KEYS.values()}
        return self.merge([*self.variants.get(name, []), swept_names, *self._variant_flags, point], self._shared)

    def sweep_points(self) -> list[Layer]:
        values, count = {}, 1
        for key, listed in self.sweep.items():
            if is_run_key(key):
                raise UsageError(f"{key} belongs to the whole run, and cannot be swept.")
            values[key] = split_list(listed)
            if not values[key]:
                raise UsageError(f"The sweep over {key} has no values.")
            if (count := count * len(values[key])) > MAX_POINTS:
                raise UsageError(f"The sweep has {count:,} or more points. The limit is {MAX_POINTS:,}.")
        return [dict(zip(values, point, strict=True)) for point in itertools.product(*values.values())]

    def merge(self, layers: Sequence[Layer], start: Merged | None = None) -> Merged:
        """A layer that names another bonus, learner or encoder starts that section afresh, from its own defaults."""
        settings, dropped = (dict(start.settings), dict(start.dropped)) if start else ({}, {})
        for layer in layers:
            for section in _NAMED_SECTIONS:
                old, new = settings.get(f"{section}.name"), layer.get(f"{section}.name")
                if old and new and self._spelling(old) != self._spelling(new):
                    for key in [key for key in settings if key.startswith(f"{section}.")]:
                        del settings[key]
                        dropped[key] = f"{section}={name_in_words(new)}"
            settings |= layer
        return Merged(settings, {key: cause for key, cause in dropped.items() if key not in settings})

    def _spelling(self, name: Any) -> str:
        folded = str(name).strip().casefold()
        return folded if self.as_of_format_2 or ":" in folded else folded.replace("_", "-")

    @functools.cached_property
    def _shared(self) -> Merged:
        return self.merge([{k: v for k, v in layer.items() if not is_run_key(k)} for layer in self.layers])

    @functools.cached_property
    def _variant_flags(self) -> list[Layer]:
        return [{k: v for k, v in layer.items() if k not in self.sweep and not is_run_key(k)} for layer in self.flags]


def name_in_words(name: Any) -> str:
    """From Python, an encoder's name may be a class or an object."""
    return str(name).strip() if isinstance(name, str | None) else getattr(name, "__name__", type(name).__name__)


def flatten(mapping: Mapping[str, Any]) -> Layer:
    """Nested sections as dotted, lower-case keys. `bonus: rnd` is short for `bonus.name: rnd`."""
    return {key: value for key, value, _ in dotted_items(mapping)}


def dotted_items(mapping: Mapping[str, Any], prefix: str = "", own: bool = True) -> Iterator[tuple[str, Any, bool]]:
    """Each key and value, repeats included, and whether it was written there rather than merged from an anchor."""
    if prefix.count(".") > _MAX_SECTIONS:
        raise UsageError(f"{prefix[:-1]} is nested too deeply to be a key.")
    for name, value in mapping.items():
        key = usual_key(prefix + str(name).strip())
        check_limits(depth=key.count("."))
        is_own = own and (not isinstance(mapping, MergedSection) or name in mapping.own)
        if isinstance(value, Options):
            value = section_of(key, value)
        if key in ("env", "env.id") and callable(value):
            value = name_of(value)
        elif key in ("env", "env.id") and isinstance(value, list | tuple):
            value = [name_of(task) if callable(task) else task for task in value]
        if isinstance(value, Mapping) and (not key.startswith(PREFIX) or _is_section_of_arguments(key, value)):
            yield from dotted_items(value, f"{key}.", is_own)
        elif value is not None or key not in ("env", "bonus", "learner", "network", *RUN_KEYS[1:]):
            yield NAME_KEYS.get(key, key), value, is_own


def _is_section_of_arguments(key: str, value: Mapping[Any, Any]) -> bool:
    """Any other dictionary among a task's arguments is one value."""
    return is_section(value) and key.count(".") < _MAX_SECTIONS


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


def is_run_key(key: str) -> bool:
    return key.split(".")[0] in RUN_KEYS
