"""A variant: everything that decides what one seed learns."""

import os
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, SerializeAsAny

from jaxplore.bonuses import bonus_from
from jaxplore.bonuses.base import Bonus, LearnedBonus
from jaxplore.config.earlier import with_defaults_of, with_names_of
from jaxplore.config.layers import RUN_KEYS, Layer, flatten, nest
from jaxplore.config.options import Frames, Options, validate
from jaxplore.envs import env_options
from jaxplore.envs.fixed_levels import FIRST_HELD_OUT
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError, unknown
from jaxplore.learners import learner_from
from jaxplore.learners.base import Learner
from jaxplore.networks.policy import NetworkOptions
from jaxplore.training.two_epochs import two_epoch_defaults

SENSORLESS_BONUS = "noveld"
_SENSORS = {
    "odometry": ": it does not tell how the agent moved",
    "top_down": ": it does not tell which places are in view",
    "panorama": ": it does not show what lies all round the agent",
}


Folder = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)]


class Variant(Options):
    frames: Frames = 1_000_000
    """The budget per seed. It rounds down to whole updates, at least one."""
    task_agnostic: bool = False
    """Learns from the bonus alone, in episodes that go on past the goal. Returns are still recorded."""
    explorer: Folder | None = None
    """A run folder whose frozen policy adds its logits to this one's."""
    explorer_variant: str | None = None
    """Which of that run's variants, if it has several."""
    init: Folder | None = None
    """A run folder whose policy this one starts from."""
    init_variant: str | None = None
    """Which of that run's variants, if it has several."""
    env: SerializeAsAny[EnvOptions]
    bonus: SerializeAsAny[Bonus]
    learner: SerializeAsAny[Learner]
    network: NetworkOptions = NetworkOptions()

    @property
    def updates(self) -> int:
        return max(1, self.frames // self.learner.frames_per_update)

    def reading_as(self, obs_form: str | None) -> Self:
        """With its task's observation read in the order of a saved agent's."""
        return self.model_copy(update={"env": self.env.read_as(obs_form)}) if obs_form else self


def variant_from(layer: Layer, notify: Callable[[str], None], first_format: int | None = None) -> Variant:
    """A run that began under an earlier `first_format` keeps the defaults of that time."""
    _refuse_unknown_sections(layer)
    layer = with_names_of(first_format, layer) if first_format else layer
    env = env_options(nest(layer).get("env", {}))
    if "bonus.name" not in layer and not set(bonus_from({}).sensors) <= set(env.sensors):
        notify(
            f"{env.id} lacks the sensors of viewx, so the bonus is {SENSORLESS_BONUS}. --bonus names another, or none."
        )
        layer = {"bonus.name": SENSORLESS_BONUS, **layer}
    variant = _built(layer)
    if variant.task_agnostic and env.has_goal and "end_on_success" not in type(env).model_fields:
        notify(f"{env.id} has no env.end_on_success, so its episodes end where it ends them, despite task_agnostic.")
    completed = with_defaults_of(first_format, layer, flatten(variant.model_dump())) if first_format else layer
    if (first_format or 7) >= 7 and "bonus.fade_floor" not in layer and _fades_fully(variant):
        completed = {"bonus.fade_floor": 0} | completed
    if env.runs_on_host or (first_format and first_format < 4):
        completed = two_epoch_defaults(variant.bonus, variant.learner) | completed
    return variant if completed is layer else _built(completed)


def _fades_fully(variant: Variant) -> bool:
    """Where nothing says that the task is solved, a bonus that stayed would pull the final agent away from it."""
    keeps_floor = variant.bonus.fade == "none" or variant.bonus.has_own_default("fade_floor")
    return not keeps_floor and not all(task.reports_success for task in variant.env.each_task())


def _built(layer: Layer) -> Variant:
    settings = nest(layer)
    env, bonus, learner = (settings.get(section, {}) for section in ("env", "bonus", "learner"))
    sections: dict[str, Any] = {"env": env_options(env), "bonus": bonus_from(bonus), "learner": learner_from(learner)}
    variant = validate(Variant, settings | sections)
    if variant.task_agnostic:
        if "end_on_success" in type(variant.env).model_fields:
            env = {"end_on_success": False, **env}
        bonus = {"fade": "none", **variant.bonus.task_agnostic_defaults, **bonus}
        variant = variant.model_copy(update={"env": env_options(env), "bonus": bonus_from(bonus)})
    if isinstance(variant.bonus, LearnedBonus) and "minibatches" not in variant.bonus.model_fields_set:
        shares = {"minibatches": min(variant.bonus.minibatches, variant.learner.num_envs)}
        variant = variant.model_copy(update={"bonus": variant.bonus.model_copy(update=shares)})
    _refuse_conflicts(variant)
    return variant


def check_sensors(bonus: Bonus, env: EnvOptions) -> None:
    if lacking := [sensor for sensor in bonus.sensors if sensor not in env.sensors]:
        name = bonus.name or type(bonus).__name__
        raise UsageError(
            f"The bonus {name} needs the {lacking[0]} sensor, which {env.id} lacks{_SENSORS.get(lacking[0], '')}. "
            "Choose another bonus, such as rnd."
        )


def _refuse_unknown_sections(layer: Layer) -> None:
    for key in layer:
        if (section := key.split(".")[0]) in Variant.model_fields:
            continue
        leaves = [*learner_from({}).dotted_keys("learner."), *bonus_from({}).dotted_keys("bonus.")]
        if exact := [leaf for leaf in leaves if leaf.endswith(f".{key}")]:
            raise UsageError(f"Unknown key {key!r}. Did you mean {exact[0]!r}?")
        top_keys = [*Variant.model_fields, *RUN_KEYS, "base", "variants", "sweep"]
        raise unknown("key", key, [name + key.removeprefix(section) for name in top_keys])


def _refuse_conflicts(variant: Variant) -> None:
    bonus, learner = variant.bonus, variant.learner
    check_sensors(bonus, variant.env)
    if variant.task_agnostic and bonus.fade == "success":
        raise UsageError("bonus.fade cannot be `success` in a task-agnostic run, which must not learn from it.")
    if bonus.separate_value and learner.clip_reward:
        raise UsageError("learner.clip_reward clips a sum that bonus.separate_value keeps apart. Choose one.")
    if isinstance(bonus, LearnedBonus) and bonus.minibatches > learner.num_envs:
        raise UsageError(f"bonus.minibatches ({bonus.minibatches}) exceeds learner.num_envs ({learner.num_envs}).")
    if variant.init_variant and not variant.init:
        raise UsageError("init_variant picks from a run, so set init too.")
    if (levels := variant.env.levels).size and levels.start + levels.size > FIRST_HELD_OUT:
        raise UsageError(
            f"env.start_level and env.num_levels reach past {FIRST_HELD_OUT:,}, where held-out levels begin."
        )
    if variant.updates >= 2**31:
        raise UsageError(f"frames makes {variant.updates:,} updates. The limit is {2**31 - 1:,}.")
