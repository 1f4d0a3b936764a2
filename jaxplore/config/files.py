"""Config files and presets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml

from jaxplore.errors import UsageError, unknown

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the presets inside the package, a clone beside it.
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
_PRESET_FOLDERS = "viewx", "ride-simclr", "ours", "studies", "."
_MAX_BYTES = 2**24


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to read, so that `1e-4` is a number and a variant can be `off`."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).casefold()) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} appears twice", problem_mark=key.start_mark)
            seen.add(name)
        return node


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path} is larger than the {_MAX_BYTES >> 20} MB that a config may be.")
        content = yaml.load(path.read_bytes(), _TextLoader)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise UsageError(f"{path}, line {line}: {error.problem}{context}.") from None
    except yaml.YAMLError:
        raise UsageError(f"{path} is not UTF-8 text.") from None
    if not isinstance(content, dict | None):
        raise UsageError(f"{path} must hold `key: value` lines.")
    return content or {}


def to_yaml(mapping: Mapping[str, Any]) -> str:
    return yaml.safe_dump(mapping, sort_keys=False, allow_unicode=True)


def presets() -> dict[str, Path]:
    """By name, which leaves out the folder. The files in `parts` are only bases."""
    paths = (path for folder in _PRESET_FOLDERS for path in (PRESETS / folder).glob("*.yaml"))
    return {path.stem: path for path in sorted(paths, key=lambda path: path.name)}


def preset_summary(path: Path) -> str:
    """The comment on its first line."""
    return path.read_text(encoding="utf-8").splitlines()[0].lstrip("# ")


def locate(name: str | Path, folder: Path = Path()) -> Path:
    """The file that a path or a preset's name stands for."""
    path = folder / Path(name).expanduser()
    if path.is_file():
        return path
    named = {path.name: path for path in presets().values()}
    shipped = {path.relative_to(PRESETS).as_posix(): path for path in PRESETS.rglob("*.yaml")} | named
    if preset := shipped.get(f"{str(name).strip().casefold()}.yaml"):
        return preset
    # Presets once lay directly in configs/. A clone's is not PRESETS after `pip install .`, so go by its layout.
    if path.name in named and (moved := path.parent / named[path.name].relative_to(PRESETS)).is_file():
        return moved
    if path.suffix.casefold() in (".yaml", ".yml") or path.is_dir():
        raise UsageError(f"There is no config file at {path}.")
    raise unknown("preset", str(name), presets(), "`jaxplore list presets` shows them.")
