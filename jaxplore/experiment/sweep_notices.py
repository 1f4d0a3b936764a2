"""Saying where the arms of a sweep differ in more than what is swept, and what a variant has lost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_origin

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.config.layers import NAME_KEYS, Layer, name_in_words
from jaxplore.config.numbers import may_be_one_number, split_list
from jaxplore.errors import UsageError
from jaxplore.experiment.sweeps import Arm

_NAMES_THE_METHOD = "bonus.aggregate"
"""RIDE and RIDE-MinAgg differ in nothing else, and nor do RIDE-SimCLR and EC-SimCLR."""


def arm_notices(name: str, arms: list[Arm], sweep: Layer) -> Iterator[str]:
    """`name` is that of the variant that the arms share, or ""."""
    for arm in arms:
        yield from arm.notices
        yield from _dropped(name, arm)
        yield from _left_out(arm)
    yield from _doubtful_commas(arms, sweep)
    yield from _overridden_formulas(arms)
    yield from _differing_defaults(arms)


def _doubtful_commas(arms: list[Arm], sweep: Layer) -> Iterator[str]:
    for key, typed in sweep.items():
        kind = type(arms[0].values.get(key))
        if isinstance(typed, str) and kind in (int, float) and may_be_one_number(typed, kind is float):
            yield f"{key}: {typed} is read as the values {_listed(split_list(typed))}. Write one as 0.5 or 1_024."


def _dropped(name: str, arm: Arm) -> Iterator[str]:
    for cause in dict.fromkeys(arm.dropped.values()):
        keys = _listed(key for key in arm.dropped if arm.dropped[key] == cause)
        place = f"In variant {name!r}, " if name else ""
        yield f"{place}{cause} starts from its own defaults, and drops {keys}."


def _left_out(arm: Arm) -> Iterator[str]:
    for key, reason in arm.left_out.items():
        if reason:
            yield f"The variant {_swept_names(arm)} goes without the {key} that was set. {reason}"
    if lacking := [key for key, reason in arm.left_out.items() if not reason]:
        yield f"The variant {_swept_names(arm)} goes without {_listed(lacking)}, which it does not have."


def _overridden_formulas(arms: list[Arm]) -> Iterator[str]:
    """A saved config of `ride` spells out `aggregate: step`, which would make `ride-minagg` a second `ride`."""
    for key in dict.fromkeys(key for arm in arms for key in arm.settings if key not in arm.point):
        holders = [arm for arm in arms if key in arm.settings and _is_formula(key, arm)]
        usual = {arm.variant.bonus.name: _bonus_field(key, arm).default for arm in holders}
        if len(set(usual.values())) > 1:
            own = _listed(f"{value} for {bonus}" for bonus, value in usual.items())
            if key == _NAMES_THE_METHOD:
                raise UsageError(f"{key} sets these methods apart: {own}. It cannot be set for all. Remove it.")
            yield f"{key}={holders[0].values[key]} holds in these variants, but it sets their methods apart: {own}."


def _differing_defaults(arms: list[Arm]) -> Iterator[str]:
    # Settings that were lost have a notice of their own.
    explained = {key for arm in arms for key in (*arm.settings, *arm.left_out, *arm.dropped)}
    seen: dict[str, dict[str, Arm]] = defaultdict(dict)
    for arm in arms if len(arms) > 1 else ():
        for key, value in arm.values.items():
            if key not in explained and not _is_part_of_what_is_swept(key, arm):
                seen[key].setdefault(_shown(value), arm)
    if differing := {key: values for key, values in seen.items() if len(values) > 1}:
        parts = (
            f"{key} is " + _listed(f"{value} for {_swept_names(arm)}" for value, arm in values.items())
            for key, values in differing.items()
        )
        yield f"The variants also differ in their defaults: {'; '.join(parts)}. Set a key to make it the same in all."


def _is_part_of_what_is_swept(key: str, arm: Arm) -> bool:
    section, _, name = key.partition(".")
    if "env.id" in arm.point and section == "env":
        return name in arm.variant.env.of_the_task | arm.variant.env.of_the_machine
    if ".encoder." in key:
        return not isinstance(arm.point.get(key.partition(".encoder.")[0] + ".encoder.name"), str | type | None)
    return "bonus.name" in arm.point and _is_formula(key, arm)


def _is_formula(key: str, arm: Arm) -> bool:
    """Whether the key chooses between a bonus's own formulas, as `aggregate` and `counts` do."""
    field = _bonus_field(key, arm)
    is_common = key.removeprefix("bonus.") in LearnedBonus.model_fields
    return field is not None and not is_common and get_origin(field.annotation) is Literal


def _bonus_field(key: str, arm: Arm) -> Any:
    return type(arm.variant.bonus).model_fields.get(key.removeprefix("bonus.")) if key.startswith("bonus.") else None


def _swept_names(arm: Arm) -> str:
    names = [f"{section}={name_in_words(arm.point[key])}" for section, key in NAME_KEYS.items() if key in arm.point]
    return ",".join(names or [f"{key}={value}" for key, value in arm.point.items()])


def _shown(value: Any) -> str:
    return str(list(value)) if isinstance(value, tuple) else str(value).removesuffix(".0")


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
