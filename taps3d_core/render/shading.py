"""Surface colour and light."""

import numpy as np
from numba import njit

from taps3d_core.geometry.mesh import Mesh, area_vectors, unit
from taps3d_core.geometry.topology import corners_by_vertex, welded

AMBIENT = 0.5
# Fixed in the world, each as long as it is bright: a key from above and in front, and two fills.
LIGHTS = np.array([[0.20, 0.40, -0.10], [-0.22, 0.10, 0.14], [0.10, 0.0, 0.12], [-0.04, 0.0, -0.10]], np.float32)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
TILE, TILE_SIDE = 96, 0.25  # texels a side of a tileable grain, and the length that they cover
CREASE_COSINE = np.cos(np.radians(32))


def corner_normals(mesh: Mesh) -> np.ndarray:
    """Unit normals [F, 3, 3], smooth across gentle edges and sharp across creases, however faces are wound."""
    areas = area_vectors(mesh.vertices, mesh.faces)
    corners = corners_by_vertex(welded(mesh.vertices)[mesh.faces], len(mesh.vertices))
    return _sum_around(areas, unit(areas), *corners).reshape(-1, 3, 3)


@njit(cache=True, nogil=True, fastmath=True)
def _sum_around(areas: np.ndarray, normals: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sums, faces = np.empty((len(order), 3), np.float32), (order // 3).astype(np.uint32)
    for vertex in range(len(starts) - 1):
        for n in range(np.uint64(starts[vertex]), np.uint64(starts[vertex + 1])):
            f, x, y, z = faces[n], 0.0, 0.0, 0.0
            for other in range(np.uint64(starts[vertex]), np.uint64(starts[vertex + 1])):
                g = faces[other]
                cosine = normals[f, 0] * normals[g, 0] + normals[f, 1] * normals[g, 1] + normals[f, 2] * normals[g, 2]
                sign = (cosine > CREASE_COSINE) - (cosine < -CREASE_COSINE)
                x, y, z = x + sign * areas[g, 0], y + sign * areas[g, 1], z + sign * areas[g, 2]
            scale = 1 / max(np.sqrt(x * x + y * y + z * z), 1e-20)
            sums[order[n], 0], sums[order[n], 1], sums[order[n], 2] = x * scale, y * scale, z * scale
    return sums


def corner_light(mesh: Mesh) -> np.ndarray:
    """The factor on the colour [2, F, 3] at each corner's back and front: ambient plus Lambert."""
    facing = LIGHTS @ corner_normals(mesh).reshape(-1, 3).T
    front = np.maximum(facing, 0).sum(0)
    return AMBIENT + np.stack([front - facing.sum(0), front]).reshape(2, -1, 3)


class Albedo:
    """A mesh's unlit colour, packed for the compiled lookup."""

    def __init__(self, mesh: Mesh) -> None:
        sizes = np.array([texture.shape[:2] for texture in mesh.textures])
        starts = np.cumsum(sizes.prod(1)) - sizes.prod(1)
        texels = np.concatenate([texture.reshape(-1, 3) for texture in mesh.textures])
        self._arrays = (mesh.uv, mesh.tint, mesh.material, texels, np.column_stack([starts, sizes]))

    def __call__(self, face: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Colours [N, 3] in 0..1 at points given by face [N] and corner weights [N, 3]."""
        return _albedo(face, weights, *self._arrays)


@njit(cache=True, nogil=True, fastmath=True)
def _albedo(
    face: np.ndarray,
    weights: np.ndarray,
    uv: np.ndarray,
    tint: np.ndarray,
    material: np.ndarray,
    texels: np.ndarray,
    layout: np.ndarray,
) -> np.ndarray:
    out = np.empty((len(face), 3), np.float32)
    for n in range(len(face)):
        f, a, b, c = face[n], weights[n, 0], weights[n, 1], weights[n, 2]
        start, height, width = layout[material[f], 0], layout[material[f], 1], layout[material[f], 2]
        for k in range(3):
            out[n, k] = (a * tint[f, 0, k] + b * tint[f, 1, k] + c * tint[f, 2, k]) * np.float32(1 / 255**2)
        if height * width == 1:
            for k in range(3):
                out[n, k] *= texels[start, k]
            continue
        x = (a * uv[f, 0, 0] + b * uv[f, 1, 0] + c * uv[f, 2, 0]) * width - 0.5
        y = (1 - a * uv[f, 0, 1] - b * uv[f, 1, 1] - c * uv[f, 2, 1]) * height - 0.5
        s, t = x - np.floor(x), y - np.floor(y)
        left, top = int(np.floor(x)) % width, int(np.floor(y)) % height
        right, bottom = left + 1 if left + 1 < width else 0, top + 1 if top + 1 < height else 0
        above, below = start + top * width, start + bottom * width
        for k in range(3):
            upper = (1 - s) * texels[above + left, k] + s * texels[above + right, k]
            lower = (1 - s) * texels[below + left, k] + s * texels[below + right, k]
            out[n, k] *= (1 - t) * upper + t * lower
    return out
