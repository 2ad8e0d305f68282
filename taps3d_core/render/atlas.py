"""UV unwrapping without a solver, and texture baking.

A chart is a connected patch that faces one of the six axis directions, projected along that axis.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_cdt
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from taps3d_core.geometry.mesh import area_vectors, unit, vertex_normals
from taps3d_core.render.raster import interpolate, rasterize

MAX_CUTS = 12
PADDING = 2  # texels around each chart
PLANES = np.array([[1, 2], [2, 0], [0, 1]])


@dataclass(frozen=True)
class Atlas:
    uv: np.ndarray  # [F, 3, 2]
    points: np.ndarray  # [N, 3], the surface points to colour
    texels: np.ndarray  # [size, size], which of them each texel shows. Padding repeats the nearest chart's.


def face_neighbours(faces: np.ndarray) -> np.ndarray:
    """The pairs of faces [E, 2] that share an edge."""
    start, end = faces.ravel().astype(np.int64), np.roll(faces, -1, 1).ravel()
    keys = np.minimum(start, end) * (start.max() + 1) + np.maximum(start, end)
    order = np.argsort(keys)
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    return np.stack([order[shared], order[shared + 1]], 1) // 3


def components(pairs: np.ndarray, count: int) -> np.ndarray:
    """Number `count` items by the group that `pairs` [E, 2] link them into."""
    return connected_components(coo_array((np.ones(len(pairs), bool), pairs.T), (count, count)), directed=False)[1]


def unwrap(vertices: np.ndarray, faces: np.ndarray, size: int) -> Atlas:
    """An atlas of `size` texels a side for a consistently wound mesh."""
    own = unit(area_vectors(vertices, faces))
    smooth = vertex_normals(vertices, faces)[faces].sum(1)
    smooth, own = (np.concatenate([normals, -normals], 1) for normals in (smooth, own))
    # Smooth normals give fewer charts, but no face may be folded over or seen edge-on.
    direction = np.where(own >= np.minimum(own.max(1, keepdims=True), 0.3), smooth, -np.inf).argmax(1)
    flat = np.take_along_axis(vertices[faces], PLANES[direction % 3][:, None], 2)
    neighbours, layer = face_neighbours(faces), direction.copy()
    corners = np.arange(faces.size, dtype=np.int32).reshape(-1, 3)
    positions = vertices[faces.ravel()]
    for _ in range(MAX_CUTS):
        chart = components(neighbours[layer[neighbours[:, 0]] == layer[neighbours[:, 1]]], len(faces))
        xy, texel_size = _pack(flat, chart, size)
        clip = np.concatenate([xy.reshape(-1, 2) * 2 / size - 1, np.broadcast_to([0, 1], (faces.size, 2))], 1)
        seen = rasterize(clip.astype(np.float32), corners, size)
        centres, at = vertices[faces].mean(1), xy.mean(1).astype(int) @ [1, size]
        points = np.concatenate([interpolate(positions, corners, seen.face, seen.weights), centres])
        texels = np.full(size * size, -1, np.int32)
        texels[at] = len(seen.pixel) + np.arange(len(faces))  # a chart may be too small to cover any texel's centre
        texels[seen.pixel] = np.arange(len(seen.pixel))
        # A patch that winds over itself, like a spiral stair, shows the wrong point. It is cut in two by height.
        hidden = np.abs(points[texels[at]] - centres)[np.arange(len(faces)), direction % 3] > 6 * texel_size
        hidden &= np.bincount(chart)[chart] > 1
        if not hidden.any():
            break
        for tangled in np.unique(chart[hidden]):
            members = np.flatnonzero(chart == tangled)
            height = centres[members, direction[members] % 3]
            layer[members[height > (height.min() + height.max()) / 2]] = layer.max() + 1
    image = texels.reshape(size, size)
    nearest = distance_transform_cdt(image < 0, "taxicab", return_distances=False, return_indices=True)
    return Atlas(np.stack([xy[..., 0], size - xy[..., 1]], -1) / size, points, image[nearest[0], nearest[1]])


def _pack(flat: np.ndarray, chart: np.ndarray, size: int) -> tuple[np.ndarray, float]:
    """Lay charts on shelves, as large as fits. Returns corners [F, 3, 2] in texels, and a texel's size in the world."""
    low, high = np.full((chart.max() + 1, 2), np.inf, np.float32), np.full((chart.max() + 1, 2), -np.inf, np.float32)
    for axis in range(2):
        np.minimum.at(low[:, axis], chart.repeat(3), flat[..., axis].ravel())
        np.maximum.at(high[:, axis], chart.repeat(3), flat[..., axis].ravel())
    extent, local = high - low, flat - low[chart, None]
    upright = extent[:, 1] > extent[:, 0]
    extent, local = np.sort(extent)[:, ::-1], np.where(upright[chart, None, None], local[..., ::-1], local)
    order = np.argsort(-extent[:, 1], kind="stable")
    largest = min(size / np.sqrt(extent.prod(1).sum()), (size - 2 * PADDING - 1) / extent.max())
    for scale in largest * 0.97 ** np.arange(100):
        if (origins := _shelve(np.ceil(extent[order] * scale).astype(int) + 2 * PADDING, size)) is not None:
            return local * scale + origins[np.argsort(order)][chart, None] + PADDING, 1 / scale
    raise ValueError(f"a texture of {size} pixels is too small for this mesh's {len(order)} charts")


def _shelve(boxes: np.ndarray, size: int) -> np.ndarray | None:
    """Corners [N, 2] for boxes sorted by falling height, each on the first shelf with room; None if they overflow."""
    shelves: list[list[int]] = []
    origins, top = [], 0
    for width, height in boxes.tolist():
        shelf = next((shelf for shelf in shelves if shelf[0] + width <= size), None)
        if shelf is None:
            shelves.append(shelf := [0, top])
            if (top := top + height) > size:
                return None
        origins.append(tuple(shelf))
        shelf[0] += width
    return np.array(origins)
