"""The look that all figures share, and how they are saved."""

import io
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from jaxplore.runs.disk import writing_to

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"
_DASHES = "-", "--", ":", "-."


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows it, although pyplot does not know of it."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def panels(rows: int, columns: int, width: float, height: float) -> tuple[Figure, np.ndarray]:
    """A figure, and its axes [rows, columns] of the given inches each."""
    figure = _Figure(figsize=(columns * width, rows * height), layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots(rows, columns, squeeze=False)
    for axis in axes.flat:
        axis.spines[["top", "right"]].set_visible(False)
        axis.tick_params(labelsize=9)
    return figure, axes


def line_style(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "linestyle": _DASHES[index // len(_COLOURS) % len(_DASHES)]}


def literal(text: str) -> str:
    """Matplotlib reads `$` as the start of a formula, and hides a label that starts with `_`."""
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    with writing_to(path), mpl.rc_context({"pdf.fonttype": 42}):  # Publishers refuse Type 3 fonts.
        figure.savefig(path, dpi=200, bbox_inches="tight")
