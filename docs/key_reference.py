"""Rewrite the tables of keys in configuration.md from the schemas: python docs/key_reference.py"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from jaxplore.config.bonuses import BONUSES, bonus_options
from jaxplore.config.envs import env_options
from jaxplore.config.learners import LEARNERS, learner_options
from jaxplore.config.networks import NetworkOptions
from jaxplore.config.options import Options
from jaxplore.config.schema import RunOptions, Variant

PAGE = Path(__file__).with_name("configuration.md")
HEADING = "## Every key\n"
ENVS = {
    "MiniGrid": "MiniGrid-KeyCorridorS3R3-v0",
    "navix": "navix:ID",
    "gym": "gym:ID",
    "mario": "mario:1-1",
    "miniworld": "miniworld:Maze",
    "habitat": "habitat:SCENE",
}


def _keys(options: Options, prefix: str) -> Iterator[tuple[str, str, str]]:
    for name, field in type(options).model_fields.items():
        value = getattr(options, name, None)
        if isinstance(value, Options):
            yield from _keys(value, f"{prefix}{name}.")
        elif field.description:
            meaning = " ".join(field.description.split())
            if get_origin(field.annotation) is Literal:
                meaning += f" One of {', '.join(f'`{choice}`' for choice in get_args(field.annotation))}."
            yield prefix + name, json.dumps(value).strip('"'), meaning


def _table(prefix: str, kinds: Mapping[str, Options]) -> str:
    """A key that not every kind has, or whose default differs, names the kinds of each row."""
    rows: dict[str, dict[tuple[str, str], list[str]]] = {}
    for kind, options in kinds.items():
        for key, default, meaning in _keys(options, prefix):
            default = (
                str(type(options).model_fields[name].default)
                if (name := key[len(prefix) :]) in ("id", "name")
                else default
            )
            rows.setdefault(key, {}).setdefault((default or "viewx", meaning), []).append(kind)
    lines = [["Key", "Default", "Meaning", "For"], ["---"] * 4]
    for key, forms in rows.items():
        for (default, meaning), owners in forms.items():
            lines.append(
                [f"`{key}`", f"`{default}`", meaning, "all" if len(owners) == len(kinds) else ", ".join(owners)]
            )
    return "".join(f"| {' | '.join(line[: 3 + (len(kinds) > 1)])} |\n" for line in lines)


def reference() -> str:
    variant: Any = Variant.model_construct(network=None)
    sections = {
        "The run": _table("", {"": RunOptions()}),
        "A variant": _table("", {"": variant}),
        "env": _table("env.", {kind: env_options({"id": task}) for kind, task in ENVS.items()}),
        "learner": _table("learner.", {name: learner_options({"name": name}) for name in LEARNERS}),
        "network": _table("network.", {"": NetworkOptions()}),
        "bonus": _table("bonus.", {name: bonus_options({"name": name}) for name in BONUSES}),
    }
    return HEADING + "".join(f"\n### {title}\n\n{table}" for title, table in sections.items())


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + reference())
