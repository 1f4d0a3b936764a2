"""Users' own classes, named in a config as `module:Class` or `path/to/file.py:Class`."""

import importlib
import sys
from pathlib import Path
from typing import Any

from jaxplore.config.options import Options
from jaxplore.errors import UsageError, unknown

# What was handed over as an object. A class from a notebook or a function body cannot be imported by name.
_handed_over: dict[str, Any] = {}


def name_of(thing: Any) -> str:
    """The name under which a config holds a class or a function."""
    name = f"{thing.__module__}:{thing.__name__}"
    while not isinstance(thing, type) and _handed_over.get(name, thing) is not thing:
        name += "'"  # Unlike a class that was defined again, two lambdas or closures are two things.
    _handed_over[name] = thing
    return name


def section_of(key: str, instance: Options) -> dict[str, Any]:
    """The settings that stand for an object which was given as the value of `key`."""
    settings = instance.model_dump()
    if key == "env":
        made_from = getattr(instance, "made_from", None)
        return made_from.model_dump() if made_from else {"id": name_of(type(instance)), **settings}
    if key == "bonus" and (not settings.get("name") or ":" in settings["name"]):
        return {**instance.model_dump(exclude_unset=True), "name": name_of(type(instance))}
    return settings


def load(name: str) -> Any:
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
    return getattr(module, attribute)


def load_class(name: str, *bases: type) -> Any:
    found = load(name)
    if not (isinstance(found, type) and issubclass(found, bases)):
        wanted = " or ".join(f"{base.__module__.partition('.')[0]}'s {base.__name__}" for base in bases)
        raise UsageError(f"{name!r} must be a subclass of {wanted}.")
    return found
