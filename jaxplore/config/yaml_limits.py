"""The limits of a config, checked while its YAML is parsed, before any alias is followed."""

from dataclasses import dataclass

import yaml

from jaxplore.config.limits import check_limits, size_of_text
from jaxplore.errors import UsageError


@dataclass
class _Open:
    anchor: str | None
    values_before: int
    nodes_per_item: int
    holds_variants: bool = False
    nodes: int = 0


class Meter:
    """Counts a file's values, one event at a time. An alias counts as all that it stands for."""

    def __init__(self) -> None:
        self.values = 0
        self.line = 1
        self._open = [_Open(None, 0, 1)]
        self._anchored: dict[str | None, int] = {}
        self._last_text = ""

    def count(self, event: yaml.Event) -> None:
        if isinstance(event, yaml.CollectionEndEvent):
            closed = self._open.pop()
            self._anchored[closed.anchor] = self.values - closed.values_before
        if not isinstance(event, yaml.NodeEvent):
            return
        self.line = event.start_mark.line + 1 if event.start_mark else 1
        parent = self._open[-1]
        parent.nodes += 1
        if isinstance(event, yaml.ScalarEvent):
            size = self._anchored[event.anchor] = size_of_text(event.value)
            self._last_text = event.value
        elif isinstance(event, yaml.AliasEvent):
            if any(held.anchor == event.anchor for held in self._open):
                raise UsageError(f"The alias *{event.anchor} is inside its own anchor, so it has no end.")
            size = self._anchored.get(event.anchor, 1)
        else:
            nodes_per_item = 2 if isinstance(event, yaml.MappingStartEvent) else 1
            holds_variants = len(self._open) == 2 and self._last_text.casefold() == "variants"
            self._open.append(_Open(event.anchor, self.values, nodes_per_item, holds_variants))
            size = 1
        self.values += size
        items = parent.nodes // parent.nodes_per_item
        check_limits(depth=len(self._open) - 1, items=items, values=self.values, variants=items * parent.holds_variants)
