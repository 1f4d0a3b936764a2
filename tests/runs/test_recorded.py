"""Every bonus under both learners, held to a run that the first release of format 2 made and then resumed.

`every-bonus.tar.xz` holds that `run` folder at 256 frames, and its `resumed.csv` at 512. It must never be made again.
"""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import jax
import numpy as np
import pytest
import yaml

import jaxplore
from jaxplore.memory import fingerprint
from jaxplore.parts import visits
from jaxplore.training import trainer
from jaxplore.types import Mean
from tests.support import tiered

ARCHIVE = Path(__file__).with_name("every-bonus.tar.xz")
QUICK = ("viewx ppo",)
SLOW = "vectors", "published", "without reward", *(f"{name} impala" for name in ("ride", "noveld", "e3b", "ec-simclr"))

with tarfile.open(ARCHIVE) as archive:
    SAVED = yaml.safe_load(archive.extractfile("run/config.yaml"))


def numbers(path, variant):
    with Path(path).open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.pop("variant") == variant]
    columns = {name: [float(row[name] or "nan") for row in rows] for name in rows[0] if "second" not in name}
    return {name: np.array(values) for name, values in columns.items() if not np.isnan(values).all()}


def unpack_only(variant):
    """The recorded folder, less the other variants, so that each test compiles one program."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")
    config = {**SAVED, "variants": {variant: SAVED["variants"][variant]}}
    Path("run/config.yaml").write_text(yaml.safe_dump(config))
    manifest = json.loads(Path("run/manifest.json").read_text())
    manifest["groups"] = [group for group in manifest["groups"] if group["members"][0][0] == variant]
    Path("run/manifest.json").write_text(json.dumps(manifest))
    shutil.copy("run/config.yaml", "config.yaml")


@pytest.fixture(autouse=True)
def _with_the_faults_of_that_release(monkeypatch):
    """It scored each episode as it ended, faded with success alone, and hashed a vector without its length."""

    def signs_alone(values, key, bits, batch_dims):
        return fingerprint(values @ jax.random.normal(key, (values.shape[-1], bits)) > 0, batch_dims)

    def at_once(waiting, figures, lengths, done):
        return waiting, {name: Mean.over(values, done) for name, values in figures.items()}

    monkeypatch.setattr(visits, "simhash", signs_alone)
    monkeypatch.setattr(trainer, "score_episodes", at_once)
    monkeypatch.setattr(trainer, "_progress", lambda success_rate, *_: success_rate)


@pytest.mark.filterwarnings("ignore:A checkpoint cannot hold")
@pytest.mark.parametrize("variant", tiered(SAVED["variants"], QUICK, SLOW))
def test_a_new_run_and_a_resumed_one_give_the_recorded_numbers(variant):
    unpack_only(variant)
    expected = numbers("resumed.csv", variant)
    jaxplore.train(out="run", resume=True, frames=512)
    folders = {"run": 8}
    if "impala" not in variant or variant in QUICK:  # A bonus starts alike under either learner.
        jaxplore.train("config.yaml", out="again")
        assert jaxplore.load_agent("run").params.keys() == jaxplore.load_agent("again").params.keys()
        folders["again"] = 4
    for folder, rows in folders.items():
        found = numbers(f"{folder}/metrics.csv", variant)
        for name, values in expected.items():
            # On another processor, that release itself misses its losses by this much. Where a bonus compares
            # nearly equal embeddings, rounding grows further.
            slack = 1e-3 if name.endswith("_loss") else 1e-5
            share = 0.05 if variant.split()[0] in ("ride-minagg", "ec") else 1e-3
            np.testing.assert_allclose(found[name], values[:rows], rtol=share, atol=slack, err_msg=f"{folder}: {name}")
