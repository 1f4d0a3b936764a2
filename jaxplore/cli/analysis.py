"""The commands that need a run's agents: `eval`, `render`, `analyze`, `report` and `export`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Argument, Option

from jaxplore.cli.flags import (
    FIGURES,
    Checkpoint,
    Episodes,
    Greedy,
    Level,
    OneSeed,
    OneTask,
    RunFolders,
    Seeds,
    Variants,
    open_runs,
    save_figure,
    seeds_of,
    whole,
)
from jaxplore.cli.training import Trust, pairs
from jaxplore.config.options import split_list
from jaxplore.errors import UsageError, unknown


def evaluate(
    runs: RunFolders,
    env: Annotated[list[str] | None, Option(metavar="ID", help="A task, `table5`, `houses` or `replica`.")] = None,
    episodes: Episodes = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every seed's results.")] = False,
    settings: Annotated[list[str] | None, Option("--set", metavar="env.KEY=VALUE", help="Change the task.")] = None,
    levels: Annotated[str, Option(metavar="held-out|training", help="For a run with env.num_levels.")] = "held-out",
    checkpoint: Checkpoint = None,
    variant: Variants = None,
    seed: Seeds = None,
    greedy: Greedy = False,
    trust: Trust = False,
) -> None:
    """Play fresh levels with every variant and seed, beside a random policy."""
    opened, tasks = open_runs(runs, trust=trust), [task for text in env or () for task in split_list(text)]
    options = {"episodes": whole("--episodes", episodes), "settings": dict(pairs("--set", settings))}
    options |= {"levels": levels, "checkpoint": whole("--checkpoint", checkpoint), "greedy": greedy}
    from jaxplore.analysis import evaluation

    with Console(stderr=True, quiet=not sys.stderr.isatty()).status("Playing"):
        rows = evaluation.evaluate(opened, env=tasks, variant=variant, seed=seeds_of(seed), **options)
    print(json.dumps(rows, indent=1) if as_json else evaluation.evaluation_table(rows).rstrip())


def render(
    run: Annotated[str, Argument(metavar="RUN", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE.gif")] = Path("episode.gif"),
    env: OneTask = None,
    level: Level = None,
    variant: Annotated[str | None, Option(metavar="NAME", help="By default the first.")] = None,
    seed: OneSeed = None,
    greedy: Greedy = False,
    trust: Trust = False,
) -> None:
    """Animate an episode: the world, the agent's view, its coverage map and the bonus."""
    opened = open_runs([run], out, [".gif"], trust)
    from jaxplore.analysis.figures import animation

    print(f"Wrote {animation.render(opened, out, env=env, level=level, variant=variant, seed=seed, greedy=greedy)}")


def analyze(
    figure: Annotated[str, Argument(metavar="heatmap|visits|skills|paths|actions|roc", show_default=False)],
    runs: RunFolders,
    out: Annotated[Path | None, Option(metavar="FILE", help="A .png, .pdf or .svg file.")] = None,
    env: OneTask = None,
    level: Level = None,
    episodes: Episodes = None,
    variant: Variants = None,
    seed: OneSeed = None,
    trust: Trust = False,
) -> None:
    """Draw the two papers' figures, or where each skill goes. Several runs are compared on the same levels."""
    if (figure := figure.casefold()) not in (names := ("heatmap", "visits", "skills", "paths", "actions", "roc")):
        raise unknown("figure", figure, names)
    if level is not None and figure in ("actions", "roc"):
        raise UsageError(f"--level does not apply to {figure}, which plays many levels.")
    if episodes is not None and figure == "paths":
        raise UsageError("--episodes does not apply to paths, which draws one. --level picks it.")
    out = out or Path(f"{figure}.png")
    opened = open_runs(runs, out, FIGURES, trust)
    options: dict[str, Any] = {"env": env, "episodes": whole("--episodes", episodes), "variant": variant, "seed": seed}
    from jaxplore.analysis.figures import action_kinds, embedding_roc, level_maps, path_maps
    from jaxplore.analysis.tables import text_tables

    if figure == "paths":
        return save_figure(path_maps.paths(opened, env=env, level=level, variant=variant, seed=seed), out)
    if figure in ("heatmap", "visits", "skills"):
        return save_figure(getattr(level_maps, figure)(opened, level=level, **options), out)
    measure, draw = {
        "actions": (action_kinds.action_bonuses, action_kinds.draw_actions),
        "roc": (embedding_roc.roc_curves, embedding_roc.draw_roc),
    }[figure]
    rows = measure(opened, **options)
    shown = [
        {k: f"{x:.4g}" if isinstance(x, float) else str(x) for k, x in row.items() if "rate" not in k} for row in rows
    ]
    print(text_tables.markdown(shown), end="")
    save_figure(draw(rows), out)


def report(
    run: Annotated[str, Argument(metavar="RUN", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE.html")] = Path("report.html"),
    variant: Variants = None,
    seed: Seeds = None,
    trust: Trust = False,
) -> None:
    """Write one page on a run, with its curves, its endings, an episode, and remarks on what looks wrong."""
    opened = open_runs([run], out, [".html"], trust)
    from jaxplore.analysis.pages import report_page

    print(f"Wrote {report_page.report(opened, out, variant=variant, seed=seeds_of(seed))}")


def export(
    run: Annotated[str, Argument(metavar="RUN", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE")] = Path("agent.jax"),
    batch: Annotated[int | None, Option(metavar="N", help="Act in so many environments at once.")] = None,
    variant: Annotated[str | None, Option(metavar="NAME", help="Needed where the run has several.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="By default the first.")] = None,
    checkpoint: Checkpoint = None,
    greedy: Greedy = False,
    trust: Trust = False,
) -> None:
    """Write an agent as a file that JAX runs without jaxplore."""
    (opened,) = open_runs([run], trust=trust)
    if (
        out.expanduser().exists()
        and out.expanduser().resolve().is_relative_to(opened.path.resolve())
        and out.suffix != ".jax"
    ):
        raise UsageError(f"{out} is part of the run. Choose another --out.")
    opened.agent(seed, variant, whole("--checkpoint", checkpoint)).export(out, batch, greedy=greedy)
    print(f"Wrote {out}")
