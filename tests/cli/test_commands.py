import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from tests.support import command

# An answer must come before anything compiles, so here nothing can: there is no such platform.
WITHOUT_DEVICES = "import os; os.environ['JAX_PLATFORMS'] = 'nothing'; from jaxplore.cli import main; main()"


def answer(arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT_DEVICES, *arguments.split()], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --env MiniGrid-KeyCoridorS3R3-v0", "Did you mean 'MiniGrid-KeyCorridorS3R3-v0'"),
        ("train --bonus veiwx", "Did you mean 'viewx'"),
        ("train --set bonus.lamm=1", "Did you mean 'bonus.lam'"),
        ("train viewx-papr", "Did you mean 'viewx-paper'"),
        ("train broken.yaml", "broken.yaml, line 2"),
        ("train --frames -5", "frames cannot be -5"),
        ("train --set learner.lr=nan", "learner.lr"),
        ("train --seeds 0,1,0", "seed 0 is repeated"),
        ("train --env MiniGrid-MultiRoom-N30-S10-v0", "do not fit"),
        ("train --env gym:CartPole-v1 --bonus viewx", "odometry sensor"),
        ("train --out taken", "taken is not empty"),
        ("train --out taken --resume", "not a run folder"),
        *(
            (f"{name} nowhere", "no run folder at nowhere")
            for name in ("eval", "table", "plot", "render", "analyze roc")
        ),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(arguments, cause):
    Path("broken.yaml").write_text("frames: 1M\nbonus: viewx: rnd\n")
    Path("taken").mkdir()
    Path("taken/notes.txt").write_text("mine")
    result = answer(arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1) and cause in result.stderr
    assert sorted(path.name for path in Path().rglob("*")) == ["broken.yaml", "notes.txt", "taken"]


def test_the_version_is_the_packages():
    assert answer("--version").stdout == f"jaxplore {metadata.version('jaxplore')}\n"


def test_help_and_lists_answer_without_a_device():
    assert "--sweep" in answer("train --help").stdout
    for what, name in {
        "envs": "MiniGrid-MultiRoom-N12-S10-v0",
        "bonuses": "ec-simclr",
        "presets": "viewx-paper",
    }.items():
        assert name in [line.split()[0] for line in answer(f"list {what}").stdout.splitlines()]


def test_a_misspelt_simulator_id_is_a_mistake_too():
    _, errors = command("train", "--env", "gym:CartPol-v1", "--bonus", "rnd", status=2)
    assert "Did you mean: `CartPole`" in errors and not Path("runs").exists()


@pytest.mark.slow
def test_check_plays_any_environment_and_names_its_fault():
    assert command("check", "gym:CartPole-v1")[0].startswith("ok ")
    faulty = command("check", "tests.envs.test_check:Faulty", "--set", "env.fault=nan", status=1)[0]
    assert faulty.startswith("FAILED") and "reward is not finite" in faulty
