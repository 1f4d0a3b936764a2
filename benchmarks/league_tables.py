"""The league's ranking, and its tuning, as rows of a table."""

from collections.abc import Sequence

from league_rules import TASKS, Results, standings, tuning_areas
from study_tables import NOT_RUN, Rows, by_seed


def ranking(entrants: Sequence[str], results: Results) -> Rows:
    rows = []
    for rank, standing in enumerate(standings(entrants, results), 1):
        runs = [result for each in standing.runs.values() for result in each]
        lost = sum(result["diverged"] for result in runs)
        rows.append(
            {"Rank": str(rank), "Bonus": standing.entrant + (f" ({lost} diverged)" if lost else "")}
            | {"Area": "{:.2f} [{:.2f}, {:.2f}]".format(*standing.score)}
            | {task: by_seed(standing.areas(task), 2) for task in TASKS}
        )
    return rows or [{"Rank": NOT_RUN}]


def grids(entrants: Sequence[str], results: Results) -> Rows:
    rows = []
    for standing in standings(entrants, results):
        areas = tuning_areas(standing.entrant, results)
        cells = {
            f"α = {weight}": ", ".join(f"{area:.2f}" for area in areas[weight])
            + (" ✓" if weight == standing.weight else "")
            for weight in sorted(areas)
        }
        rows.append({"Bonus": standing.entrant} | cells)
    return rows or [{"Bonus": NOT_RUN}]
