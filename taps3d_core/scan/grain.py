"""Square samples of an object's textures, from which the backbone learns the collection's wood and fabric."""

import numpy as np
from scipy.ndimage import distance_transform_cdt

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.raster import rasterize, to_clip
from taps3d_core.render.scanner import AXIS_VIEWS, REACH
from taps3d_core.render.shading import LUMA, TILE, TILE_SIDE, Albedo


def texture_samples(mesh: Mesh, face_paint: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each paint, the brightness [P, TILE, TILE] of the largest square of it that is seen along an axis.

    It is zero for a paint that is not `wanted` [P], or that nowhere fills a third of a sample's width.
    """
    size, albedo = round(2 * REACH / TILE_SIDE * TILE), Albedo(mesh)
    samples, widest = np.zeros((len(wanted), TILE, TILE), np.float32), np.full(len(wanted), TILE // 6)
    for view in AXIS_VIEWS if wanted.any() else []:
        seen = rasterize(to_clip(mesh.vertices, view), mesh.faces, size)
        paint, brightness = np.full((size, size), -1), np.zeros((size, size), np.float32)
        paint.flat[seen.pixel] = face_paint[seen.face]
        brightness.flat[seen.pixel] = albedo(seen.face, seen.weights) @ LUMA
        for index in np.flatnonzero(wanted & (widest < TILE // 2)):
            room = distance_transform_cdt(paint == index) - 1
            row, column = np.unravel_index(room.argmax(), room.shape)
            if (half := min(room.max(), TILE // 2)) > widest[index]:
                square = brightness[row - half : row + half, column - half : column + half]
                samples[index], widest[index] = np.pad(square - square.mean(), TILE // 2 - half, "symmetric"), half
    return samples
