import os
import re
import runpy
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from jaxplore.bonuses import BONUSES
from tests.support import ROOT, command

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_configuration_page_lists_every_key():
    script = runpy.run_path(str(ROOT / "docs/key_reference.py"))
    assert script["PAGE"].read_text().endswith(script["reference"]()), "Run: python docs/key_reference.py"


def test_the_bonus_page_has_every_bonus_and_the_tested_example():
    page = (ROOT / "docs/bonuses.md").read_text()
    assert [name for name in BONUSES if f"| `{name}` |" not in page] == []
    assert (ROOT / "examples/own_bonus.py").read_text().split("\n", 2)[2] in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.slow
def test_the_readmes_commands_run_at_a_small_size():
    blocks = "".join(re.findall(r"```bash\n(.*?)```", PAGES[0].read_text(), re.DOTALL))
    commands = re.findall(r"jaxplore ((?:train|eval|plot|render|table)\b[^#\n]*)", blocks)
    assert len(commands) >= 6
    for line in dict.fromkeys(map(str.strip, commands)):
        arguments = shlex.split(line)
        small = ["--frames", "8192", "--seeds", "0", "--set", "learner.num_envs=8", "--set", "env.max_steps=30"]
        out, _ = command(*arguments, *small * (arguments[0] == "train"))
        assert out and ("--out" not in arguments or Path(arguments[arguments.index("--out") + 1]).exists())


@pytest.mark.slow
def test_a_wheel_holds_the_presets_and_the_standings_and_runs_from_any_folder():
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()], cwd=ROOT, check=True)
    zipfile.ZipFile(next(Path().glob("jaxplore-*.whl"))).extractall("site")
    code = "from jaxplore.config import files; files.locate('habitat-ride'); print(files.PRESETS)"
    found = subprocess.check_output([sys.executable, "-c", code], env={**os.environ, "PYTHONPATH": "site"}, text=True)
    assert found.strip().endswith("site/jaxplore/configs")
    assert "| viewx " in command("league", env={"PYTHONPATH": "site"})[0]


def test_the_tables_of_results_are_those_of_the_result_files(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    script = runpy.run_path(str(ROOT / "benchmarks/report.py"))
    stale = [page.name for page in script["PAGES"] if script["filled"](page) != page.read_text("utf-8")]
    assert not stale, "Run: python benchmarks/report.py"
    assert script["STANDINGS_FILE"].read_text() == script["standings_text"](), "Run: python benchmarks/report.py"
