"""Cutting a surface into flat charts without a solver, and packing them into a square.

A chart is a connected patch that faces one of the six axis directions, projected along that axis.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from taps3d_core.geometry.mesh import area_vectors, vertex_normals
from taps3d_core.geometry.topology import components, face_neighbours

PADDING = 2  # texels around each chart
LEAST_FILL = 0.75  # a chart that fills less of its box is cut in two,
LEAST_WASTE = 0.002  # unless the empty part is less than this share of all the charts' area,
LEAST_FACES = 30  # or it has so few faces that its halves would be ragged
ROUNDS = 7


class Layout(NamedTuple):
    corners: np.ndarray  # [F, 3, 2], in texels
    scale: float  # texels to a unit of length


class Charts:
    """The charts of a consistently wound mesh. `of` [F] numbers each face's."""

    def __init__(self, vertices: np.ndarray, faces: np.ndarray) -> None:
        areas, normals = area_vectors(vertices, faces), vertex_normals(vertices, faces)
        direction, self.flat, self.centres, self.areas = _project(vertices, faces, areas, normals)
        self.axis, self._links = direction % 3, face_neighbours(faces, len(vertices))
        self.cut(direction)

    def cut(self, side: np.ndarray) -> None:
        """Part the neighbouring faces whose `side` [F] differs, and then the charts that would waste room."""
        self._part(side)
        for _ in range(ROUNDS):
            extent, area = self.high - self.low, np.bincount(self.of, self.areas)
            box, large = extent.prod(1), np.bincount(self.of) > LEAST_FACES
            sparse = large & (area < LEAST_FILL * box) & (box - area > LEAST_WASTE * area.sum())
            if not sparse.any():
                break
            along, middle = extent.argmax(1), (self.low + self.high) / 2
            limit = np.where(sparse, middle[np.arange(len(along)), along], np.inf)
            self._part(_beyond(self.centres, self.of, along, limit))

    def _part(self, side: np.ndarray) -> None:
        self._links = _within(self._links, side)
        self.of = components(self._links, len(side))
        self.low, self.high = _boxes(self.flat, self.of)

    def pack(self, size: int) -> Layout:
        """Lay the charts' boxes flat in a square of `size` texels, as large as fits."""
        upright = np.diff(self.high - self.low)[:, 0] > 0
        extent = np.sort(self.high - self.low)[:, ::-1]
        fits, best = 0.0, None
        for key in (extent[:, 1], extent[:, 0], extent.prod(1)):  # no one order suits every mesh
            order = np.argsort(-key, kind="stable")
            fails = min(size / np.sqrt(extent.prod(1).sum()), size / extent.max())
            while fails - fits > 0.01 * fits + 0.5:
                scale = float(fits + fails) / 2
                if len(origins := _stack(np.ceil(extent[order] * scale).astype(np.int64) + 2 * PADDING, size)):
                    fits, best = scale, origins[np.argsort(order)] + PADDING
                else:
                    fails = scale
        if best is None:
            raise ValueError(f"a texture of {size} pixels is too small for this mesh's {len(extent)} charts")
        return Layout(_place(self.flat, self.of, self.low, upright, best, fits), fits)


@njit(cache=True, nogil=True)
def _project(vertices: np.ndarray, faces: np.ndarray, areas: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each face's direction [F], its corners [F, 3, 2] and centre [F, 3] with that axis last, and its area seen so."""
    direction, flat = np.zeros(len(faces), np.int32), np.empty((len(faces), 3, 2), np.float32)
    centres, seen = np.zeros((len(faces), 3), np.float32), np.empty(len(faces), np.float32)
    for f in range(len(faces)):
        # Smooth normals give fewer charts, but no face may be folded over or seen edge-on.
        least, best = 0.3 * np.sqrt(areas[f, 0] ** 2 + areas[f, 1] ** 2 + areas[f, 2] ** 2), -np.inf
        for axis in range(3):
            smooth = normals[faces[f, 0], axis] + normals[faces[f, 1], axis] + normals[faces[f, 2], axis]
            if abs(areas[f, axis]) >= least and (score := smooth if areas[f, axis] >= 0 else -smooth) > best:
                best, direction[f], seen[f] = score, axis + 3 * (areas[f, axis] < 0), abs(areas[f, axis])
        for k in range(3):
            for corner in range(3):
                value = vertices[faces[f, corner], (direction[f] + 1 + k) % 3]
                centres[f, k] += value / 3
                if k < 2:
                    flat[f, corner, k] = value
    return direction, flat, centres, seen


@njit(cache=True, nogil=True)
def _beyond(centres: np.ndarray, chart: np.ndarray, along: np.ndarray, limit: np.ndarray) -> np.ndarray:
    side = np.empty(len(chart), np.int32)
    for f in range(len(chart)):
        side[f] = centres[f, along[chart[f]]] > limit[chart[f]]
    return side


@njit(cache=True, nogil=True)
def _within(links: np.ndarray, side: np.ndarray) -> np.ndarray:
    """The links [E, 2] whose ends are on one side. They overwrite the others."""
    count = 0
    for n in range(len(links)):
        a, b = links[n, 0], links[n, 1]
        links[count, 0], links[count, 1] = a, b
        count += side[a] == side[b]
    return links[:count]


@njit(cache=True, nogil=True)
def _boxes(flat: np.ndarray, chart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full((chart.max() + 1, 2), np.inf, np.float32), np.full((chart.max() + 1, 2), -np.inf, np.float32)
    for f in range(len(flat)):
        for k in range(2):
            low[chart[f], k] = min(low[chart[f], k], flat[f, 0, k], flat[f, 1, k], flat[f, 2, k])
            high[chart[f], k] = max(high[chart[f], k], flat[f, 0, k], flat[f, 1, k], flat[f, 2, k])
    return low, high


@njit(cache=True, nogil=True)
def _stack(boxes: np.ndarray, size: int) -> np.ndarray:
    """Corners [N, 2] for boxes [N, 2], each dropped where it comes lowest on those before. Empty if they overflow."""
    skyline, origins = np.zeros(size, np.int64), np.empty_like(boxes)
    for n in range(len(boxes)):
        width, height, lowest = boxes[n, 0], boxes[n, 1], size
        for left in range(size - width + 1):
            if skyline[left] < lowest and (left == 0 or skyline[left] != skyline[left - 1]):
                rest = int(skyline[left : left + width].max())
                if rest < lowest:
                    lowest, origins[n, 0], origins[n, 1] = rest, left, rest
        if lowest + height > size:
            return origins[:0]
        skyline[origins[n, 0] : origins[n, 0] + width] = lowest + height
    return origins


@njit(cache=True, nogil=True)
def _place(
    flat: np.ndarray, chart: np.ndarray, low: np.ndarray, upright: np.ndarray, origins: np.ndarray, scale: float
) -> np.ndarray:
    placed = np.empty_like(flat)
    for f in range(len(flat)):
        for k in range(2):
            source = 1 - k if upright[chart[f]] else k
            for corner in range(3):
                placed[f, corner, k] = (flat[f, corner, source] - low[chart[f], source]) * scale + origins[chart[f], k]
    return placed
