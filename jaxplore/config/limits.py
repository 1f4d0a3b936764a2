"""How large a config may be, whether a file, a mapping or flags hold it."""

from collections.abc import Mapping
from typing import Any

from jaxplore.errors import UsageError

MAX_BYTES = 20 * 2**20
MAX_VALUES = 2_000_000
MAX_ITEMS = 65_536
MAX_DEPTH = 32
MAX_BASES = 128
MAX_POINTS = 1024
MAX_VARIANTS = 8192
"""A run's own config.yaml spells out every variant, and must stay within the limits above."""
MAX_AGENTS = 65_536
MAX_DIGITS = 400
_TOO_LARGE = 10**MAX_DIGITS
_CHARACTERS_PER_VALUE = 64


def size_of_text(text: str | bytes) -> int:
    return 1 + len(text) // _CHARACTERS_PER_VALUE


def check_limits(*, depth: int = 0, items: int = 0, values: int = 0, variants: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise UsageError(f"The config is nested more than {MAX_DEPTH} deep, which is the limit.")
    if variants > MAX_VARIANTS:
        raise UsageError(f"The config makes more than {MAX_VARIANTS:,} variants, which is the limit.")
    if items > MAX_ITEMS:
        raise UsageError(f"A list or a section has more than {MAX_ITEMS:,} items, which is the limit.")
    if values > MAX_VALUES:
        raise UsageError(
            f"With its aliases and bases spelled out, the config is past the limit of {MAX_VALUES:,} values."
        )


def checked_size(config: Any) -> int:
    """How many values it holds. One that is held in several places counts in each, but is visited once."""
    known: dict[int, tuple[int, int]] = {}

    def measure(value: Any, depth: int) -> tuple[int, int]:
        """Its size, and how deep it nests."""
        if isinstance(value, str | bytes):
            return size_of_text(value), 0
        if isinstance(value, int) and abs(value) >= _TOO_LARGE:
            raise UsageError(f"A number has more than {MAX_DIGITS} digits, which is the limit.")
        if not isinstance(value, Mapping | list | tuple | set):
            return 1, 0
        if id(value) not in known:
            check_limits(depth=depth, items=len(value))
            size, below = 1, 0
            for item in [*value, *value.values()] if isinstance(value, Mapping) else value:
                item_size, item_depth = measure(item, depth + 1)
                size, below = size + item_size, max(below, item_depth)
            check_limits(depth=depth + below, values=size)
            known[id(value)] = size, below + 1
        return known[id(value)]

    return measure(config, 1)[0]
