"""Boxes as a scene in Replica's layout: binary PLY files of quads with vertex colours, and Z up."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from jaxplore.simulators.habitat.houses import Box

SEMANTIC_MESH = "habitat/mesh_semantic.ply"
PANEL_METRES = 1.5
LIGHT = 0.8, 0.92, 1.0
"""By a face's axis. Habitat draws these meshes unlit, so the shading is in their colours."""
_VERTEX = [(name, "<f4") for name in ("x", "y", "z", "nx", "ny", "nz")] + [(c, "u1") for c in ("red", "green", "blue")]


def _panels(box: Box) -> Iterator[tuple[np.ndarray, int, int]]:
    """Corners [4, 3], anticlockwise from outside, with the axis and the sign of the normal."""
    for axis, sign in itertools.product(range(3), (-1, 1)):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        if (axis, sign) in box.hidden:
            continue
        counts = [math.ceil((box.high[each] - box.low[each]) / PANEL_METRES) for each in (u, v)]
        us, vs = (np.linspace(box.low[each], box.high[each], count + 1) for each, count in zip((u, v), counts))
        for i, j in np.ndindex(*counts):
            corners = np.full((4, 3), box.high[axis] if sign > 0 else box.low[axis], float)
            corners[:, u], corners[:, v] = us[[i, i + 1, i + 1, i]], vs[[j, j, j + 1, j + 1]]
            yield corners[::sign], axis, sign


def shades(panels: int) -> np.ndarray:
    """Each panel has a shade of its own, so that one stretch of wall can be told from the next."""
    return np.random.default_rng(0).uniform(0.8, 1, panels)


def write_scene(boxes: Sequence[Box], folder: Path) -> None:
    panels = [(owner, *panel) for owner, box in enumerate(boxes) for panel in _panels(box)]
    rows, owners = [], [owner for owner, *_ in panels]
    for (owner, corners, axis, sign), shade in zip(panels, shades(len(panels))):
        colour = np.round(255 * np.array(boxes[owner].colour) * LIGHT[axis] * shade)
        rows += [(*corner, *(sign * np.eye(3)[axis]), *colour) for corner in corners]
    vertices = np.array(rows, _VERTEX)
    faces = np.zeros(len(owners), [("count", "u1"), ("corners", "<u4", 4), ("object_id", "<u2")])
    faces["count"], faces["corners"], faces["object_id"] = 4, np.arange(len(rows)).reshape(-1, 4), owners
    plain = faces[["count", "corners"]].astype([("count", "u1"), ("corners", "<u4", 4)])
    for name, own_faces, extra in ("mesh.ply", plain, []), (SEMANTIC_MESH, faces, ["property ushort object_id"]):
        header = [
            *("ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"),
            *(f"property {'float' if kind == '<f4' else 'uchar'} {field}" for field, kind in _VERTEX),
            *(f"element face {len(faces)}", "property list uchar uint vertex_indices", *extra, "end_header", ""),
        ]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes("\n".join(header).encode() + vertices.tobytes() + own_faces.tobytes())
