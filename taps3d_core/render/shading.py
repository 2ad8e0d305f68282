"""Surface colour and light."""

import numpy as np
from numba import njit

from taps3d_core.geometry.mesh import Mesh, area_vectors, unit

AMBIENT = 0.5
# Fixed in the world, each as long as it is bright: a key from above and in front, and two fills.
LIGHTS = np.array([[0.20, 0.40, -0.10], [-0.22, 0.10, 0.14], [0.10, 0.0, 0.12], [-0.04, 0.0, -0.10]], np.float32)
CREASE_COSINE = np.cos(np.radians(40))


def brightness(normals: np.ndarray) -> np.ndarray:
    """The factor [...] on the colour of a surface with unit normals [..., 3]: ambient plus Lambert."""
    return AMBIENT + (np.maximum(normals.reshape(-1, 3) @ LIGHTS.T, 0) @ np.ones(len(LIGHTS), np.float32)).reshape(
        normals.shape[:-1]
    )


def corner_normals(mesh: Mesh) -> np.ndarray:
    """Unit normals [F, 3, 3], smooth across gentle edges and sharp across creases, however faces are wound."""
    _, welded = np.unique(mesh.vertices.view("V12").ravel(), return_inverse=True)
    corners = welded[mesh.faces].ravel()
    order = np.argsort(corners, kind="stable")
    starts = np.flatnonzero(np.diff(corners[order], prepend=-1, append=-1))
    areas = area_vectors(mesh.vertices, mesh.faces)
    return unit(_sum_around_vertices(areas, unit(areas), order, starts)).reshape(-1, 3, 3)


@njit(cache=True, nogil=True)
def _sum_around_vertices(areas: np.ndarray, normals: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(order), 3), np.float32)
    for vertex in range(len(starts) - 1):
        around = order[starts[vertex] : starts[vertex + 1]]
        for corner in around:
            f = corner // 3
            for other in around:
                g = other // 3
                cosine = normals[f, 0] * normals[g, 0] + normals[f, 1] * normals[g, 1] + normals[f, 2] * normals[g, 2]
                if abs(cosine) > CREASE_COSINE:
                    for axis in range(3):
                        sums[corner, axis] += np.sign(cosine) * areas[g, axis]
    return sums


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
        top = bottom = left = right = 0
        s = t = 0.0
        if height * width > 1:
            x = (a * uv[f, 0, 0] + b * uv[f, 1, 0] + c * uv[f, 2, 0]) * width - 0.5
            y = (1 - a * uv[f, 0, 1] - b * uv[f, 1, 1] - c * uv[f, 2, 1]) * height - 0.5
            s, t = x - np.floor(x), y - np.floor(y)
            left, top = int(np.floor(x)) % width, int(np.floor(y)) % height
            right, bottom = (left + 1) % width, (top + 1) % height
        above, below = start + top * width, start + bottom * width
        for k in range(3):
            upper = (1 - s) * texels[above + left, k] + s * texels[above + right, k]
            lower = (1 - s) * texels[below + left, k] + s * texels[below + right, k]
            shade = a * tint[f, 0, k] + b * tint[f, 1, k] + c * tint[f, 2, k]
            out[n, k] = ((1 - t) * upper + t * lower) * shade * (1 / 255**2)
    return out
