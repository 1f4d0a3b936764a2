"""Tables and curves, on run folders whose numbers are known."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from jaxplore import UsageError
from jaxplore.analysis import plot, table
from jaxplore.analysis.statistics import interquartile_mean, interval, roc_points
from tests.support import command, write_config

FINALS = [0.1, 0.6, 0.8, 0.9]
ODD = "_a|b $x^$ & 5%"


def folder(name, variants, task="MiniGrid-Unlock-v0"):
    """Each seed's return climbs to its final value in four equal steps."""
    Path(name).mkdir()
    Path(name, "manifest.json").write_text(json.dumps({"format_version": 1, "groups": []}))
    settings = {variant: {"env": {"id": task}, "bonus": {"name": "viewx"}} for variant in variants}
    write_config({"seeds": [0, 1, 2, 3], "variants": settings}, f"{name}/config.yaml")
    with Path(name, "metrics.csv").open("w", newline="") as file:
        from jaxplore.runs.metrics_file import LEADING

        writer = csv.writer(file)
        writer.writerow(LEADING)
        for variant in variants:
            for (seed, final), step in ((each, step) for each in enumerate(FINALS) for step in (1, 2, 3, 4)):
                writer.writerow([variant, seed, 100 * step, 2 * step, step, final * step / 4, "", "", "", "", ""])
    return name


def test_a_run_in_progress_shows_the_variants_that_have_begun():
    metrics = Path(folder("run", ["early", "late"]), "metrics.csv")
    metrics.write_text("".join(line for line in metrics.read_text().splitlines(True) if "late" not in line))
    with pytest.warns(UserWarning, match="not begun to train: late"):
        assert "early" in table("run")
    with pytest.raises(UsageError, match="no metrics yet"):
        table("run", variant="late")


def test_a_table_holds_the_numbers_worked_out_by_hand():
    (row,) = csv.DictReader(io.StringIO(table(folder("run", ["a"]), threshold=0.44, format="csv")))
    expected = {"mean": 0.6, "std": (0.38 / 3) ** 0.5, "median": 0.7, "min": 0.1, "max": 0.9, "iqm": 0.7}
    expected |= {"frames_to_threshold": 300, "seeds_reaching_threshold": 3}
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected)


def test_users_text_stays_text():
    runs = folder("run", [ODD, "=1+1"])
    assert r"\_a\|b \$x^\$ & 5%" in table(runs)
    assert r"\_a$|$b \$x\textasciicircum{}\$ \& 5\%" in table(runs, format="latex")
    assert "\n'=1+1," in table(runs, format="csv")
    command("plot", runs, "--out", "figures/curves.svg")
    assert "<svg" in Path("figures/curves.svg").read_text()


def test_curves_have_a_panel_per_task_and_an_interval():
    runs = folder("one", ["a"]), folder("two", ["a"]), folder("three", ["a"], "MiniGrid-FourRooms-v0")
    figure = plot(runs, x="seconds", smooth=2)
    assert [(axis.get_title(), len(axis.lines), len(axis.collections)) for axis in figure.axes] == [
        ("Unlock", 2, 2),
        ("FourRooms", 1, 1),
    ]
    np.testing.assert_allclose(figure.axes[0].lines[0].get_xydata(), [[2, 0.15], [4, 0.225], [6, 0.375], [8, 0.525]])
    assert [text.get_text() for text in figure.legends[0].texts] == ["a (one)", "a (two)", "a (three)"]
    with pytest.raises(UsageError, match="Did you mean 'return_mean'"):
        plot(runs, metric="return")
    with pytest.raises(UsageError, match="no value of success_rate"):
        plot(runs, metric="success_rate")


def test_the_interval_agrees_with_scipys_bootstrap():
    values = np.random.default_rng(0).normal(size=30)
    expected = scipy.stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    np.testing.assert_allclose(interval(values), expected, atol=0.03)


scores = st.lists(st.integers(0, 9), min_size=1, max_size=20).map(np.array)


@given(scores, scores)
def test_the_auc_and_the_interquartile_mean_by_their_definitions(near, far):
    assert roc_points(near, far)[2] == pytest.approx(np.mean([(a < b) + (a == b) / 2 for a in near for b in far]))
    assert interquartile_mean(near) == pytest.approx(scipy.stats.trim_mean(near, 0.25))
