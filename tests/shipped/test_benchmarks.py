import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from jaxplore.analysis import evaluate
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
    trials = [reproduce.Trial("tiny", variant, seed) for seed in (0, 1)]
    monkeypatch.setattr(reproduce, "trials", lambda study: trials)
    monkeypatch.setattr(reproduce, "EPISODES", 20)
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
