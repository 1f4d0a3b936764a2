"""What each new episode of training begins from, and what `starts` of your own are written with. See docs/starts.md."""

from collections.abc import Mapping
from typing import Any

from jaxplore.config.plugins import from_registry
from jaxplore.starts.archive import Archive
from jaxplore.starts.base import FRESH, Fresh, Levels, Played, Start, Starts
from jaxplore.starts.object_archive import ObjectArchive
from jaxplore.starts.plr import PLR

__all__ = ["FRESH", "Levels", "Played", "Start"]

STARTS: dict[str, type[Starts]] = {"fresh": Fresh, "plr": PLR, "archive": Archive, "object-archive": ObjectArchive}


def starts_from(settings: Mapping[str, Any]) -> Starts:
    return from_registry("starts", {"name": "fresh", **settings}, STARTS, Starts)
