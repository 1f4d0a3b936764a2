"""`jaxplore league`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from jaxplore.cli.training import AcceptEdits, one_cpu_device_per_core, pairs
from jaxplore.config.arguments import usual_key
from jaxplore.errors import Interrupted, UsageError
from jaxplore.loading.run import Run
from jaxplore.runner.train import train_with
from jaxplore.system.output import say


def _bonus_section(name: str, settings: list[str] | None) -> dict[str, Any]:
    section = {"name": name}
    for key, value in pairs("--set", settings):
        start, _, option = usual_key(key).partition(".")
        if start != "bonus" or option in ("", "name"):
            raise UsageError(f"Only the bonus's options can be set, not {key}. The rest is the same for every entrant.")
        if option == "coef":
            raise UsageError("bonus.coef cannot be set, because the league tunes it for every entrant.")
        section[option] = value
    return section


def league(
    bonus: Annotated[str | None, Argument(metavar="[FILE.py:Class | NAME]", show_default=False)] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="bonus.KEY=VALUE", help="Set an option.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where the runs go. By default in runs/league.")] = None,
    accept_edits: AcceptEdits = False,
) -> None:
    """Tune a bonus as every other was tuned, and show where it ranks. With no bonus: show the ranking."""
    from jaxplore.analysis.tables.text_tables import markdown
    from jaxplore.league import matches, ranking, rules

    def train(config: dict[str, Any], folder: Path) -> Run:
        return train_with(config, [], folder, True, one_cpu_device_per_core, accept_edits=accept_edits)

    standings = ranking.stored_standings()
    if bonus:
        section = _bonus_section(bonus, settings)
        name = " ".join([bonus, *(settings or [])])
        folder = out or Path("runs/league", matches.folder_name(name))
        try:
            standings.append(rules.compete(f"{name} (yours)", section, matches.in_folders(section, folder, train)))
        except Interrupted as stop:
            say(f"{stop} Run the same command to go on.", sys.stderr)
            raise typer.Exit(128 + stop.signal) from None
        print(f"\nTuning chose a weight of {standings[-1].weight}. The runs are in {folder}")
    elif settings or out or accept_edits:
        raise UsageError("Name the bonus to enter, as in: jaxplore league my_bonus.py:MyBonus")
    for title, division in ranking.divisions(standings).items():
        print(f"\n{title}:\n\n{markdown(ranking.ranking(division))}", end="")
