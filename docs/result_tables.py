"""Fill the manual's tables from the files in benchmarks/results: python docs/result_tables.py

A table stands between `<!-- FILE METRIC... -->` and `<!-- end -->`. FILE holds the output of `jaxplore eval --json`.
"""

import json
import re
from pathlib import Path
from typing import Any

from jaxplore.analysis.series import short_task
from jaxplore.analysis.text_tables import markdown

DOCS = Path(__file__).parent
PAGES = [DOCS / "results.md", DOCS / "simulators.md"]
TITLES = {"return_mean": "Return", "area_seen": "Area seen, m²", "pointnav_success": "PointNav"}


def _agent(row: dict[str, Any]) -> str:
    return "trained" if row["variant"] == "default" else row["variant"].removeprefix("bonus.name=")


def _cell(row: dict[str, Any], metric: str) -> str:
    digits = 1 if metric == "area_seen" else 3
    seeds = ", ".join(f"{seed[metric]:.{digits}f}" for seed in row["seeds"])
    return f"{row[metric]:.{digits}f}" + (f" ({seeds})" if seeds else "")


def _table(marker: re.Match) -> str:
    name, *metrics = marker[2].split()
    rows = json.loads((DOCS.parent / "benchmarks/results" / name).read_text())
    lines = [
        {"Task": short_task(row["env"]), "Agent": _agent(row)}
        | {TITLES[metric]: _cell(row, metric) for metric in metrics}
        for row in rows
    ]
    return f"{marker[1]}\n{markdown(lines)}<!-- end -->"


def filled(page: Path) -> str:
    return re.sub(r"(<!-- (\S+\.json .*?) -->).*?<!-- end -->", _table, page.read_text("utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page), "utf-8")
