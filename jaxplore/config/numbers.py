"""Numbers and lists as people type them, and the spellings that can be read in two ways."""

import itertools
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from jaxplore.config.limits import MAX_DIGITS, MAX_ITEMS, check_limits

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s?([kmb]?)")
WORDS = {"true": True, "false": False, "null": None, "none": None}
"""What these stand for where no schema tells a value's type."""
_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
# A lone point is a decimal point, so points group thousands only where there are two.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([,'’\s])\d{3}(?:\1\d{3})*|(?:\.\d{3}){2,})")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_COMMA_IN_ANY_NUMBER = re.compile(r"(?<![\w.])(?:\d+,0\d+|[1-9],\d{3}|\d+,\d+[kmb])(?![\w.])", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<![\w.,-])\d+,\d+(?:e-?\d+)?(?![\w.]|,\d)|^0,\d+,0,", re.IGNORECASE)


class TypedList(list):
    """A list from between a file's brackets. Its `text` shows which commas had a space after them."""

    text = ""


def parse_number(text: str) -> int | float | str:
    """The number that `1e-4`, `2M`, `2_000_000` or `2,000,000` spells, or else the text as it came."""
    plain = text.strip().casefold().replace("_", "").replace("−", "-")
    if len(plain) > MAX_DIGITS:
        return text
    if _GROUPED.fullmatch(plain):
        return int(re.sub(r"\D", "", plain))
    if not (match := _NUMBER.fullmatch(plain)):
        return text
    number = Decimal(match[1]) * _SCALES[match[2]]
    return int(number) if number == int(number) else float(number)


def split_list(value: Any) -> list[Any]:
    """The items of a list, of `a,b` or `[a, b]`, or of a lone value. Inner brackets stay whole."""
    if isinstance(value, str):
        text = value.strip()
        is_one_list = text.startswith("[") and text.endswith("]") and next(_between_commas(text)) == text
        value = filter(None, _between_commas(text[1:-1] if is_one_list else text))
    elif not hasattr(value, "__iter__") or isinstance(value, Mapping):
        return [value]
    items = list(itertools.islice(value, MAX_ITEMS + 1))
    check_limits(items=len(items))
    return items


def _between_commas(text: str) -> Iterator[str]:
    """Commas within brackets or braces do not count."""
    depth = start = 0
    for sign in re.finditer(r"[][{},]", text):
        if sign[0] != ",":
            depth = depth + 1 if sign[0] in "[{" else max(0, depth - 1)
            check_limits(depth=depth)
        elif not depth:
            yield text[start : sign.start()].strip()
            start = sign.end()
    yield text[start:].strip()


def doubt_about_number(key: str, typed: Any, kind: type | None) -> str | None:
    """How one number was read, if it can be read in two ways. `kind` is int or float, or None if unknown."""
    if not isinstance(typed, str):
        return None
    text = typed.strip()
    if kind is not float and _POINT_OR_THOUSANDS.fullmatch(text):
        return f"{key}: {text} is read as {parse_number(text)}. For thousands, write {text.replace('.', '_')}."
    if kind is float and text.endswith("m") and not isinstance(number := parse_number(text), str):
        return f"{key}: {text} is read as {number:,}. For thousandths, write {text[:-1].strip()}e-3."
    return None


def doubt_about_list(key: str, typed: Any, kind: type | None) -> str | None:
    """How a list of numbers was read, if one of its commas may have been meant as part of a number."""
    text = getattr(typed, "text", typed)
    if not isinstance(text, str):
        return None
    if not (_COMMA_IN_ANY_NUMBER.search(text) or (kind is not int and "." not in text and _DECIMAL_COMMA.search(text))):
        return None
    *others, last = items = [str(parse_number(str(item))) for item in split_list(typed)]
    if not others:
        return None
    return (
        f"{key}: {text.strip()} is read as {len(items)} values, {', '.join(others)} and {last}. "
        "Within a list, write one number as 0.5 or 1_024."
    )
