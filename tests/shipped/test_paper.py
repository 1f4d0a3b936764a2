import runpy
from pathlib import Path

import pytest

import jaxplore
from tests.analysis.test_comparison import assert_compiles, needs_latex
from tests.support import ROOT, TINY

EXAMPLE = ROOT / "examples/paper.py"


def test_the_page_shows_the_example_which_is_short():
    text = EXAMPLE.read_text()
    assert text.split("\n", 2)[2] in (ROOT / "docs/paper.md").read_text()
    beside_the_bonus = text[: text.index("class Fresh")] + text[text.index("TASKS =") :]
    assert len(beside_the_bonus.splitlines()) < 40


@pytest.mark.slow
@needs_latex
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_example_ends_in_figures_and_a_table_at_a_small_size():
    small = {"env": {"num_levels": 4, "max_steps": 10}, "frames": 64, "eval": {"every_frames": 32, "episodes": 2}}
    main = runpy.run_path(str(EXAMPLE))["main"]
    main.__globals__["TASKS"] = ["MiniGrid-DoorKey-5x5-v0", "MiniGrid-FourRooms-v0", "MiniGrid-LavaGapS7-v0"]
    main(TINY | small, Path())
    run, table = jaxplore.load_run("final"), Path("table.tex").read_text()
    assert len(run.variants) == 12 and run.curve("eval_return_mean", run.variants[0])[1].shape == (3, 2)
    assert "Fresh (ours) & 3 &" in table and "P(beats RIDE)" in table
    assert_compiles(table)
    assert all(Path(f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in ("curves", "profiles"))
