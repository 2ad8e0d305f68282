"""A UV atlas, and the surface point that each of its texels shows."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from taps3d_core.export.charts import Charts
from taps3d_core.render.raster import interpolate, rasterize

MAX_CUTS = 12


@dataclass(frozen=True)
class Atlas:
    uv: np.ndarray  # [F, 3, 2]
    points: np.ndarray  # [N, 3], the surface points to colour
    face: np.ndarray  # [N], that each lies on
    weights: np.ndarray  # [N, 3], of its corners
    texels: np.ndarray  # [size, size], which of them each texel shows. Padding repeats the nearest chart's.


def draw_faces(xy: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Points on faces that lie at columns and rows [F, 3, 2] of a texture, among them each face's centre.

    Returns:
        The point [size * size] at each texel or -1, the texel [F] at each face's centre, and the points' faces [N] and
        corner weights [N, 3].
    """
    everyone, clip = np.arange(len(xy), dtype=np.int32), np.ones((3 * len(xy), 4), np.float32)
    clip[:, :2] = xy.reshape(-1, 2) * (2 / size) - 1
    seen = rasterize(clip, np.arange(len(clip), dtype=np.int32).reshape(-1, 3), size)
    column, row = xy.mean(1).astype(np.int32).T
    texels, at = np.full(size * size, -1, np.int32), row * size + column
    texels[at] = len(seen.pixel) + everyone  # a chart may be too small to cover any texel's centre
    texels[seen.pixel] = np.arange(len(seen.pixel), dtype=np.int32)
    centres = np.full((len(xy), 3), 1 / 3, np.float32)
    return texels, at, np.concatenate([seen.face, everyone]), np.concatenate([seen.weights, centres])


def unwrap(vertices: np.ndarray, faces: np.ndarray, size: int) -> Atlas:
    """An atlas of `size` texels a side for a consistently wound mesh."""
    charts, everyone = Charts(vertices, faces), np.arange(len(faces), dtype=np.int32)
    for _ in range(MAX_CUTS):
        xy, scale = charts.pack(size)
        texels, at, face, weights = draw_faces(xy, size)
        points = interpolate(vertices, faces, face, weights)
        # A patch that winds over itself, like a spiral stair, shows the wrong point. It is cut in two by height.
        height = charts.centres[:, 2]
        hidden = (np.abs(points[texels[at], charts.axis] - height) > 6 / scale) & (face[texels[at]] != everyone)
        if not hidden.any():
            break
        upper = np.zeros(len(faces), np.int32)
        for tangled in np.unique(charts.of[hidden]):
            members = charts.of == tangled
            upper |= members & (height > (height[members].min() + height[members].max()) / 2)
        charts.cut(upper)
    uv = xy / np.float32(size)
    uv[..., 1] = 1 - uv[..., 1]
    return Atlas(uv, points, face, weights, spread(texels.reshape(size, size)))


@njit(cache=True, nogil=True)
def spread(image: np.ndarray) -> np.ndarray:
    """Give each negative texel the value of the nearest other, by a sweep each way along the columns, then the rows."""
    size = len(image)
    distance = np.where(image < 0, np.int32(2 * size), np.int32(0))
    for first, step in ((1, 1), (size - 2, -1)):
        for y in range(first, first + step * (size - 1), step):
            for x in range(size):
                if distance[y - step, x] + 1 < distance[y, x]:
                    distance[y, x], image[y, x] = distance[y - step, x] + 1, image[y - step, x]
    for y in range(size):
        for first, step in ((1, 1), (size - 2, -1)):
            for x in range(first, first + step * (size - 1), step):
                if distance[y, x - step] + 1 < distance[y, x]:
                    distance[y, x], image[y, x] = distance[y, x - step] + 1, image[y, x - step]
    return image
