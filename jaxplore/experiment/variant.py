"""A variant: everything that decides what one seed learns."""

import os
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, SerializeAsAny

from jaxplore.bonuses import bonus_from, find_bonus
from jaxplore.bonuses.base import Bonus, LearnedBonus
from jaxplore.bonuses.viewx import ViewX
from jaxplore.config.layers import RUN_KEYS, Layer, nest
from jaxplore.config.options import Frames, Options, OptionsT, validate
from jaxplore.envs import env_options
from jaxplore.envs.fixed_levels import FIRST_HELD_OUT
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError, unknown
from jaxplore.learners import learner_from
from jaxplore.learners.base import Learner
from jaxplore.learners.ppo import PPO
from jaxplore.networks.policy import NetworkOptions
from jaxplore.starts import starts_from
from jaxplore.starts.base import Fresh, Starts

SENSORLESS_BONUS = "noveld-counts"
_TWO_EPOCHS = {"epochs": 2, "lr": 3e-3, "barrier": 0.02}
_BONUS_WITH_TWO_EPOCHS = {"coef": 0.01, "fade_floor": 0.3}
"""The settings of `parts/two-epochs`. They get more from each frame, so they are the defaults for a slow simulator."""
_SENSORS = {
    "odometry": ": it does not tell how the agent moved",
    "top_down": ": it does not tell which places are in view",
    "panorama": ": it does not show what lies all round the agent",
}


Folder = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)]


class _OwnKeys(Options):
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


class Variant(_OwnKeys):
    env: SerializeAsAny[EnvOptions]
    bonus: SerializeAsAny[Bonus]
    learner: SerializeAsAny[Learner]
    network: NetworkOptions = NetworkOptions()
    starts: SerializeAsAny[Starts] = Fresh()

    @property
    def updates(self) -> int:
        return max(1, self.frames // self.learner.frames_per_update)

    def reading_as(self, obs_form: str | None) -> Self:
        """With its task's observation read in the order of a saved agent's."""
        return self.model_copy(update={"env": self.env.read_as(obs_form)}) if obs_form else self


def variant_from(layer: Layer, notify: Callable[[str], None]) -> Variant:
    """Validate each section of one variant's settings, and fill in the defaults that depend on the others."""
    _refuse_unknown_sections(layer)
    settings = nest(layer)
    env_keys, bonus_keys, learner_keys, network_keys, starts_keys = (
        settings.pop(section, {}) for section in ("env", "bonus", "learner", "network", "starts")
    )
    own = validate(_OwnKeys, settings)
    env = env_options(env_keys, **{"end_on_success": False} if own.task_agnostic else {})
    learner = learner_from(learner_keys)
    if "name" not in bonus_keys:
        bonus_keys["name"] = _default_bonus(env, learner, own.task_agnostic, notify)
    if own.task_agnostic:
        bonus_keys = {"fade": "none", **find_bonus(bonus_keys)[1].task_agnostic_defaults, **bonus_keys}
        if env.has_goal and "end_on_success" not in type(env).model_fields:
            notify(f"{env.id} has no env.end_on_success, so it ends its episodes as usual, despite task_agnostic.")
    bonus = bonus_from(bonus_keys)
    if env.runs_on_host and isinstance(learner, PPO):
        learner = _with_defaults(learner, _TWO_EPOCHS)
    bonus = _with_defaults(bonus, _bonus_defaults(bonus, env, learner))
    network, starts = validate(NetworkOptions, network_keys, "network"), starts_from(starts_keys)
    variant = Variant.model_construct(
        **dict(own), env=env, bonus=bonus, learner=learner, network=network, starts=starts
    )
    _refuse_conflicts(variant)
    return variant


def _default_bonus(env: EnvOptions, learner: Learner, task_agnostic: bool, notify: Callable[[str], None]) -> str:
    if not set(ViewX.sensors) <= set(env.sensors):
        notify(
            f"{env.id} lacks the sensors of viewx, so the bonus is {SENSORLESS_BONUS}. --bonus names another, or none."
        )
        return SENSORLESS_BONUS
    # Events need cells that change, a reward to fade by, and a learner that keeps their value apart from the reward's.
    has_cells = all(task.shows_cells for task in env.each_task())
    takes_two_values = learner.name == "ppo" and not learner.clip_reward
    return "viewx-events" if has_cells and takes_two_values and not task_agnostic else "viewx"


def _with_defaults(options: OptionsT, defaults: dict[str, Any]) -> OptionsT:
    return options.model_copy(update={key: x for key, x in defaults.items() if key not in options.model_fields_set})


def _bonus_defaults(bonus: Bonus, env: EnvOptions, learner: Learner) -> dict[str, Any]:
    """Those that depend on the task or the learner."""
    defaults: dict[str, Any] = dict(_BONUS_WITH_TWO_EPOCHS) if env.runs_on_host else {}
    # Where nothing says that the task is solved, a bonus that stayed would pull the final agent away from it.
    if bonus.fade != "none" and not all(task.reports_success for task in env.each_task()):
        defaults["fade_floor"] = 0.0
    defaults = {key: value for key, value in defaults.items() if not bonus.has_own_default(key)}
    if isinstance(bonus, LearnedBonus):
        defaults["minibatches"] = min(bonus.minibatches, learner.num_envs)
    return defaults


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
    if not isinstance(variant.starts, Fresh) and (variant.env.runs_on_host or len(variant.env.each_task()) > 1):
        raise UsageError(
            f"starts={variant.starts.name} sets the state of one task on the device, and {variant.env.id} is not one."
        )
    if variant.init_variant and not variant.init:
        raise UsageError("init_variant picks from a run, so set init too.")
    if (levels := variant.env.levels).size and levels.start + levels.size > FIRST_HELD_OUT:
        raise UsageError(
            f"env.start_level and env.num_levels reach past {FIRST_HELD_OUT:,}, where held-out levels begin."
        )
    if variant.updates >= 2**31:
        raise UsageError(f"frames makes {variant.updates:,} updates. The limit is {2**31 - 1:,}.")
