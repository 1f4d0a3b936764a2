"""The commands that read a run: `eval`, `table`, `plot`, `render` and `analyze`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Argument, Option

from jaxplore.cli.training import Trust, pairs
from jaxplore.config.options import parse_number, split_list
from jaxplore.errors import UsageError, unknown
from jaxplore.runs.disk import writing_to
from jaxplore.runs.metrics_file import SUPERSEDED
from jaxplore.runs.run import Run

RunFolders = Annotated[list[str], Argument(metavar="RUN...", show_default=False)]
Variants = Annotated[list[str] | None, Option("--variant", metavar="NAME", help="By default all. It can repeat.")]
Seeds = Annotated[list[str] | None, Option("--seed", metavar="N", help="By default all. It can repeat.")]
OneSeed = Annotated[int | None, Option("--seed", metavar="N", help="By default the median seed by return.")]
OneTask = Annotated[str | None, Option("--env", metavar="ID", help="By default the run's own task.")]
Level = Annotated[int | None, Option(metavar="N", help="By default a level that the agent wins.")]
Metric = Annotated[str, Option(metavar="COLUMN", help="A column of metrics.csv.")]
Episodes = Annotated[str | None, Option(metavar="N", help="How many to play. By default 100 on a grid.")]
FigureFile = Annotated[Path, Option("--out", metavar="FILE", help="A .png, .pdf or .svg file.")]

_FIGURES = ".png", ".pdf", ".svg"
_TABLES = {".md": "markdown", ".csv": "csv", ".tex": "latex"}


def _whole(flag: str, text: str | None) -> Any:
    if text is not None and not isinstance(parse_number(text), int):
        raise UsageError(f"{flag} takes a whole number, not {text!r}.")
    return text and parse_number(text)


def _seeds(texts: Sequence[str] | None) -> list[int]:
    return [_whole("--seed", item) for text in texts or () for item in split_list(text)]


def _holds_metrics(path: Path) -> bool:
    if path.parent.name == SUPERSEDED:
        return path.parent.with_name("manifest.json").exists()
    return path.name.casefold() == "metrics.csv" and path.with_name("manifest.json").exists()


def _opened(
    runs: Sequence[str], out: Path | None = None, suffixes: Sequence[str] = (), trust: bool = False
) -> list[Any]:
    opened = [Run(run, trust) for run in runs]
    if out and out.suffix.casefold() not in suffixes:
        raise UsageError(f"--out must end in {' or '.join(suffixes)}, and {out} does not.")
    if out and _holds_metrics(out.expanduser().resolve()):
        raise UsageError(f"{out} holds a run's metrics. Choose another --out.")
    return opened


def _save(figure: Any, out: Path) -> None:
    from jaxplore.analysis.figures import save

    save(figure, out.expanduser())
    print(f"Wrote {out}")


def evaluate(
    runs: RunFolders,
    env: Annotated[list[str] | None, Option(metavar="ID", help="A task, `table5`, `houses` or `replica`.")] = None,
    episodes: Episodes = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every seed's figures.")] = False,
    settings: Annotated[list[str] | None, Option("--set", metavar="env.KEY=VALUE", help="Change the task.")] = None,
    variant: Variants = None,
    seed: Seeds = None,
    trust: Trust = False,
) -> None:
    """Play fresh levels with every variant and seed, beside a random policy."""
    opened, tasks = _opened(runs, trust=trust), [task for text in env or () for task in split_list(text)]
    options = {"episodes": _whole("--episodes", episodes), "settings": dict(pairs("--set", settings))}
    from jaxplore.analysis import evaluation

    with Console(stderr=True, quiet=not sys.stderr.isatty()).status("Playing"):
        rows = evaluation.evaluate(opened, env=tasks, variant=variant, seed=_seeds(seed), **options)
    print(json.dumps(rows, indent=1) if as_json else evaluation.evaluation_table(rows).rstrip())


def table(
    runs: RunFolders,
    out: Annotated[Path | None, Option(metavar="FILE", help="A .md, .csv or .tex file.")] = None,
    format: Annotated[str | None, Option(metavar="markdown|csv|latex", help="By default that of --out.")] = None,
    metric: Metric = "return_mean",
    threshold: Annotated[float | None, Option(metavar="X", help="By default 90% of the best mean.")] = None,
    variant: Variants = None,
    seed: Seeds = None,
) -> None:
    """Compare runs by their final value, and by the frames that they took to reach a threshold."""
    opened = _opened(runs, out, list(_TABLES))
    from jaxplore.analysis import tables

    format = format or _TABLES[out.suffix.casefold() if out else ".md"]
    text = tables.table(opened, metric=metric, threshold=threshold, format=format, variant=variant, seed=_seeds(seed))
    if out:
        with writing_to(out.expanduser()):
            out.expanduser().write_text(text, encoding="utf-8")
    print(f"Wrote {out}" if out else text.rstrip())


def plot(
    runs: RunFolders,
    out: FigureFile = Path("curves.png"),
    metric: Metric = "return_mean",
    x: Annotated[str, Option("--x", metavar="frames|seconds")] = "frames",
    smooth: Annotated[int, Option(metavar="ROWS", help="Average each row with those before it.")] = 1,
    variant: Variants = None,
    seed: Seeds = None,
) -> None:
    """Draw learning curves, with a panel per task and an interval over seeds."""
    opened = _opened(runs, out, _FIGURES)
    from jaxplore.analysis import curves

    _save(curves.plot(opened, metric=metric, x=x, smooth=smooth, variant=variant, seed=_seeds(seed)), out)


def render(
    run: Annotated[str, Argument(metavar="RUN", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE.gif")] = Path("episode.gif"),
    env: OneTask = None,
    level: Level = None,
    variant: Annotated[str | None, Option(metavar="NAME", help="By default the first.")] = None,
    seed: OneSeed = None,
    trust: Trust = False,
) -> None:
    """Animate an episode: the world, the agent's view, its coverage map and the bonus."""
    opened = _opened([run], out, [".gif"], trust)
    from jaxplore.analysis import animation

    print(f"Wrote {animation.render(opened, out, env=env, level=level, variant=variant, seed=seed)}")


def analyze(
    figure: Annotated[str, Argument(metavar="heatmap|visits|paths|actions|roc", show_default=False)],
    runs: RunFolders,
    out: Annotated[Path | None, Option(metavar="FILE", help="A .png, .pdf or .svg file.")] = None,
    env: OneTask = None,
    level: Level = None,
    episodes: Episodes = None,
    variant: Variants = None,
    seed: OneSeed = None,
    trust: Trust = False,
) -> None:
    """Draw the two papers' figures. Several runs are compared on the same levels."""
    if (figure := figure.casefold()) not in (names := ("heatmap", "visits", "paths", "actions", "roc")):
        raise unknown("figure", figure, names)
    if level is not None and figure in ("actions", "roc"):
        raise UsageError(f"--level does not apply to {figure}, which plays many levels.")
    if episodes is not None and figure == "paths":
        raise UsageError("--episodes does not apply to paths, which draws one. --level picks it.")
    out = out or Path(f"{figure}.png")
    opened = _opened(runs, out, _FIGURES, trust)
    options: dict[str, Any] = {"env": env, "episodes": _whole("--episodes", episodes), "variant": variant, "seed": seed}
    from jaxplore.analysis import action_kinds, embedding_roc, level_maps, path_maps, text_tables

    if figure == "paths":
        return _save(path_maps.paths(opened, env=env, level=level, variant=variant, seed=seed), out)
    if figure in ("heatmap", "visits"):
        return _save(getattr(level_maps, figure)(opened, level=level, **options), out)
    measure, draw = {
        "actions": (action_kinds.action_bonuses, action_kinds.draw_actions),
        "roc": (embedding_roc.roc_curves, embedding_roc.draw_roc),
    }[figure]
    rows = measure(opened, **options)
    shown = [
        {k: f"{x:.4g}" if isinstance(x, float) else str(x) for k, x in row.items() if "rate" not in k} for row in rows
    ]
    print(text_tables.markdown(shown), end="")
    _save(draw(rows), out)
