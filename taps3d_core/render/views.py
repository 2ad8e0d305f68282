"""Lit, antialiased pictures of a mesh, and their stored form."""

from collections.abc import Iterable

import numpy as np
from imagecodecs import png_decode
from numba import njit

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.camera import world_to_clip
from taps3d_core.render.raster import rasterize, to_clip
from taps3d_core.render.shading import Albedo, corner_light

SUPERSAMPLING = 2


def render_views(mesh: Mesh, cameras: Iterable, size: int, lit: bool = True) -> np.ndarray:
    """Pictures [N, size, size, 4] uint8, with straight alpha, from N (rotation, elevation) pairs."""
    albedo, light = Albedo(mesh), corner_light(mesh) if lit else np.ones((2, len(mesh.faces), 3), np.float32)
    views = []
    for camera in cameras:
        seen = rasterize(to_clip(mesh.vertices, world_to_clip(*camera)), mesh.faces, size * SUPERSAMPLING)
        views.append(_resolve(*seen, albedo(seen.face, seen.weights), light, size))
    return np.stack(views)


def view_record(pngs: Iterable[bytes], cameras: np.ndarray) -> dict[str, np.ndarray]:
    """Views as stored: `cameras` [N, 2], and the bytes of `png0`, `png1`, ..."""
    return {"cameras": cameras} | {f"png{index}": np.frombuffer(file, np.uint8) for index, file in enumerate(pngs)}


def stored_views(record: dict[str, np.ndarray], indices: Iterable[int]) -> np.ndarray:
    """The chosen views [N, H, W, 4] of a stored record."""
    return np.stack([png_decode(record[f"png{index}"].tobytes()) for index in indices])


@njit(cache=True, nogil=True, fastmath=True)
def _resolve(
    pixel: np.ndarray,
    face: np.ndarray,
    weights: np.ndarray,
    front: np.ndarray,
    colors: np.ndarray,
    light: np.ndarray,
    size: int,
) -> np.ndarray:
    """Light the samples and average those of each pixel."""
    sums = np.zeros((size, size, 4), np.float32)
    line = 0
    for n in range(len(pixel)):
        while pixel[n] >= (line + 1) * size * SUPERSAMPLING:
            line += 1
        row, column = line // SUPERSAMPLING, (pixel[n] - line * size * SUPERSAMPLING) // SUPERSAMPLING
        side = 1 if front[n] else 0
        lit = 0.0
        for corner in range(3):
            lit += weights[n, corner] * light[side, face[n], corner]
        for k in range(3):
            sums[row, column, k] += min(colors[n, k] * lit, 1.0)
        sums[row, column, 3] += 1
    image = np.zeros((size, size, 4), np.uint8)
    for y in range(size):
        for x in range(size):
            count = sums[y, x, 3]
            if count > 0:
                for k in range(3):
                    image[y, x, k] = int(255 * sums[y, x, k] / count + 0.5)
                image[y, x, 3] = int(255 * count / SUPERSAMPLING**2 + 0.5)
    return image
