"""Training one agent of a study, and everything that is recorded of it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from studies import ROC_GRID, Trial

import jaxplore
from jaxplore import analysis
from jaxplore.analysis.play import Episodes, subjects
from jaxplore.analysis.series import select
from jaxplore.analysis.statistics import mean
from jaxplore.envs.minigrid import cells
from jaxplore.runs.run import Run

EPISODES, AGNOSTIC_EPISODES = 1000, 200
CURVE_POINTS = 25


def _scores(run: Run, trial: Trial) -> dict[str, Any]:
    agnostic = trial.variant.task_agnostic
    suite = "table5" if agnostic and "BlockedUnlockPickup" in trial.variant.env.id else None
    rows = analysis.evaluate(run, env=suite, episodes=AGNOSTIC_EPISODES if agnostic else EPISODES)
    metrics = "return_mean", "success_rate", "cells_visited"
    return {
        trained["env"]: {name: trained[name] for name in metrics} | {"random_return": random["return_mean"]}
        for trained, random in zip(rows[::2], rows[1::2], strict=True)
    }


def _embedding(run: Run) -> dict[str, Any]:
    trained, untrained = analysis.roc_curves(run)
    return {
        "auc": trained["auc"],
        "untrained_auc": untrained["auc"],
        "roc": np.interp(ROC_GRID, trained["false_positive_rate"], trained["true_positive_rate"]).tolist(),
        "actions": {row["action"]: row["mean"] for row in analysis.action_bonuses(run)},
    }


def rooms_entered(played: Episodes) -> list[int]:
    """How many episodes entered one room, two rooms and so on. MultiRoom's form a chain, so each doorway adds one."""
    is_door = played.trajectory.sensors["world"][0, ..., 0] == cells.OPEN_DOOR  # [B, X, Y]; shut ones too
    stood_on = np.zeros_like(is_door)
    x, y, _ = played.trajectory.next_sensors["pose"][played.live].T
    stood_on[np.nonzero(played.live)[1], x, y] = True
    return np.bincount((is_door & stood_on).sum((1, 2)), minlength=is_door[0].sum() + 1).tolist()


def measure(trial: Trial, folder: Path) -> dict[str, Any]:
    variant = trial.variant
    run = jaxplore.train(variant.model_dump(mode="json"), seeds=[trial.seed], out=folder, resume=True)
    returns = run.metrics["return_mean"]
    result = {
        "key": trial.key,
        "task": variant.env.id,
        "bonus": variant.bonus.name,
        "scores": _scores(run, trial),
        "curve": [float(np.nan_to_num(mean(part))) for part in np.array_split(returns, CURVE_POINTS)],
        "frames_per_second": round(np.median(run.metrics["frames_per_second"])),
    }
    if variant.bonus.name in ("ride", "ride-simclr") and "N7-S8" in variant.env.id:
        result |= _embedding(run)
    if variant.task_agnostic and "MultiRoom" in variant.env.id:
        (subject,) = subjects(select(run, None, None), None)
        result["rooms"] = rooms_entered(subject.play(range(AGNOSTIC_EPISODES)))
    return json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.4g}"))
