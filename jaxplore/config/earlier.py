"""What configs and commands meant under earlier formats of the run folder."""

from collections.abc import Collection
from typing import Any

from jaxplore.config.stored_values import with_lists

_IN_EVERY_SAVED_CONFIG = {
    "task_agnostic",
    "explorer_variant",
    "env.id",
    "bonus.name",
    "bonus.centre",
    "network.skip",
} | {
    f"learner.{key}"
    for key in (
        *("optimiser", "lr", "max_grad_norm", "name", "num_envs", "unroll", "decay_frames", "final_lr_fraction"),
        *("gamma", "entropy", "value_coef", "bootstrap_timeouts", "clip_reward"),
    )
}
_PPO_KEYS = {f"learner.{key}" for key in ("epochs", "minibatches", "gae_lambda", "clip", "normalise_advantages")}
_BEFORE_FORMAT_3 = {"learner.scale_rewards": False, "network.standardise_input": False}
_BASES_SINCE_FORMAT_4 = "parts/two-epochs", "parts/wide-batch"
"""Our presets did without these, so a run that began earlier resumes without them."""
_PRESETS_BEFORE_FORMAT_5 = {"agnostic": {"frames": 4_000_000, "bonus.lam": 0.3, "learner.entropy": 0.03}}
"""What these of our presets also set then."""
_TABULAR_MADE_KEYS = {"bonus.window", "bonus.shared_counts", "bonus.count_slots"}
"""`made` was today's `made-tabular` before format 5, and until format 7 it still was with one of these."""
_EC_BEFORE_FORMAT_5: dict[str, Any] = {
    "bonus.gate": None,
    "bonus.buffer_size": 0,
    "bonus.aggregate": "mean",
    "bonus.beta": 1,
}
_EC_BEFORE_FORMAT_5 |= {"bonus.reach": 2, "bonus.gap": 5, "bonus.minibatches": 4, "bonus.lr": 1e-3}


def _has_bonus(layer: dict[str, Any], name: str) -> bool:
    return str(layer.get("bonus.name")).strip().casefold() == name


def with_names_of(format_version: int, layer: dict[str, Any]) -> dict[str, Any]:
    """`layer`, with today's name for the bonus that it meant under that format."""
    was_tabular = format_version < 5 or (format_version < 7 and not _TABULAR_MADE_KEYS.isdisjoint(layer))
    return layer | {"bonus.name": "made-tabular"} if was_tabular and _has_bonus(layer, "made") else layer


def _before_format_7(keys: Collection[str], is_gym: bool) -> dict[str, Any]:
    """`keys` tell which networks the variant has."""
    networks = [
        key.removesuffix("convolution") for key in keys if key.endswith(".convolution") and ".encoder." not in key
    ]
    turned_on_since = ["bonus.charge_failures", *(f"{network}mute_constant_inputs" for network in networks)]
    turned_on_since += ["env.use_action_mask", "env.freeze_wrappers"] * is_gym
    return dict.fromkeys(turned_on_since, False) | {"bonus.dense_reward_cut": 0}


def migrated(layer: dict[str, Any]) -> dict[str, Any]:
    """A saved config spells out every key of its time. It was trained without what later keys turn on."""
    if not layer.keys() >= _IN_EVERY_SAVED_CONFIG or "bonus.charge_failures" in layer:
        return layer
    is_gym = str(layer.get("env.id")).startswith("gym:") or "env.as_declared" in layer
    layer = _before_format_7(layer, is_gym) | with_names_of(6, layer)
    if "bonus.value_discount" in layer:
        return layer
    layer = (_EC_BEFORE_FORMAT_5 if _has_bonus(layer, "ec") else {}) | layer
    layer = ({"env.convolve_pictures": False} if is_gym else {}) | layer
    if "learner.scale_rewards" in layer:
        return layer
    implied: dict[str, Any] = dict(_BEFORE_FORMAT_3)
    if layer.keys() >= _PPO_KEYS:
        implied["learner.barrier"] = 0
    if "bonus.network.convolution" in layer:
        implied["bonus.network.standardise_input"] = False
    if is_gym:
        implied["env.as_declared"] = False
    return implied | layer


def with_defaults_of(format_version: int, layer: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """`layer` over the defaults that have changed since that format, so that a run's first command still resumes it.

    `keys` are those that the variant has.
    """
    if format_version >= 7:
        return layer
    layer = {key: with_lists(value) if key.startswith("env.kwargs.") else value for key, value in layer.items()}
    defaults = _before_format_7(keys, "env.as_declared" in keys)
    if format_version < 5:
        defaults |= {"env.convolve_pictures": False} | (_EC_BEFORE_FORMAT_5 if _has_bonus(layer, "ec") else {})
    is_built_in = ":" not in str(layer.get("bonus.name"))
    if format_version <= 2:
        defaults |= _BEFORE_FORMAT_3 | {"bonus.network.standardise_input": False, "env.as_declared": False}
        defaults |= {"bonus.hash_bits": 128} if is_built_in else {}
    if format_version == 1:
        defaults |= {"bonus.fade_floor": 0.15, "network.widths": [128, 128], "network.core_size": 128}
        defaults |= {"network.colours": "near", "network.previous_action": False}
        defaults |= {"bonus.lam": 3} if is_built_in else {}
        if "learner.epochs" in keys:
            defaults |= {"learner.lr": 1e-3, "learner.entropy": 0.01, "learner.barrier": 0, "learner.value_coef": 0.5}
    return {key: value for key, value in defaults.items() if key in keys} | layer


def preset_as_of(format_version: int, name: str, content: dict[str, Any]) -> dict[str, Any]:
    """One of our presets as it was under that format, so that the command that began a run still resumes it."""
    if format_version < 5 and name in _PRESETS_BEFORE_FORMAT_5:
        content = {**content, **_PRESETS_BEFORE_FORMAT_5[name]}
    if format_version < 4 and content.get("base") in _BASES_SINCE_FORMAT_4:
        content = {**content, "base": None}
    return content
