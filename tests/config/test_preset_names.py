"""Scripts and config files name the presets, so a released name must go on working."""

import os
from pathlib import Path

import pytest

from jaxplore import UsageError
from jaxplore.config.files import PRESETS, locate, presets
from jaxplore.experiment.resolving import resolve
from tests.support import command_here

NAMES = """
accelerator agnostic agnostic-cbet agnostic-count agnostic-ride agnostic-rnd agnostic-viewx agnostic-viewx-r1
agnostic-viewx-r2 agnostic-viewx-r3 ec-simclr-n12s10 ec-simclr-n7s8 ec-simclr-noisytv ec-simclr-s3r3 ec-simclr-s4r3
ec-simclr-s5r3 habitat-cbet habitat-count habitat-ride habitat-rnd habitat-viewx habitat-viewx-learned
habitat-viewx-r1 habitat-viewx-r2 habitat-viewx-r3 miniworld-maze published-impala ride-mario ride-minagg-n12s10
ride-minagg-n7s8 ride-minagg-noisytv ride-minagg-s3r3 ride-n12s10 ride-n7s8 ride-noisytv ride-s3r3 ride-simclr-mario
ride-simclr-n10s6 ride-simclr-n12s10 ride-simclr-n7s8 ride-simclr-noisytv ride-simclr-s3r3 ride-simclr-s4r3
study-ablations study-controls study-easier study-formula study-hardest study-league study-league-cbet study-published
study-published-ablations study-published-s4r3 study-published-simclr study-published-table5 study-published-variants
study-rooms study-simclr study-table4 study-table5 study-tuning study-unlock viewx-1q viewx-2dlh viewx-2dlhb viewx-2q
viewx-ablations viewx-baseline-noveld viewx-baseline-ride viewx-baseline-rnd viewx-full viewx-lambda viewx-n12s10
viewx-n6 viewx-n7s8 viewx-network viewx-paper viewx-s3r3 viewx-s4r3 viewx-s5r3 viewx-s6r3
"""
RELEASED = NAMES.split()
PARTS = "agnostic-paper", "embedding", "habitat-paper", "mario-paper", "simclr-paper", "small-policy", "viewx-small"


def test_every_released_name_is_listed_and_no_part_is():
    listed = {line.split()[0] for line in command_here("list", "presets")[0].splitlines()}
    assert listed >= set(RELEASED) and not listed & set(PARTS)


def test_every_file_outside_the_parts_has_a_name_of_its_own():
    files = [path for path in PRESETS.rglob("*.yaml") if path.parent.name != "parts"]
    assert sorted(path.stem for path in files) == sorted(presets())


def test_a_name_or_a_part_leads_to_its_file():
    assert [locate(name) for name in RELEASED] == [presets()[name] for name in RELEASED]
    assert [locate(f"parts/{name}") for name in PARTS] == [PRESETS / f"parts/{name}.yaml" for name in PARTS]


def test_a_users_file_keeps_its_bases():
    preset = os.path.relpath(presets()["viewx-baseline-rnd"])
    Path("mine.yaml").write_text(f"base: [{preset}, parts/small-policy]")
    assert resolve("mine.yaml") == resolve({"base": ["viewx-baseline-rnd", "parts/small-policy"]})


@pytest.mark.parametrize("path", ["viewx-s4r3.yaml", "configs/viewx-s4r3.yaml", PRESETS / "embedding.yaml"])
def test_a_missing_file_elsewhere_is_not_taken_for_a_preset(path):
    Path("configs").mkdir()
    with pytest.raises(UsageError, match="no config file"):
        locate(path)
