"""The key under a map, which says what each of its symbols is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.legend_handler import HandlerBase
from matplotlib.transforms import Bbox, TransformedBbox

from jaxplore.analysis.figures import grid_pictures
from jaxplore.analysis.figures.style import legend_below, literal
from jaxplore.envs.minigrid import cells

_NAMES = {
    (cells.WALL, 0): "Wall",
    (cells.GOAL, 0): "Goal",
    (cells.LAVA, 0): "Lava",
    (cells.OPEN_DOOR, 0): "Open door",
    (cells.OPEN_DOOR, 1): "Closed door",
    (cells.OPEN_DOOR, 2): "Locked door",
    (cells.KEY, 0): "Key",
    (cells.BALL, 0): "Ball",
    (cells.BOX, 0): "Box",
}
"""By Farama's type and state of a cell."""


@dataclass(eq=False)
class Tile:
    picture: np.ndarray


class _TileHandler(HandlerBase):
    def create_artists(self, legend: Any, tile: Any, *box: Any) -> list[BboxImage]:
        left, bottom, width, height, _, transform = box
        square = Bbox.from_bounds(-left + (width - height) / 2, -bottom, height, height).expanded(1.5, 1.5)
        image = BboxImage(TransformedBbox(square, transform))
        image.set_data(tile.picture)
        return [image]


def tiles_in(grids: Sequence[np.ndarray], draw: Callable = grid_pictures.picture) -> dict[str, Tile]:
    """A picture of each kind of cell that the `grids` hold, by its name."""
    found = {(cell[0], cell[2]): cell for grid in grids for cell in grid.reshape(-1, 3).tolist()}
    return {name: Tile(draw(np.array([[found[kind]]]))) for kind, name in _NAMES.items() if kind in found}


def key_below(figure: Figure, symbols: Mapping[str, Any], caption: str = "") -> None:
    legend_below(figure, symbols, literal(caption), handler_map={Tile: _TileHandler()}, handlelength=1.2)
