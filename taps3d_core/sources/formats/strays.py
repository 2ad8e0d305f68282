"""What a file holds besides its model, and would set its size."""

from dataclasses import replace

import numpy as np
from numba import njit

from taps3d_core.geometry.mesh import Mesh

THIN = 1e-4  # a triangle's height over its length, below which it is a line
SPECK = 1e-12  # a share of the whole area, below which a triangle is a point
DWARFED = 5  # how many times as wide as a model its ground must be


def without_strays(mesh: Mesh, areas: np.ndarray) -> Mesh:
    """The mesh less the lines and points that reach outside the box of its real faces. `areas` is [F]."""
    total = areas.sum()
    is_line = (2 * areas <= THIN * _longest_squared(mesh.vertices, mesh.faces)) & (areas <= total / 100)
    degenerate = is_line | (areas <= SPECK * total)
    if not degenerate.any() or areas[degenerate].sum() > total / 2:
        return mesh
    low, high = _box(mesh.vertices, mesh.faces[~degenerate])
    margin = (high - low).max() / 1000
    kept = ~((mesh.vertices < low - margin) | (mesh.vertices > high + margin)).any(1)[mesh.faces].any(1)
    return replace(mesh, **{name: getattr(mesh, name)[kept] for name in ("faces", "uv", "tint", "material", "finish")})


def ground_ratio(mesh: Mesh, normals: np.ndarray, areas: np.ndarray) -> float:
    """How many times as wide as the model a level plane or slab under it is, with Y or Z up. 0 if there is none."""
    for up in (1, 2):
        level = np.abs(normals[:, up]) > 0.999 * areas
        if areas[level].sum() < 0.6 * areas.sum():
            continue
        heights = mesh.vertices[:, up][mesh.faces].max(1)
        top = np.quantile(heights[level], 0.75, weights=areas[level], method="inverted_cdf")
        above = heights > top + 1e-4 * np.sqrt(areas.sum())
        if above.any() and not above.all():
            model, ground = (np.ptp(_box(mesh.vertices, mesh.faces[faces]), axis=0) for faces in (above, ~above))
            ratio = np.delete(ground, up).min() / max(model.max(), 1e-300)
            if ratio >= DWARFED and ground[up] <= model[up]:
                return float(ratio)
    return 0


def _box(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    return np.array([(column.min(), column.max()) for column in vertices[used].T]).T


@njit(cache=True, nogil=True)
def _longest_squared(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    longest = np.zeros(len(faces))
    for f in range(len(faces)):
        for corner in range(3):
            a, b, squared = faces[f, corner], faces[f, corner - 1], 0.0
            for axis in range(3):
                squared += (vertices[a, axis] - vertices[b, axis]) ** 2
            longest[f] = max(longest[f], squared)
    return longest
