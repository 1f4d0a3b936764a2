"""`jaxplore list`."""

from typing import Annotated

import typer

from jaxplore.config import env_ids, simulators
from jaxplore.config.bonuses import BONUSES
from jaxplore.config.files import preset_summary, presets
from jaxplore.errors import unknown


def list_names(what: Annotated[str, typer.Argument(metavar="envs|bonuses|presets")]) -> None:
    """Show the environments, bonuses or presets, one per line."""
    lists = {
        "envs": dict.fromkeys(env_ids.LISTED_IDS, "") | simulators.LISTED_IDS,
        "bonuses": {name: bonus.summary for name, bonus in BONUSES.items()},
        "presets": {name: preset_summary(path) for name, path in presets().items()},
    }
    if (summaries := lists.get(what.casefold())) is None:
        raise unknown("list", what, lists)
    width = max(map(len, summaries))
    for name, summary in summaries.items():
        print(f"{name:{width}}  {summary}".rstrip())
