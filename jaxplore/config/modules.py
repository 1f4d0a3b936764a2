"""Where a module lies, and what it imports from beside it, found without running any of it."""

import ast
import contextlib
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

_LIBRARIES = "jaxplore", "jax", "flax"


class Home(NamedTuple):
    root: Path
    """The folder from which the module is imported."""
    file: str
    """Within `root`."""

    @property
    def path(self) -> Path:
        return self.root / self.file

    @property
    def module(self) -> str:
        return self.file.rsplit(".", 1)[0].removesuffix("/__init__").replace("/", ".")

    @property
    def is_installed(self) -> bool:
        is_standard = self.root.is_relative_to(sysconfig.get_path("stdlib"))
        return is_standard or not {"site-packages", "dist-packages"}.isdisjoint(self.root.parts)


def absolute(path: str | Path) -> Path:
    """Links stay as they are, since an import goes by the link's name and folder."""
    return Path(os.path.normpath(Path(os.path.expanduser(path)).absolute()))  # noqa: PTH111


def is_library(location: str) -> bool:
    return not location.endswith(".py") and location.partition(".")[0] in _LIBRARIES


def _home(module: str, file: str | None) -> Home | None:
    if not file or not (path := absolute(file)).is_file():
        return None
    depth = module.count(".") + (path.stem == "__init__")
    root = path.parents[min(depth, len(path.parents) - 1)]
    return Home(root, path.relative_to(root).as_posix())


def find_in(module: str, folders: Sequence[str | Path]) -> Home | None:
    """The file that `import module` would run, if `folders` were the search path."""
    top, *rest = module.split(".")
    return _descend(module, PathFinder.find_spec(top, list(map(str, folders))), rest)


def _descend(module: str, spec: importlib.machinery.ModuleSpec | None, parts: list[str]) -> Home | None:
    for part in parts:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    return _home(module, spec.origin) if spec else None


def find(location: str) -> Home | None:
    """The file that `module` or `path/to/file.py` stands for, here and now."""
    if location.endswith(".py"):
        path = absolute(location)
        return Home(path.parent, path.name) if path.is_file() else find(path.stem)
    if location in sys.modules:
        return _home(location, getattr(sys.modules[location], "__file__", None))
    top, *rest = location.split(".")
    importlib.invalidate_caches()
    with contextlib.suppress(ValueError, ImportError):
        if top and (home := _descend(location, importlib.util.find_spec(top), rest)):
            return home
    return find_in(location, [Path.cwd()])


def _imports(home: Home) -> Iterator[str]:
    """Every name in the file that may be a module, and the packages above it."""
    names = [home.module]
    with contextlib.suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(home.path.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                package = home.file.split("/")[: -node.level] if node.level else []
                names += [".".join(filter(None, [*package, node.module, alias.name])) for alias in node.names]
    for parts in (name.split(".") for name in names if not is_library(name)):
        yield from (".".join(parts[:count]) for count in range(1, len(parts) + 1))


def with_imports(home: Home) -> list[Home]:
    """`home`, and all that it imports from the same folder. Installed packages are not followed."""
    found = [home]
    for each in () if home.is_installed else found:
        for name in dict.fromkeys(_imports(each)):
            if (imported := find_in(name, [home.root])) and imported not in found:
                found.append(imported)
    return found
