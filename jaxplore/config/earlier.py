"""What configs and commands meant under earlier formats of the run folder."""

from typing import Any

_FORMAT_1_PPO_KEYS = {
    f"learner.{key}"
    for key in (
        *("optimiser", "lr", "max_grad_norm", "name", "num_envs", "unroll", "decay_frames", "final_lr_fraction"),
        *("gamma", "entropy", "value_coef", "bootstrap_timeouts", "clip_reward", "epochs", "minibatches"),
        *("gae_lambda", "clip", "normalise_advantages"),
    )
}


def migrated(layer: dict[str, Any]) -> dict[str, Any]:
    """A saved config spells out every key of its time. One that lacks only the barrier was trained without it."""
    return {"learner.barrier": 0, **layer} if layer.keys() >= _FORMAT_1_PPO_KEYS else layer


def with_defaults_of(format_version: int | None, layer: dict[str, Any]) -> dict[str, Any]:
    """`layer` over the defaults that have changed since that format, so that a run's first command still resumes it."""
    if format_version != 1:
        return layer
    defaults = {
        "bonus.fade_floor": 0.15,
        "network.widths": [128, 128],
        "network.colours": "near",
        "network.previous_action": False,
        "network.core_size": 128,
    }
    if str(layer.get("learner.name", "ppo")).strip().casefold() == "ppo":
        defaults |= {"learner.lr": 1e-3, "learner.entropy": 0.01, "learner.barrier": 0, "learner.value_coef": 0.5}
    if (bonus := str(layer.get("bonus.name", "viewx")).strip().casefold()).startswith("viewx") and ":" not in bonus:
        defaults["bonus.lam"] = 3
    return defaults | layer
