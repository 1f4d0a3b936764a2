import json
import sys
from pathlib import Path

import numpy as np
import pytest

import jaxplore
from jaxplore.analysis.data.selection import select
from jaxplore.bonuses import BONUSES
from tests.support import GRID, ROOT


@pytest.fixture
def rules(benchmark_module):
    return benchmark_module("league_rules")


def flat(rules, entrant, task, weight, seed, area):
    curve = [area * rules.TASKS[task].best_return] * 25
    return {rules.trial(entrant, task, weight, seed).key: {"curve": curve, "diverged": False}}


def tuned(rules, entrant, areas):
    results = {}
    for weight, area in zip(rules.WEIGHTS, areas, strict=True):
        for task in rules.TUNING_TASKS:
            results |= flat(rules, entrant, task, weight, rules.TUNING_SEED, area)
    return results


def test_the_record_holds_every_bonus_and_nothing_stale(rules, benchmark_module):
    results = benchmark_module("studies").read_results(rules.LEAGUE_RESULTS)
    standings = rules.standings(list(rules.ENTRANTS), results)
    assert {standing.entrant for standing in standings} >= set(BONUSES) - {"diayn"}
    each = len(rules.WEIGHTS) * len(rules.TUNING_TASKS) + len(rules.SEEDS) * len(rules.TASKS)
    assert len(rules.LEAGUE_RESULTS.read_text().splitlines()) == each * len(standings)
    assert rules.TUNING_SEED not in rules.SEEDS


def test_the_first_weight_is_the_default_of_every_bonus(rules):
    assert {bonus().coef for bonus in BONUSES.values()} == {rules.WEIGHTS[0]}


@pytest.mark.parametrize(("areas", "chosen"), [((0.5, 0.51, 0.1), 0), ((0.5, 0.53, 0.1), 1), ((0, 0, 0), 0)])
def test_a_weight_must_beat_the_default_by_the_margin(rules, areas, chosen):
    assert rules.best_weight("count", tuned(rules, "count", areas)) == rules.WEIGHTS[chosen]


def test_the_ranking_is_by_the_area_at_the_tuned_weight_and_waits_for_every_seed(rules, benchmark_module):
    results = {}
    for entrant, area in {"count": 0.2, "none": 0.6, "cbet": 0.9}.items():
        results |= tuned(rules, entrant, (0, 0, 1))
        for task in rules.TASKS:
            for seed in rules.SEEDS:
                results |= flat(rules, entrant, task, rules.WEIGHTS[0], seed, 1)
                results |= flat(rules, entrant, task, rules.WEIGHTS[2], seed, area)
    results.popitem()
    rows = benchmark_module("league_tables").ranking(["count", "none", "cbet", "rnd"], results)
    # Twelve runs leave room for 26.5% of all runs to score 0 or 1.
    assert [(row["Bonus"], row["Area"]) for row in rows] == [
        ("none", "0.60 [0.44, 0.71]"),
        ("count", "0.20 [0.15, 0.41]"),
    ]


def test_a_curve_weighs_episodes_alike_holds_between_them_and_is_zero_once_diverged(benchmark_module):
    returns, broken = np.zeros((50, 2)), np.arange(50) == 41
    returns[2:4] = [9, 9], [0, 1]
    returns[20] = 1, 2
    assert benchmark_module("league").curve(returns, broken) == [0] + [0.9] * 9 + [0.5] * 10 + [0] * 5


@pytest.mark.slow
def test_a_bonus_of_ones_own_is_entered_once_and_learns_as_under_train(rules, benchmark_module, monkeypatch, capsys):
    league, own = benchmark_module("league"), f"{ROOT}/examples/own_bonus.py:Curious"
    config = GRID | {"env": {"id": "MiniGrid-Empty-5x5-v0", "max_steps": 20}, "frames": 19200}
    config["learner"] = {"num_envs": 32, "unroll": 8}  # With fewer, the analysis pools the episodes of several parts.
    for name in list(rules.TASKS):
        monkeypatch.delitem(rules.TASKS, name)
    monkeypatch.setitem(rules.TASKS, "Empty", rules.Task(config, 1))
    monkeypatch.setattr(rules, "TUNING_TASKS", ("Empty",))
    monkeypatch.setattr(league, "ENTRANTS", {})
    monkeypatch.setattr(sys, "argv", ["league.py", own, "--out", "out.jsonl"])
    league.main()
    league.main()
    results = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert len(results) == 6 and "own_bonus.py:Curious" in capsys.readouterr().out.splitlines()[-2]

    weight = rules.best_weight(own, benchmark_module("studies").read_results(Path("out.jsonl")))
    run = jaxplore.train(config, bonus={"name": own, "coef": weight}, seeds=[rules.SEEDS[-1]], out="run")
    expected = benchmark_module("study_measures").curve(*select(run, None, None))
    assert max(expected) > 0 and results[-1]["curve"] == pytest.approx(expected, abs=1e-4)
