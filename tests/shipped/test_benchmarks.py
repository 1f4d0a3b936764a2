import importlib
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from minigrid.core.constants import OBJECT_TO_IDX

from jaxplore.analysis import evaluate
from jaxplore.analysis.play import Episodes
from jaxplore.config.resolve import resolve
from tests.support import GRID, ROOT


@pytest.mark.slow
def test_the_accelerator_command_has_a_dry_run():
    command = [sys.executable, ROOT / "benchmarks/accelerator.py", "--small", "--minutes", "60", "--out", "out.json"]
    subprocess.run(command, check=True)
    results = json.loads(Path("out.json").read_text())
    assert results["parity"]["steps"] > 2000 and results["parity"]["differences"] == 0
    assert not results["learning"]["passed"] and results["1_seeds"]["frames_per_second"] > 0


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


def test_every_recorded_result_belongs_to_the_present_settings_of_a_study(benchmark_module):
    studies = benchmark_module("studies")
    current = {trial.key for study in studies.STUDIES for trial in studies.trials(study)}
    assert studies.read_results() and studies.read_results().keys() <= current


def test_reproducing_records_each_trial_once(benchmark_module, monkeypatch):
    reproduce = benchmark_module("reproduce")
    (variant,) = resolve(GRID, {"frames": 1600})[0].variants.values()
    trials = [benchmark_module("studies").Trial("tiny", variant, seed) for seed in (0, 1)]
    monkeypatch.setattr(reproduce, "trials", lambda study: trials)
    monkeypatch.setattr(benchmark_module("study_measures"), "EPISODES", 20)
    for more in (["--seeds", "1"], []):
        monkeypatch.setattr(sys, "argv", ["reproduce.py", "table4", "league", "--out", "out.jsonl", *more])
        reproduce.main()
    results = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [result["key"] for result in results] == [trials[1].key, trials[0].key]
    trained, _ = evaluate(f"runs/studies/{trials[0].key}", episodes=20)
    assert results[1]["scores"][variant.env.id]["return_mean"] == pytest.approx(trained["return_mean"], rel=1e-3)


def test_a_race_gives_each_seed_and_the_median_frames_to_nine_tenths_of_the_best(benchmark_module, monkeypatch):
    tables = benchmark_module("study_tables")

    def entry(name, *curves):
        results = [{"curve": curve, "scores": {"Task": {"return_mean": curve[-1]}}} for curve in curves]
        return tables.Entry(name, "Task", 4_000_000, results)

    found = [
        entry("a", [0, 0.8, 0.9, 0.9], [0, 0, 0.71, 0.7], [0, 0, 0.73, 0.8]),
        entry("b", [0, 0, 0, 0.7]),
        entry("c"),
    ]
    monkeypatch.setattr(tables, "entries", lambda study: found)
    assert [row["Task"] for row in tables.races("")] == ["0.800 (0.900, 0.700, 0.800); 3M", "0.700", "not run"]


def test_tuning_marks_the_best_setting_and_keeps_the_defaults_in_a_close_race(benchmark_module, monkeypatch):
    tables = benchmark_module("study_tables")
    areas = {"a": (0.5, 0.5), "a with x 1": (0.5, 0.52), "a with y 2": (0.6, 0)}
    areas |= {"b": (0.5, 0.1), "b with x 1": (0.4, 0.4), "b with y 2": (0.6, 0.1)}
    found = [tables.Entry(name, "Task", 1, [{"curve": [0, 2 * area]}]) for name in areas for area in areas[name]]
    monkeypatch.setattr(tables, "entries", lambda study: found)
    assert [list(row.values()) for row in tables.tuning("")] == [
        ["a", "0.50, 0.50 ✓", "x 1: 0.50, 0.52", "y 2: 0.60, 0.00"],
        ["b", "0.50, 0.10", "x 1: 0.40, 0.40 ✓", "y 2: 0.60, 0.10"],
    ]


def test_the_league_runs_the_winner_of_each_grid_on_other_seeds(benchmark_module):
    studies, tables = benchmark_module("studies"), benchmark_module("study_tables")
    winners = [tables.winner(grid) for grid in tables.grids("tuning").values()]
    tuning, league = studies.trials("tuning"), studies.trials("league")
    chosen = {trial._replace(seed=0).key for trial in tuning if trial.label.split(",")[0] in winners}
    assert {trial._replace(seed=0).key for trial in league} == chosen
    assert not {trial.seed for trial in tuning} & {trial.seed for trial in league}


def test_a_room_counts_once_and_only_before_the_episode_ends(benchmark_module):
    corridor = np.zeros((4, 3, 5, 1, 3), int)
    corridor[:, :, [1, 3], 0, 0] = OBJECT_TO_IDX["door"]
    walks = np.array([[0, 0, 1, 2], [1, 0, 1, 2], [1, 2, 3, 4]]).T
    done = np.array([[0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 0, 1]], bool).T
    pose = np.stack([walks, 0 * walks, 0 * walks], -1)
    trajectory = SimpleNamespace(sensors={"world": corridor}, next_sensors={"pose": pose}, done=done, first=done)
    assert benchmark_module("study_measures").rooms_entered(Episodes(trajectory, None)) == [1, 1, 1]
