"""What a run keeps for good, and what `--resume` may change."""

from collections.abc import Mapping
from typing import Any

from jaxplore.config.layers import flatten
from jaxplore.config.modules import absolute
from jaxplore.config.stored_values import as_given
from jaxplore.errors import UsageError
from jaxplore.experiment.resolving import Config
from jaxplore.experiment.variant import Variant

_HORIZONS = (("learner", "decay_frames"), ("bonus", "fade_frames"))
_NOT_SET = "not set"


def _with_horizons(variant: Variant, saved: Variant | None = None) -> Variant:
    """Schedules with no length of their own span the budget that the variant first had."""
    sections = {}
    for section, key in _HORIZONS:
        options = getattr(variant, section)
        first_budget = getattr(getattr(saved, section), key) if saved else variant.frames
        sections[section] = options.model_copy(update={key: getattr(options, key) or first_budget})
    return variant.model_copy(update=sections)


def as_started(config: Config) -> Config:
    variants = {name: _with_horizons(variant) for name, variant in config.variants.items()}
    return config.model_copy(update={"variants": variants})


def _meaning(key: str, value: Any) -> Any:
    """The same for every spelling of a path."""
    if key in ("init", "explorer") and value:
        return absolute(value)
    is_code = key.endswith((".name", ".id")) and isinstance(value, str) and ".py:" in value
    return [absolute(name) for name in value.split("+")] if is_code else value


def _difference(saved: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
    old, new = flatten(saved), flatten(wanted)
    names_first = sorted({**old, **new}, key=lambda key: not key.endswith((".name", ".id")))
    for key in names_first:
        # A task's argument that is not given has the task's own default, which need not be None.
        was, now = (each.get(key, _NOT_SET) for each in (old, new))
        if _meaning(key, was) != _meaning(key, now):
            return f"{key} was {as_given(was)}, and is now {as_given(now)}"
    return None


def _variant_difference(saved: Variant, wanted: Variant) -> str | None:
    free: Any = {"frames": True, "env": saved.env.of_the_machine}
    settings = (v.model_dump(exclude=free) for v in (saved, _with_horizons(wanted, saved)))
    return _difference(*settings)


def as_resumed(config: Config, saved: Config) -> Config:
    """`config` as a continuation of `saved`. It may have other frames and devices, and more seeds or variants."""

    def refuse(difference: str) -> UsageError:
        return UsageError(
            f"Cannot resume: {difference}. Resuming can only change frames, or add seeds or variants. "
            "With only --out and --resume, a run goes on with the config that it saved."
        )

    if missing := [seed for seed in saved.seeds if seed not in config.seeds]:
        raise refuse(f"the run has seed {missing[0]}, which is now left out")
    if config.log.every_frames != saved.log.every_frames:
        raise refuse(f"log.every_frames was {saved.log.every_frames}, and is now {config.log.every_frames}")
    for key in ("episodes", "greedy") if saved.eval.every_frames and config.eval.every_frames else ():
        if (was := getattr(saved.eval, key)) != (now := getattr(config.eval, key)):
            raise refuse(f"eval.{key} was {was}, and is now {now}")
    logged = saved.log.model_dump(include={"exploration", "endings"})  # Their state is a part of each checkpoint.
    for key, now in config.log.model_dump(include=set(logged), exclude_unset=True, exclude_none=True).items():
        if now != logged[key]:
            raise refuse(f"log.{key} was {logged[key]}, and is now {now}")

    added = dict(config.variants)
    variants = {}
    for name, old in saved.variants.items():
        # A sweep that grows round a variant gives it another label. It keeps the one that its rows have.
        twins = (n for n, new in added.items() if n not in saved.variants and not _variant_difference(old, new))
        label = name if name in added else min(twins, key=lambda n: added[n].updates < old.updates, default=None)
        if label is None:
            raise refuse(f"the run has the variant {name!r}, which is now left out")
        if difference := _variant_difference(old, added[label]):
            raise refuse(difference + (f", in variant {name!r}" if name != "default" else ""))
        variants[name] = _with_horizons(added.pop(label), old)
    variants |= {name: _with_horizons(variant) for name, variant in added.items()}
    log = config.log.model_copy(update=logged)
    return config.model_copy(update={"variants": variants, "log": log})


def early_ends(config: Config, saved: Config) -> list[str]:
    """What to say where a lowered budget ends before the schedules do."""
    notices = (
        f"The run now ends at {new.frames:,} frames, but its learning rate still decays over the {span:,} that it "
        "began with. It will differ from a run that had this budget from the start."
        for name, old in saved.variants.items()
        if (new := config.variants[name]).frames < min(old.frames, span := new.learner.decay_frames or 0)
    )
    return list(dict.fromkeys(notices))
