"""`jaxplore check`."""

from typing import Annotated

import typer
from typer import Argument, Option

from jaxplore.cli.training import pairs
from jaxplore.envs import env_options
from jaxplore.envs.host.first_person.options import FirstPersonOptions
from jaxplore.envs.host.first_person.self_check import check_simulator
from jaxplore.errors import UsageError


def check(
    env: Annotated[str, Argument(metavar="habitat:SCENE | miniworld:ID", show_default=False)],
    settings: Annotated[list[str] | None, Option("--set", metavar="env.KEY=VALUE", help="Set a key.")] = None,
) -> None:
    """Check that a 3D simulator starts, and moves and sees as jaxplore expects."""
    options = env_options({key.casefold().removeprefix("env."): x for key, x in pairs("--set", settings)} | {"id": env})
    if not isinstance(options, FirstPersonOptions):
        raise UsageError(f"The check is for habitat: and miniworld: ids, not for {options.id}.")
    results = dict(check_simulator(options))
    for expectation, holds in results.items():
        print(f"{'ok' if holds else 'FAILED':6}  {expectation}")
    raise typer.Exit(not all(results.values()))
