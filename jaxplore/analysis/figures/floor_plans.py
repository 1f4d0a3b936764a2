"""Counting steps by place, and drawing such counts on the plan of a level."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from jaxplore.analysis.data.play import Stretch
from jaxplore.analysis.figures import grid_pictures
from jaxplore.analysis.figures.map_keys import key_below, tiles_in
from jaxplore.envs.minigrid import cells

ANY = "Any step"
_BIN_METRES = 0.25
_PLAIN_DOOR = cells.OPEN_DOOR, cells.GREY, 0


class Walks:
    """The steps from each place in some episodes of one level, and their bonus: in all, and for each of `kinds`."""

    def __init__(
        self, stretches: Iterable[Stretch], kinds: Callable[[Stretch], dict[str, np.ndarray]] = lambda stretch: {}
    ) -> None:
        self.totals: dict[str, dict[tuple[int, int], np.ndarray]] = {}
        for stretch in stretches:
            sensors = stretch.trajectory.sensors
            if not self.totals:
                self.start, self.grid = (
                    sensors["pose"][0, 0, :2],
                    sensors["world"][0, 0] if "world" in sensors else None,
                )
            places = np.round(sensors["pose"][..., :2] / (_BIN_METRES if self.grid is None else 1)).astype(int)
            for kind, mask in ({ANY: stretch.live} | kinds(stretch)).items():
                totals = self.totals.setdefault(kind, {})
                distinct, which, steps = np.unique(places[mask], axis=0, return_inverse=True, return_counts=True)
                paid = np.bincount(which.ravel(), stretch.rewards[mask]) if stretch.rewards.size else 0 * steps
                for (x, y), both in zip(distinct.tolist(), np.stack([steps, paid], 1), strict=True):
                    totals[x, y] = totals.get((x, y), 0) + both


def _in_grey(grid: np.ndarray) -> np.ndarray:
    """A coloured door would pass for a value, and a filled grey one for a wall."""
    picture = grid_pictures.picture(np.where(grid[..., :1] == cells.OPEN_DOOR, _PLAIN_DOOR, grid))
    return picture.mean(-1, keepdims=True).repeat(3, -1).astype(np.uint8)


class Floor:
    """The plan of a level: its grid, or in a 3D scene the ground that some episodes walked over."""

    def __init__(self, played: Sequence[Walks]) -> None:
        self._start, self.grid = played[0].start, played[0].grid
        self.locked_doors = [] if self.grid is None else grid_pictures.locked_doors(self.grid)
        if self.grid is not None:
            self._low, high, side = np.zeros(2, int), np.array(self.grid.shape[:2]) - 1, 1.0
        else:
            walked = np.array([place for each in played for place in each.totals[ANY]])
            self._low, high, side = walked.min(0) - 2, walked.max(0) + 2, _BIN_METRES
        self._edges: Any = [(np.arange(a, b + 2) - 0.5) * side for a, b in zip(self._low, high, strict=True)]

    def totals(self, played: Walks, kind: str) -> np.ndarray:
        """[2, x, y]: the steps of one kind from each place, and their bonus."""
        totals = np.zeros((2, *(len(edges) - 1 for edges in self._edges)))
        for (x, y), both in played.totals[kind].items():
            totals[:, x - self._low[0], y - self._low[1]] = both
        return totals

    def draw(self, axis: Any, values: np.ndarray, **style: Any) -> Any:
        if self.grid is not None:
            axis.imshow(_in_grey(self.grid), extent=grid_pictures.extent(self.grid))
        mesh = axis.pcolormesh(*self._edges, values.T, rasterized=True, **style)
        if self.grid is not None:
            axis.set(xticks=[], yticks=[], **grid_pictures.limits(self.grid[..., 0] > cells.EMPTY))
            axis.spines[:].set_visible(False)
        else:
            axis.set(aspect="equal", xlabel="Metres", ylim=self._edges[1][[-1, 0]])
        for place in self.locked_doors:
            axis.add_patch(grid_pictures.padlock(place))  # Over the mesh, which hides any door that is walked through.
        goals: Any = [] if self.grid is None else np.argwhere(self.grid[..., 0] == cells.GOAL)
        badge = {"boxstyle": "circle,pad=0.08", "facecolor": "white", "linewidth": 0.5}
        for letter, place in [("A", self._start), *(("G", goal) for goal in goals)]:
            axis.text(*place, letter, ha="center", va="center", fontsize=6.5, fontweight="bold", bbox=badge)
        return mesh

    def explain(self, figure: Figure, caption: str) -> None:
        """Add the caption, and a key to the symbols that `draw` has used."""
        symbols: dict[str, Any] = {"Start": _letter("A")}
        if self.grid is not None:
            tiles = tiles_in([self.grid], _in_grey)
            symbols |= {"Goal": _letter("G")} if tiles.pop("Goal", None) else {}
            symbols |= {"Door" if "door" in name else name: tile for name, tile in tiles.items()}
        if self.locked_doors:
            padlock = grid_pictures.padlock((0, 0)).get_path().transformed(Affine2D().scale(1, -1))
            symbols["Locked door"] = Line2D([], [], color="black", linestyle="", marker=padlock, markersize=9)
        key_below(figure, symbols, caption)


def _letter(letter: str) -> Line2D:
    return Line2D(
        [], [], color="black", linestyle="", marker=rf"$\mathbf{{{letter}}}$", markeredgewidth=0, markersize=8
    )
