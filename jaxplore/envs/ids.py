"""The ids of tasks: those of a mixture, and their short forms."""

import re
from pathlib import Path
from typing import Any

from jaxplore.config.plugins import is_handed_over


def task_ids(env_id: Any) -> list[str]:
    """The tasks of a mixture, or else the one task. They come in a list, or joined by `+` or commas."""
    if isinstance(env_id, list | tuple):
        return [str(each).strip() for each in env_id]
    text = str(env_id).strip()
    is_one = text.count(":") == 1 and (text.casefold().startswith("habitat:") or Path(text.partition(":")[0]).is_file())
    if is_one or is_handed_over(text) or not re.search("[+,]", text):  # A path may hold either sign.
        return [text]
    return [each.strip() for each in re.split("[+,]", text.removeprefix("[").removesuffix("]"))]


def short_task(env_id: str) -> str:
    return "+".join(re.sub(r"^MiniGrid-|(?<=:)(MiniWorld|Navix)-|-v0$", "", task) for task in env_id.split("+"))
