"""Whether two shapes are one form, whatever their proportions, paint and quarter turn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.surface import visible_surface

POINTS, QUERIES = 8192, 2048  # the first leaves no gap of REACH on a unit cube
REACH = 0.04
COPY = 0.9  # the least likeness of a copy
FRAGMENT = 0.98  # the least precision of a shape that is only a part of another
CELLS, GLANCE, SHORTLIST = 32, 384, 4  # a grid's side, the points tried on it, and the shapes then measured exactly
QUARTER_TURN = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]], np.float32)
TURNS = np.stack([np.linalg.matrix_power(QUARTER_TURN, turns) for turns in range(4)])


def form(mesh: Mesh, rng: np.random.Generator) -> np.ndarray:
    """Visible points [POINTS, 3] of the mesh with each axis scaled to -0.5..0.5. A plane keeps no thickness."""
    sides = np.ptp(mesh.bounds, axis=0)
    vertices = (mesh.vertices - mesh.bounds.mean(0)) / np.maximum(sides, 1e-3 * sides.max())
    return visible_surface(replace(mesh, vertices=vertices), POINTS, rng).points.astype(np.float16)


class Match(NamedTuple):
    likeness: float
    row: int
    turns: int  # `TURNS[turns]` takes that row's shape to this one
    fragment: bool  # whether this one lies wholly on a shape that it is compared with


class Forms:
    def __init__(self, forms: Sequence[np.ndarray]) -> None:
        self._forms = forms
        self._near = np.stack([_cells_near(points.astype(np.float32)) for points in forms])
        glances = (np.stack([points[:GLANCE] for points in forms]).astype(np.float32) @ turn.T for turn in TURNS)
        self._cells = np.stack([_cell_numbers(points) for points in glances], 1)
        self._tree = lru_cache(256)(lambda row: KDTree(forms[row], 32, compact_nodes=False, balanced_tree=False))

    def nearest(self, row: int, among: np.ndarray) -> Match:
        """The most alike of the rows `among`. A grid ranks them all, at each turn, and the best few are measured."""
        rough = _rough_likeness(row, among, self._near, self._cells)
        matches = []
        for place in np.argsort(-rough.max(1), kind="stable")[:SHORTLIST]:
            other, turns = int(among[place]), int(rough[place].argmax())
            precision = self._share_near(other, self._forms[row][:QUERIES] @ TURNS[turns])
            recall = self._share_near(row, self._forms[other][:QUERIES] @ TURNS[turns].T)
            matches.append(Match(min(precision, recall), other, turns, precision >= FRAGMENT))
        return max(matches)._replace(fragment=any(match.fragment for match in matches))

    def distinct(self, rows: np.ndarray) -> int:
        """How many of the rows are left when each copy of an earlier one that was kept is dropped."""
        kept = list(rows[:1])
        for row in rows[1:]:
            if self.nearest(row, np.array(kept)).likeness < COPY:
                kept.append(row)
        return len(kept)

    def _share_near(self, row: int, points: np.ndarray) -> float:
        return float(np.isfinite(self._tree(row).query(points, distance_upper_bound=REACH)[0]).mean())


def _cell_numbers(points: np.ndarray) -> np.ndarray:
    cells = ((points + 0.5) * CELLS).astype(int).clip(0, CELLS - 1)
    return (cells @ [CELLS**2, CELLS, 1]).astype(np.uint16)


@njit(cache=True, nogil=True)
def _cells_near(points: np.ndarray) -> np.ndarray:
    """Which cells [CELLS ** 3] have their centres within REACH of a point."""
    near = np.zeros((CELLS, CELLS, CELLS), np.uint8)
    for x, y, z in (points + 0.5) * CELLS - 0.5:
        for i in range(max(round(x) - 1, 0), min(round(x) + 2, CELLS)):
            for j in range(max(round(y) - 1, 0), min(round(y) + 2, CELLS)):
                for k in range(max(round(z) - 1, 0), min(round(z) + 2, CELLS)):
                    near[i, j, k] |= (i - x) ** 2 + (j - y) ** 2 + (k - z) ** 2 <= (REACH * CELLS) ** 2
    return near.ravel()


@njit(cache=True, nogil=True)
def _rough_likeness(row: int, among: np.ndarray, near: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """[among, turns], as counts of the points whose `cells` [shapes, turns, GLANCE] are `near` the other shape."""
    counts = np.empty((len(among), 4), np.int32)
    for place, other in enumerate(among):
        for turns in range(4):
            precision, recall, back = 0, 0, (4 - turns) % 4
            for n in range(GLANCE):
                precision += near[other, cells[row, back, n]]
                recall += near[row, cells[other, turns, n]]
            counts[place, turns] = min(precision, recall)
    return counts
