"""Telling two definitions of a class or a function apart, where no file can: in a notebook, or inside a function."""

import dis
import functools
import hashlib
import re
import sys
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

from jaxplore.config.modules import find, is_library


def definition_of(thing: Any) -> str:
    """Its code and the values that this closes over, with those of the user's functions and classes that it names."""
    return "\n".join(_lines(thing, set()))


def lasting_digest(thing: Any) -> str:
    """The same in another process. It starts with the version of Python, on which bytecode depends."""
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", definition_of(thing))
    return f"{sys.version_info.major}.{sys.version_info.minor}:{hashlib.sha256(text.encode()).hexdigest()}"


def _is_users(thing: Any) -> bool:
    module = str(thing.__module__)
    if module == "__main__":
        return True
    return module != "builtins" and not is_library(module) and not ((home := find(module)) and home.is_installed)


def _lines(thing: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(thing, functools.partial):
        yield repr((thing.args, thing.keywords))
        thing = thing.func
    thing = thing.fget if isinstance(thing, property) else thing
    if isinstance(thing, staticmethod | classmethod) or type(thing).__name__ == "PjitFunction":
        thing = getattr(thing, "__wrapped__", thing)
    if isinstance(thing, type | FunctionType):
        if id(thing) not in seen and _is_users(thing):
            seen.add(id(thing))
            yield from _of_class(thing, seen) if isinstance(thing, type) else _of_function(thing, seen)
    elif isinstance(thing, bool | int | float | str | tuple) or hasattr(thing, "__array_interface__"):
        yield repr(thing)


def _of_class(cls: type, seen: set[int]) -> Iterator[str]:
    for base in cls.__bases__:
        yield base.__name__
        yield from _lines(base, seen)
    yield repr({name: field.default for name, field in getattr(cls, "model_fields", {}).items()})
    for name, member in vars(cls).items():
        if isinstance(member, FunctionType) or not name.startswith("__"):
            yield from (f"{name}: {line}" for line in _lines(member, seen))


def _of_function(function: FunctionType, seen: set[int]) -> Iterator[str]:
    yield from _lines(function.__defaults__, seen)
    yield from _lines(getattr(function, "__wrapped__", None), seen)
    for cell in function.__closure__ or ():
        value = cell.cell_contents if cell != CellType() else None
        yield from _lines(value, seen) if callable(value) else [repr(value)]
    for code in _nested(function.__code__):
        yield code.co_code.hex()
        constants = (sorted(map(repr, x)) if isinstance(x, frozenset) else x for x in code.co_consts)
        yield repr([code.co_names, *(x for x in constants if not isinstance(x, CodeType))])
        names = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
        for value in map(function.__globals__.get, names):
            yield from [repr(value)] if isinstance(value, dict) else _lines(value, seen)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
