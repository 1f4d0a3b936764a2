"""Showing how a config's numbers were read, where there are two ways."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from jaxplore.config.layers import Layer
from jaxplore.config.numbers import doubt_about_list, doubt_about_number, split_list
from jaxplore.errors import UsageError


def doubts(settings: Layer, sweep: Layer, values: Layer) -> Iterator[str]:
    """`settings` and `sweep` are as typed. `values` are as checked, and tell which keys hold numbers."""
    for key, typed in (settings | sweep).items():
        value = values.get(key)
        kind = type(value[0] if isinstance(value, tuple) and value else value)
        if kind in (int, float):
            yield from _doubts(key, typed, kind, key in sweep or isinstance(value, tuple))


@contextlib.contextmanager
def showing_doubts(settings: Layer, sweep: Layer) -> Iterator[None]:
    """Adds to an error how its key was read. Without that, "frames cannot be 0" is no answer to `100,000`."""
    try:
        yield
    except UsageError as error:
        words = set(re.findall(r"\w+(?:\.\w+)*", str(error)))
        # Where the message shows the text itself, that was not split into items.
        for key, typed in (settings | sweep).items():
            if key in words and not (isinstance(typed, str) and repr(typed) in str(error)):
                for doubt in _doubts(key, typed, None, is_list=True):
                    raise UsageError(f"{error} {doubt}") from None
        raise


def _doubts(key: str, typed: Any, kind: type | None, is_list: bool) -> Iterator[str]:
    is_list = is_list and isinstance(typed, str | list)
    if is_list and (doubt := doubt_about_list(key, typed, kind)):
        yield doubt
    for item in split_list(typed) if is_list else [typed]:
        # An item of a sweep may be a list itself.
        if doubt := doubt_about_number(key, item, kind) or (doubt_about_list(key, item, kind) if is_list else None):
            yield doubt
