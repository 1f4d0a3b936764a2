"""`jaxplore list`."""

from typing import Annotated

import typer

from jaxplore.bonuses import BONUSES
from jaxplore.config.files import preset_summary, presets
from jaxplore.envs import FAMILIES
from jaxplore.envs.minigrid.env import MiniGridOptions
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import unknown


def list_names(what: Annotated[str, typer.Argument(metavar="envs|bonuses|presets")]) -> None:
    """Show the environments, bonuses or presets, one per line."""
    families: list[type[EnvOptions]] = [MiniGridOptions, *FAMILIES.values()]
    lists = {
        "envs": {name: remark for family in families for name, remark in family.listed_ids.items()},
        "bonuses": {name: str(bonus.__doc__).splitlines()[0].rstrip(".") for name, bonus in BONUSES.items()},
        "presets": {name: preset_summary(path) for name, path in presets().items()},
    }
    if (summaries := lists.get(what.casefold())) is None:
        raise unknown("list", what, lists)
    width = max(map(len, summaries))
    for name, summary in summaries.items():
        print(f"{name:{width}}  {summary}".rstrip())
