"""The nearest point of a triangle mesh, exactly, through a tree of bounding boxes."""

from typing import NamedTuple

import numpy as np
from numba import njit

LEAF = 4  # triangles
Vector = tuple[float, float, float]


class Nearest(NamedTuple):
    distance: np.ndarray  # [N] float32
    face: np.ndarray  # [N] int32, or -1 where nothing is within the limit
    weights: np.ndarray  # [N, 3] float32, of that face's corners


class TriangleTree:
    def __init__(self, vertices: np.ndarray, faces: np.ndarray) -> None:
        self._corners = vertices[faces].astype(np.float64)
        self._order, self._boxes, self._spans = _build(self._corners)

    def nearest(self, points: np.ndarray, limit: float = np.inf) -> Nearest:
        """For points [N, 3]. A point with no face within `limit` has that as its distance."""
        tree = self._corners, self._order, self._boxes, self._spans
        return Nearest(*_search(np.ascontiguousarray(points, np.float64), float(limit), *tree))


@njit(cache=True, nogil=True)
def _build(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Halve the faces at the median of their longest side. Node n has children 2 n and 2 n + 1, and the root is 1."""
    nodes = 2
    while nodes * LEAF < 2 * len(corners):
        nodes *= 2
    order, centres = np.arange(len(corners)), corners.sum(1)
    boxes, spans = np.empty((nodes, 2, 3)), np.zeros((nodes, 2), np.int64)
    spans[1, 1] = len(corners)
    for node in range(1, nodes):
        start, end = spans[node]
        own = order[start:end]
        for axis in range(3):
            low, high = np.inf, -np.inf
            for f in own:
                low = min(low, corners[f, 0, axis], corners[f, 1, axis], corners[f, 2, axis])
                high = max(high, corners[f, 0, axis], corners[f, 1, axis], corners[f, 2, axis])
            boxes[node, 0, axis], boxes[node, 1, axis] = low, high
        if 2 * node < nodes:
            own[:] = own[np.argsort(centres[own, np.argmax(boxes[node, 1] - boxes[node, 0])])]
            spans[2 * node], spans[2 * node + 1] = (start, (start + end) // 2), ((start + end) // 2, end)
    return order, boxes, spans


@njit(cache=True, nogil=True)
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, nogil=True)
def _share(along: float, length: float) -> float:
    return min(max(along / length, 0.0), 1.0) if length > 0 else 0.0


@njit(cache=True, nogil=True)
def _at(p: Vector, u: Vector, v: Vector, a: float, b: float) -> Vector:
    gap = (p[0] - a * u[0] - b * v[0], p[1] - a * u[1] - b * v[1], p[2] - a * u[2] - b * v[2])
    return _dot(gap, gap), a, b


@njit(cache=True, nogil=True)
def _to_triangle(p: Vector, u: Vector, v: Vector) -> Vector:
    """The squared distance from p to the triangle 0, u, v, and the nearest point's weights of u and v."""
    uu, uv, vv, pu, pv = _dot(u, u), _dot(u, v), _dot(v, v), _dot(p, u), _dot(p, v)
    area, s, t = uu * vv - uv * uv, vv * pu - uv * pv, uu * pv - uv * pu
    across = _share(pv - pu + uu - uv, uu + vv - 2 * uv)
    if s > 0 and t > 0 and s + t < area:
        return _at(p, u, v, s / area, t / area)
    first, second = _at(p, u, v, _share(pu, uu), 0.0), _at(p, u, v, 0.0, _share(pv, vv))
    third = _at(p, u, v, 1 - across, across)
    if first[0] <= min(second[0], third[0]):
        return first
    return second if second[0] <= third[0] else third


@njit(cache=True, nogil=True)
def _to_box(points: np.ndarray, n: int, boxes: np.ndarray, node: int) -> float:
    square = 0.0
    for axis in range(3):
        square += max(boxes[node, 0, axis] - points[n, axis], points[n, axis] - boxes[node, 1, axis], 0.0) ** 2
    return square


@njit(cache=True, nogil=True)
def _search(
    points: np.ndarray, limit: float, corners: np.ndarray, order: np.ndarray, boxes: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    distance, face = np.empty(len(points), np.float32), np.full(len(points), -1, np.int32)
    weights, stack = np.zeros((len(points), 3), np.float32), np.empty(64, np.int64)
    for n in range(len(points)):
        best, stack[0], depth = limit**2, 1, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if _to_box(points, n, boxes, node) >= best:
                continue
            if 2 * node < len(boxes):
                nearer = 2 * node + (_to_box(points, n, boxes, 2 * node + 1) < _to_box(points, n, boxes, 2 * node))
                stack[depth], stack[depth + 1], depth = nearer ^ 1, nearer, depth + 2
                continue
            for place in range(spans[node, 0], spans[node, 1]):
                f = order[place]
                x, y, z = corners[f, 0, 0], corners[f, 0, 1], corners[f, 0, 2]
                square, s, t = _to_triangle(
                    (points[n, 0] - x, points[n, 1] - y, points[n, 2] - z),
                    (corners[f, 1, 0] - x, corners[f, 1, 1] - y, corners[f, 1, 2] - z),
                    (corners[f, 2, 0] - x, corners[f, 2, 1] - y, corners[f, 2, 2] - z),
                )
                if square < best:
                    best, face[n] = square, f
                    weights[n, 0], weights[n, 1], weights[n, 2] = 1 - s - t, s, t
        distance[n] = np.sqrt(best)
    return distance, face, weights
