import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import jaxplore
from jaxplore.bonuses import BONUSES
from jaxplore.cli import app
from jaxplore.league import matches, ranking, rules
from tests.support import GRID, ROOT, command_here


def flat(tuning, scored):
    """A `Play` whose areas are `tuning`, by weight, on the tuning seeds, and `scored` on the others."""

    def play(task, weights, seeds):
        areas = dict(zip(rules.WEIGHTS, tuning if seeds == rules.TUNING_SEEDS else scored, strict=True))
        best = rules.TASKS[task].best_return
        return [[rules.Outcome([areas[weight] * best] * 25, False) for _ in seeds] for weight in weights]

    return play


def test_the_record_holds_every_bonus_and_nothing_stale(benchmark_module):
    record = benchmark_module("league_record")
    standings = record.standings() + record.standings(ablations=True)
    assert {standing.name for standing in standings} >= set(BONUSES) - {"diayn"}
    each = len(rules.WEIGHTS) * len(rules.TUNING_TASKS) * len(rules.TUNING_SEEDS) + len(rules.SEEDS) * len(rules.TASKS)
    assert len(record.LEAGUE_RESULTS.read_text().splitlines()) == each * len(standings)
    assert not set(rules.TUNING_SEEDS) & set(rules.SEEDS)


def test_the_first_weight_is_the_default_of_every_bonus():
    assert {bonus().coef for bonus in BONUSES.values()} == {rules.WEIGHTS[0]}


@pytest.mark.parametrize("task", rules.TASKS)
def test_no_entrant_rounds_the_noise_away(task):
    variants = [rules.variant_of({"name": name}, task, 0.01) for name in BONUSES if name != "diayn"]
    rounding = [variant for variant in variants if variant.bonus.model_dump().get("count_key") == "view"]
    assert bool(rounding) == (variants[0].env.noise == 0)


@pytest.mark.parametrize(("areas", "chosen"), [((0.5, 0.51, 0.1), 0), ((0.5, 0.53, 0.1), 1), ((0, 0, 0), 0)])
def test_a_weight_must_beat_the_default_by_the_margin(areas, chosen):
    assert rules.compete("count", {"name": "count"}, flat(areas, (0, 0, 1))).weight == rules.WEIGHTS[chosen]


def test_entrants_are_ranked_at_their_tuned_weight_and_apart_if_they_read_sensors():
    areas = {"count": 0.2, "viewx": 0.9, "none": 0.6}
    standings = [rules.compete(name, {"name": name}, flat((0, 0, 1), (1, 1, area))) for name, area in areas.items()]
    plain, with_sensors = map(ranking.ranking, ranking.divisions(standings).values())
    # Twelve runs leave room for 26.5% of all runs to score 0 or 1.
    assert [(row["Bonus"], row["Area"]) for row in plain] == [
        ("none", "0.60 [0.44, 0.71]"),
        ("count", "0.20 [0.15, 0.41]"),
    ]
    assert [(row["Rank"], row["Bonus"], row["Sensors"]) for row in with_sensors] == [
        ("1", "viewx", "odometry, top_down")
    ]


def test_a_curve_weighs_episodes_alike_holds_between_them_and_is_zero_once_diverged():
    returns, episodes = np.full(50, np.nan), np.zeros(50)
    returns[[2, 3, 20]], episodes[[2, 3, 20]] = (1, 0, 0.5), (9, 1, 2)
    assert matches.curve(returns, episodes, np.arange(50) == 41) == [0] + [0.9] * 9 + [0.5] * 10 + [0] * 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("count --set learner.lr=1", "not learner.lr"),
        ("count --set bonus.coef=1", "tunes it"),
        ("count --set bonus.cuonts=episodic", "cuonts"),
        ("cuont", "cuont"),
        ("missing.py:Mine", "missing.py"),
        ("--out runs", "Name the bonus"),
    ],
)
def test_a_bad_entry_is_refused_before_anything_is_written(arguments, cause):
    with pytest.raises(jaxplore.UsageError, match=cause):
        CliRunner().invoke(app, ["league", *arguments.split()], catch_exceptions=False)
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_bonus_of_ones_own_is_entered_once_and_learns_as_under_train(monkeypatch):
    own = f"{shutil.copy(ROOT / 'examples/own_bonus.py', 'mine.py')}:Curious"
    config = GRID | {"env": {"id": "MiniGrid-Empty-5x5-v0", "max_steps": 20}, "frames": 19200}
    config["learner"] = {"num_envs": 32, "unroll": 8}
    monkeypatch.setattr(rules, "TASKS", {"Empty": rules.Task(config, 1)})
    monkeypatch.setattr(rules, "TUNING_TASKS", ("Empty",))
    monkeypatch.setattr(ranking, "stored_standings", lambda: [rules.Standing("idle", [], 0, {"Empty": [0] * 3}, 0)])

    def enter():
        return command_here("league", own, "--set", "bonus.power=1", "--out", "mine")[0].split("Tuning chose")[1]

    printed, logs = enter(), {path: path.read_bytes() for path in Path("mine").rglob("metrics.csv")}
    assert enter() == printed and len(logs) == 2 and logs == {path: path.read_bytes() for path in logs}

    weight = float(printed.split()[3].rstrip("."))
    jaxplore.train(config, bonus={"name": own, "power": 1, "coef": weight}, seeds=[12], out="run")
    metrics = np.genfromtxt("run/metrics.csv", delimiter=",", names=True)
    episodes = np.diff(metrics["scored_episodes"], prepend=0).reshape(25, 3)
    totals = np.nan_to_num(metrics["return_mean"]).reshape(25, 3) * episodes
    area = np.mean(totals.sum(1) / episodes.sum(1))
    (row,) = [line for line in printed.splitlines() if "mine.py:Curious bonus.power=1 (yours)" in line]
    assert area > 0.1 and row.startswith("| 1 ") and f"{area:.2f})" in row

    Path("mine.py").write_text(Path("mine.py").read_text().replace("1 + doubt", "2 + doubt"))
    with pytest.raises(jaxplore.UsageError, match="--accept-edits"):
        enter()
