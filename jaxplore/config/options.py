"""The base of every config section: forgiving in what it reads, strict in what it holds."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from types import NoneType
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from jaxplore.errors import UsageError, unknown

Count = Annotated[int, Field(ge=1, le=2**24)]
Frames = Annotated[int, Field(ge=1, le=10**12)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?) ?([kmb]?)")
_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


def parse_number(text: str) -> int | float | str:
    """The number that `1e-4`, `2M` or `2_000_000` spells, or else the text as it came."""
    match = _NUMBER.fullmatch(text.strip().casefold().replace("_", ""))
    if not match:
        return text
    number = Decimal(match[1]) * _SCALES[match[2]]
    return int(number) if number == int(number) else float(number)


def split_list(value: Any) -> list[Any]:
    """The items of a list, of `a,b` or `[a, b]`, or of a lone value. Inner brackets stay whole."""
    if isinstance(value, str):
        text = re.sub(r"^\[([^\[\]]*)\]$", r"\1", value.strip())
        return [item.strip() for item in re.findall(r"(?:\[[^\]]*\]|[^,])+", text) if item.strip()]
    return list(value) if hasattr(value, "__iter__") and not isinstance(value, Mapping) else [value]


def _parts(annotation: Any) -> Iterator[Any]:
    """Every type, container and literal value that an annotation mentions."""
    if get_origin(annotation) is Annotated:
        yield from _parts(get_args(annotation)[0])
    elif get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        yield get_origin(annotation) or annotation
        for argument in get_args(annotation):
            yield from _parts(argument)


def _tidy(value: Any, parts: list[Any]) -> Any:
    if isinstance(value, str):
        folded = value.strip().casefold()
        for part in parts:
            if isinstance(part, str) and part.casefold() == folded:
                return part
        if NoneType in parts and folded in ("null", "none", "~"):
            return None
    if value is not None and (tuple in parts or list in parts):
        return [_tidy(item, [p for p in parts if p not in (tuple, list)]) for item in split_list(value)]
    if isinstance(value, str):
        return parse_number(value) if int in parts or float in parts else value.strip()
    return value


class Options(BaseModel):
    """A frozen set of typed settings. Its float fields are its coefficients: compiled code traces them."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _read_as_typed(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        names = {name.casefold(): name for name in cls.model_fields}
        tidied = {}
        for key, value in data.items():
            name = names.get(str(key).casefold(), str(key))
            if field := cls.model_fields.get(name):
                if isinstance(field.default, Options) and isinstance(value, Mapping):
                    value = {**dict(field.default), **value}
                value = _tidy(value, list(_parts(field.annotation)))
            tidied[name] = value
        return tidied

    @classmethod
    def dotted_keys(cls, prefix: str = "") -> list[str]:
        keys: list[str] = []
        for name, field in cls.model_fields.items():
            nested = isinstance(field.default, Options)
            keys += field.default.dotted_keys(f"{prefix}{name}.") if nested else [prefix + name]
        return keys

    def coefficients(self) -> dict[str, Any]:
        """The values that may change without a new compilation, nested like the options."""
        found = {}
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, Options):
                found[name] = value.coefficients()
            elif value is not None and set(_parts(field.annotation)) & {float, tuple, list, dict} == {float}:
                found[name] = value
        return found

    def with_coefficients(self, values: Mapping[str, Any]) -> Self:
        """A copy that holds `values`, unchecked, so that they can be tracers."""
        return self.model_copy(
            update={
                name: getattr(self, name).with_coefficients(value) if isinstance(value, Mapping) else value
                for name, value in values.items()
            }
        )

    def structure(self) -> Self:
        """A copy with every coefficient at zero: equal for options that can share a compiled program."""

        def zeroed(values: dict[str, Any]) -> dict[str, Any]:
            return {name: zeroed(v) if isinstance(v, dict) else 0.0 for name, v in values.items()}

        return self.with_coefficients(zeroed(self.coefficients()))


OptionsT = TypeVar("OptionsT", bound=Options)


def validate(schema: type[OptionsT], data: Any, section: str = "", owner: str = "") -> OptionsT:
    """Build `schema` from `data`, or raise one message about the first thing that is wrong."""
    try:
        return schema.model_validate(data)
    except ValidationError as failure:
        error = failure.errors()[0]
    prefix = f"{section}." if section else ""
    key = (prefix + ".".join(part for part in error["loc"] if isinstance(part, str))).rstrip(".")
    if error["type"] == "extra_forbidden":
        raise unknown(f"{owner} key".strip(), key, schema.dotted_keys(prefix))
    if error["type"] == "value_error":
        raise UsageError(f"{key}: {error['ctx']['error']}" if key else str(error["ctx"]["error"]))
    if error["type"] == "missing":
        raise UsageError(f"{key} needs a value.")
    if error["type"] == "model_type":
        raise UsageError(f"{key} is a section of keys, and cannot be {error['input']!r}.")
    raise UsageError(f"{key} cannot be {error['input']!r}: {error['msg'].replace('Input', 'it', 1)}.")
