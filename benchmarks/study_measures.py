"""Training one agent of a study, and everything that is recorded of it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from studies import CURVE_POINTS, ROC_GRID, Trial

import jaxplore
from jaxplore import analysis
from jaxplore.analysis.data.play import Stretch, subjects
from jaxplore.analysis.data.selection import select
from jaxplore.analysis.data.series import Series
from jaxplore.envs.minigrid import cells
from jaxplore.loading.run import Run
from jaxplore.metrics import achievements

EPISODES, AGNOSTIC_EPISODES, CRAFTAX_EPISODES, HOST_EPISODES = 1000, 200, 500, 200


def _scores(run: Run, trial: Trial) -> dict[str, Any]:
    agnostic = trial.variant.task_agnostic
    suite = "table5" if agnostic and "BlockedUnlockPickup" in trial.variant.env.id else None
    is_craftax = trial.variant.env.id.startswith("craftax:")
    episodes = AGNOSTIC_EPISODES if agnostic else CRAFTAX_EPISODES if is_craftax else EPISODES
    episodes = HOST_EPISODES if trial.variant.env.runs_on_host else episodes
    rows = analysis.evaluate(run, env=suite, episodes=episodes)
    metrics = ["return_mean", "success_rate", "cells_visited"]
    if is_craftax:
        rates = [name for name in achievements.rates_among(rows[0]) if not name.endswith("_interval")]
        metrics += ["area_seen", "achievements", "score", *rates]
    return {
        trained["env"]: {name: trained[name] for name in metrics if name in trained}
        | {"random_return": random["return_mean"]}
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


def rooms_entered(played: Iterable[Stretch]) -> list[int]:
    """How many episodes entered one room, two rooms and so on. MultiRoom's form a chain, so each doorway adds one."""
    doorways: dict[int, set[tuple[int, int]]] = {}
    for stretch in played:
        # Walls and doorways stay where they are. Shut doors have this code too.
        is_door = stretch.trajectory.sensors["world"][0, ..., 0] == cells.OPEN_DOOR  # [B, X, Y]
        poses = stretch.trajectory.next_sensors["pose"][stretch.live]
        for column, (x, y, _) in zip(np.nonzero(stretch.live)[1], poses.tolist(), strict=True):
            doorways.setdefault(stretch.episode[column], set()).update([(x, y)] if is_door[column, x, y] else [])
    return np.bincount([len(each) for each in doorways.values()], minlength=is_door[0].sum() + 1).tolist()


def curve(series: Series) -> list[float]:
    """The mean return of the episodes in each equal part of training. It is 0 before the first, and once diverged."""
    frames = series.curve("frames")[0]
    parts = np.ceil(frames * CURVE_POINTS / frames[-1])
    (returns,) = series.episode_means("return_mean", parts.searchsorted(parts))
    returns[frames >= min(series.diverged.values(), default=np.inf)] = 0
    last_rows = parts.searchsorted(np.arange(CURVE_POINTS) + 1, "right")
    return np.nan_to_num(np.append(0, returns)[last_rows]).tolist()


def measure(trial: Trial, folder: Path) -> dict[str, Any]:
    variant = trial.variant
    run = jaxplore.train(variant.model_dump(mode="json"), seeds=[trial.seed], out=folder, resume=True)
    (series,) = select(run, None, None)
    result: dict[str, Any] = {
        "key": trial.key,
        "task": variant.env.id,
        "bonus": variant.bonus.name,
        "scores": _scores(run, trial),
        "curve": curve(series),
        "curve_over": "episodes",
        "frames_per_second": round(np.median(run.metrics["frames_per_second"])),
    }
    if variant.bonus.name == "diayn":
        result["skill_accuracy"] = float(series.final("skill_accuracy")[0])
    if variant.env.num_levels:
        result["on_training_levels"] = analysis.evaluate(run, levels="training", episodes=EPISODES)[0]["return_mean"]
    is_sound = result["scores"][variant.env.id]["return_mean"] is not None
    if is_sound and variant.bonus.name in ("ride", "ride-simclr") and "N7-S8" in variant.env.id:
        result |= _embedding(run)
    if is_sound and variant.task_agnostic and "MultiRoom" in variant.env.id:
        (subject,) = subjects([series], None)
        result["rooms"] = rooms_entered(subject.play(subject.test_levels(AGNOSTIC_EPISODES)))
    return json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.4g}"))
