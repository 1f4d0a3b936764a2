import contextlib
import io
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path

import jax
import pytest

from jaxplore.cli import main
from tests.support import command


def without_devices(arguments, folder):
    """An answer must come before anything compiles, so here nothing can: there is no such platform."""
    jax.config.update("jax_platforms", "nothing")
    with pytest.raises(RuntimeError, match="nothing"):
        jax.devices()
    os.chdir(folder)
    sys.argv, out, errors = ["jaxplore", *arguments.split()], io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors), pytest.raises(SystemExit) as exit:
        main()
    return exit.value.code, out.getvalue(), errors.getvalue()


def answer(arguments):
    """The status, stdout and stderr of a new process. It is forked from one that has done the slow imports."""
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, forks) as process:
        return process.submit(without_devices, arguments, Path.cwd()).result()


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
    status, _, errors = answer(arguments)
    assert (status, len(errors.splitlines())) == (2, 1) and cause in errors
    assert sorted(path.name for path in Path().rglob("*")) == ["broken.yaml", "notes.txt", "taken"]


def test_the_version_is_the_packages():
    assert command("--version", env={"JAX_PLATFORMS": "nothing"})[0] == f"jaxplore {metadata.version('jaxplore')}\n"


def test_help_and_lists_answer_without_a_device():
    assert "--sweep" in answer("train --help")[1]
    for what, name in {
        "envs": "MiniGrid-MultiRoom-N12-S10-v0",
        "bonuses": "ec-simclr",
        "presets": "viewx-paper",
    }.items():
        assert name in [line.split()[0] for line in answer(f"list {what}")[1].splitlines()]


def test_a_misspelt_simulator_id_is_a_mistake_too():
    _, errors = command("train", "--env", "gym:CartPol-v1", "--bonus", "rnd", status=2)
    assert "Did you mean: `CartPole`" in errors and not Path("runs").exists()


@pytest.mark.slow
def test_check_plays_any_environment_and_names_its_fault():
    assert command("check", "gym:CartPole-v1")[0].startswith("ok ")
    faulty = command("check", "tests.envs.test_check:Faulty", "--set", "env.fault=nan", status=1)[0]
    assert faulty.startswith("FAILED") and "reward is not finite" in faulty
