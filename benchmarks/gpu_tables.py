"""The rows of each table of GPU counts in docs/gpu.md."""

import json
from typing import Any

from gpu_counts import RESULTS
from study_tables import Rows


def _cells(counts: dict[str, Any]) -> dict[str, str]:
    return {"Launches": f"{counts['launches']:,}", "Bytes per frame": f"{counts['bytes_per_frame']:,}"}


def _cases(title: str, cases: dict[str, Any]) -> Rows:
    return [
        {title: name, "Frames": f"{counts['frames']:,}", **_cells(counts)}
        | {"Launches per acting step": str(counts["launches_per_acting_step"]), "Waits": str(counts["waits"])}
        for name, counts in sorted(cases.items(), key=lambda case: case[0].casefold())
    ]


def _bonuses(cases: dict[str, Any]) -> Rows:
    def with_ratio(counts: dict[str, Any], key: str) -> str:
        return f"{counts[key]:,} ({counts[key] / cases['none'][key]:.2f}×)"

    return [
        {"Bonus": name, "Launches": with_ratio(counts, "launches")}
        | {"Bytes per frame": with_ratio(counts, "bytes_per_frame")}
        for name, counts in sorted(cases.items(), key=lambda case: (case[0] != "none", case[1]["bytes_per_frame"]))
    ]


def counted(table: str) -> Rows:
    """`table` is `presets`, `stages`, `bonuses` or `tasks`."""
    results = json.loads(RESULTS.read_text())
    if table == "stages":
        stages = results["presets"]["accelerator"]["stages"]
        return [{"Stage": name, **_cells(counts), "Waits": str(counts["waits"])} for name, counts in stages.items()]
    if table == "bonuses":
        return _bonuses(results["bonuses"])
    return _cases("Task" if table == "tasks" else "Settings", results[table])
