"""The command line. It parses, calls the library and prints."""

import gc
import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from jaxplore.cli import analysis, checking, league, listing, results, training
from jaxplore.errors import RunError, UsageError

app = typer.Typer(
    help="Exploration in reinforcement learning, end to end in JAX.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("train")(training.train)
app.command("eval")(analysis.evaluate)
app.command("table")(results.table)
app.command("plot")(results.plot)
app.command("compare")(results.compare)
app.command("league")(league.league)
app.command("render")(analysis.render)
app.command("analyze")(analysis.analyze)
app.command("report")(analysis.report)
app.command("export")(analysis.export)
app.command("list")(listing.list_names)
app.command("check")(checking.check)
app.command("levels")(checking.levels)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"jaxplore {metadata.version('jaxplore')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(100_000)  # Tracing makes many objects, and would spend a fifth of its time collecting them.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"  # type: ignore[assignment]
    try:
        app(prog_name="jaxplore")
    except (UsageError, RunError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
