"""The commands that look at a task before any training: `check` and `levels`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from jaxplore.cli.flags import FIGURES, FigureFile, open_runs, save_figure
from jaxplore.cli.training import pairs
from jaxplore.config.arguments import usual_key
from jaxplore.envs import options_for
from jaxplore.envs.check import check_env
from jaxplore.envs.host.first_person import FirstPersonOptions
from jaxplore.envs.host.self_check import check_simulator
from jaxplore.envs.minigrid.env import MiniGridOptions
from jaxplore.envs.minigrid.search import winnable

Task = Annotated[str, Argument(metavar="ID", show_default=False)]
Settings = Annotated[list[str] | None, Option("--set", metavar="env.KEY=VALUE", help="Set a key.")]


def _keys(settings: list[str] | None) -> dict[str, Any]:
    return {usual_key(key).removeprefix("env."): value for key, value in pairs("--set", settings)}


def levels(
    env: Task,
    out: FigureFile = Path("levels.png"),
    count: Annotated[int, Option(metavar="N", help="How many to draw.")] = 12,
    settings: Settings = None,
) -> None:
    """Draw a sheet of a task's levels."""
    open_runs([], out, FIGURES)
    from jaxplore.analysis.figures import level_sheet

    save_figure(level_sheet.levels(options_for(env, **_keys(settings)), count=count), out)


def check(
    env: Task,
    settings: Settings = None,
    count: Annotated[int, Option(metavar="N", min=1, max=10_000, help="How many MiniGrid levels to search.")] = 50,
) -> None:
    """Check that an environment keeps its promises, and that the levels of a MiniGrid task can be won."""
    keys = _keys(settings)
    options = options_for(env, **keys)
    results = dict(check_simulator(options)) if isinstance(options, FirstPersonOptions) else _played(env, keys)
    if all(results.values()):
        results |= (_searched(task, count) for task in options.each_task() if isinstance(task, MiniGridOptions))
    for expectation, holds in results.items():
        print(f"{'ok' if holds else 'FAILED':6}  {expectation}")
    raise typer.Exit(not all(results.values()))


def _searched(task: MiniGridOptions, count: int) -> tuple[str, bool]:
    numbers = task.levels.numbers(min(count, task.levels.size or count))
    lost = [
        str(number) for number, is_won in zip(numbers, winnable(task.make_env(), numbers), strict=True) if not is_won
    ]
    finding = f"A search won {len(numbers) - len(lost)} of {len(numbers)} levels of {task.id}"
    if len(lost) == len(numbers):
        return f"{finding}. Does it have a goal or a target that can be reached within the step limit?", False
    examples = ", ".join(lost[:10]) + (" and more" if len(lost) > 10 else "")
    return (f"{finding}. It found no win in these: {examples}" if lost else finding), True


def _played(env: str, keys: dict[str, Any]) -> dict[str, bool]:
    try:
        check_env(env, **keys)
    except AssertionError as fault:
        return {str(fault): False}
    return {"Random play shows no fault": True}
