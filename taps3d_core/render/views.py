"""Lit, antialiased pictures of a mesh, and their stored form."""

import io
from collections.abc import Iterable

import numpy as np
from numba import njit
from PIL import Image
from pydantic import Field, NonNegativeInt, PositiveInt

from taps3d_core.config import Config
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.camera import random_cameras, world_to_clip
from taps3d_core.render.raster import rasterize, to_clip
from taps3d_core.render.shading import Albedo, brightness, corner_normals
from taps3d_core.seeds import rng_for

SUPERSAMPLING = 2


class RenderConfig(Config):
    views: PositiveInt
    size: int = Field(ge=32, le=4096)
    seed: NonNegativeInt


def render_views(mesh: Mesh, cameras: Iterable, size: int) -> np.ndarray:
    """Pictures [N, size, size, 4] uint8, with straight alpha, from N (rotation, elevation) pairs."""
    albedo, normals = Albedo(mesh), corner_normals(mesh)
    light = np.stack([brightness(-normals), brightness(normals)])  # [back and front, F, 3]
    views = []
    for camera in cameras:
        seen = rasterize(to_clip(mesh.vertices, world_to_clip(*camera)), mesh.faces, size * SUPERSAMPLING)
        views.append(_resolve(*seen, albedo(seen.face, seen.weights), light, size))
    return np.stack(views)


def render_record(object_id: str, mesh: dict[str, np.ndarray], config: RenderConfig) -> dict[str, np.ndarray]:
    """An object's seeded views as stored: `cameras` [N, 2], and the bytes of `png0`, `png1`, ..."""
    cameras = random_cameras(config.views, rng_for(config.seed, object_id))
    return view_record(render_views(Mesh.from_arrays(mesh), cameras, config.size), cameras)


def view_record(views: np.ndarray, cameras: np.ndarray) -> dict[str, np.ndarray]:
    record = {"cameras": cameras}
    for index, view in enumerate(views):
        Image.fromarray(view).save(file := io.BytesIO(), "png", compress_level=1)
        record[f"png{index}"] = np.frombuffer(file.getvalue(), np.uint8)
    return record


def stored_views(record: dict[str, np.ndarray], indices: Iterable[int]) -> np.ndarray:
    """The chosen views [N, H, W, 4] of a stored record."""
    return np.stack([np.asarray(Image.open(io.BytesIO(record[f"png{index}"].tobytes()))) for index in indices])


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
    for n in range(len(pixel)):
        line = pixel[n] // (size * SUPERSAMPLING)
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
