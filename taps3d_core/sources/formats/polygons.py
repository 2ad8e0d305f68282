"""Polygons, strips and fans as triangles. A corner is one use of a vertex, and results are indices of corners."""

import numpy as np
from mapbox_earcut import triangulate_float64

from taps3d_core.geometry.mesh import area_vectors, unit
from taps3d_core.sources.formats.limits import check_limit

BENT = 0.1  # a polygon's depth over its width, past which it has no one plane


def check_indices(indices: np.ndarray, count: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < count:
        raise ValueError("a face uses a vertex that the file does not have")


def ranks(sizes: np.ndarray) -> np.ndarray:
    """Each item's place in its own run, for runs of these sizes laid end to end."""
    return np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)


def fans(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The triangles [F, 3] of fans of these sizes [P], and the fan [F] that each is from."""
    counts = np.maximum(sizes - 2, 0)
    check_limit(int(counts.sum()), "triangles")
    first, step = (sizes.cumsum() - sizes).repeat(counts), ranks(counts)
    return np.stack([first, first + step + 1, first + step + 2], 1), np.arange(len(sizes)).repeat(counts)


def strips(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `fans`. Every other triangle of a strip is turned over, so that all face one way."""
    (first, second, third), strip = (both := fans(sizes))[0].T, both[1]
    odd = (third - first) % 2
    return np.stack([second - 1, second + odd, third - odd], 1), strip


def triangulated(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `fans`, for polygons that may be concave. `corners` [C] are indices of `vertices` [V, 3]."""
    check_indices(corners, len(vertices))
    triangles, polygon = fans(sizes)
    if sizes.max(initial=0) <= 3:
        return triangles, polygon
    areas = area_vectors(vertices, corners[triangles])
    normals = np.stack([np.bincount(polygon, column, len(sizes)) for column in areas.T], 1)
    folds = np.bincount(polygon, np.einsum("fi,fi->f", areas, normals[polygon]) < 0, len(sizes)) > 0
    rows: np.ndarray = np.searchsorted(polygon, np.arange(len(sizes)))

    # A quad is cut along its shorter diagonal, unless that one lies outside it.
    quads = np.flatnonzero(sizes == 4)
    other = triangles[rows[quads], :1, None] + np.array([[0, 1, 3], [1, 2, 3]])
    other_areas = area_vectors(vertices, corners[other.reshape(-1, 3)]).reshape(-1, 2, 3)
    sound = (np.einsum("qti,qi->qt", other_areas, normals[quads]) > 0).all(1)
    a, b, c, d = (vertices[corners[other[:, 0, 0] + corner]] for corner in range(4))
    better = sound & (folds[quads] | (((b - d) ** 2).sum(1) < ((a - c) ** 2).sum(1)))
    triangles[rows[quads[better], None] + np.arange(2)] = other[better]

    kept = np.ones(len(triangles), bool)
    for index in np.flatnonzero(folds & (sizes > 4)):
        row, size, first = rows[index], sizes[index], triangles[rows[index], 0]
        points = vertices[corners[first : first + size]]
        ears = with_holes(points, [size])[: size - 2]
        if len(ears) < size - 2 and np.ptp(points @ unit(normals[index])) > BENT * np.ptp(points, axis=0).max():
            continue  # flattening it hid a corner, so it stays a fan
        triangles[row : row + len(ears)], kept[row + len(ears) : row + size - 2] = first + ears, False
    return triangles[kept], polygon[kept]


def with_holes(points: np.ndarray, sizes: list[int]) -> np.ndarray:
    """The triangles [F, 3] of one polygon, whose points [C, 3] go round its outline and then round each hole."""
    if not np.isfinite(points).all():
        raise ValueError("a vertex is not a finite number")
    points = (points - points[0]) / (np.ptp(points, axis=0).max() or 1)
    normal = area_vectors(points, fans(np.array(sizes[:1]))[0]).sum(0)
    across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
    flat = points @ unit(np.stack([across, np.cross(unit(normal), across)])).T
    ears = triangulate_float64(flat, np.cumsum(sizes, dtype=np.uint32)).reshape(-1, 3).astype(int)
    return ears if area_vectors(points, ears).sum(0) @ normal > 0 else ears[:, ::-1]
