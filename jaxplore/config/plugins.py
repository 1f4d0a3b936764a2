"""Users' own classes, named in a config as `module:Class`."""

import importlib
import sys
from pathlib import Path
from typing import Any

from jaxplore.config.options import Options
from jaxplore.errors import UsageError, unknown

# Classes handed over as objects. One from a notebook or a function body cannot be imported by name.
_handed_over: dict[str, type[Options]] = {}


def describe(instance: Options) -> tuple[str, dict[str, Any]]:
    """The name and the settings under which a config holds an object."""
    name = f"{type(instance).__module__}:{type(instance).__name__}"
    _handed_over[name] = type(instance)
    return name, instance.model_dump()


def load_class(name: str) -> type[Options]:
    """The class that `module:Class` or `path/to/file.py:Class` names."""
    if name in _handed_over:
        return _handed_over[name]
    location, _, attribute = name.rpartition(":")
    path = Path(location).expanduser()
    folder, module_name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), location)
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError, ValueError, TypeError) as error:
        raise UsageError(f"Cannot import {location!r} for {name!r}: {error}.") from None
    if not hasattr(module, attribute):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise unknown(f"class of {location}", attribute, classes, "The module has no such name.")
    found = getattr(module, attribute)
    if not (isinstance(found, type) and issubclass(found, Options)):
        raise UsageError(f"{name!r} must be a subclass of jaxplore's Bonus, Env or Task.")
    return found
