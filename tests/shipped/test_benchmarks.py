import json
import subprocess
import sys
from pathlib import Path

import pytest

from jaxplore.config.resolve import resolve
from tests.support import ROOT


@pytest.mark.slow
def test_the_accelerator_command_has_a_dry_run():
    command = [sys.executable, ROOT / "benchmarks/accelerator.py", "--small", "--minutes", "60", "--out", "out.json"]
    subprocess.run(command, check=True)
    results = json.loads(Path("out.json").read_text())
    assert results["parity"]["steps"] > 2000 and results["parity"]["differences"] == 0
    assert not results["learning"]["passed"] and results["1_seeds"]["frames_per_second"] > 0


def test_the_learning_benchmarks_are_valid_configs():
    paths = sorted(ROOT.glob("benchmarks/learning/*.yaml"))
    assert paths and all(resolve(path)[0].variants for path in paths)
