"""From the lattice's many small faces to a few that are flat where the shape is flat."""

import numpy as np

from taps3d_core.export.collapse import collapse_round, quadrics
from taps3d_core.geometry.mesh import area_vectors, unit, vertex_normals

PATCH = 0.01  # a tolerance is the root-mean-square distance by which a collapse may move a patch of this area
FIRST = 1e-4  # the tolerance of the first round, at most
# Shares of the tolerance. Planes are taken afresh after each, since those of small faces are tilted by noise.
STAGES = (0.1, 0.3, 0.6, 1.0)
FINEST = 2  # how many of the stages are always done: below them a face holds only noise
LEAST_FACES = 12
Triangles = tuple[np.ndarray, np.ndarray]  # vertices [V, 3] and faces [F, 3]


def simplified(
    vertices: np.ndarray, faces: np.ndarray, tolerance: float, shrink: float = 0, budget: int | None = None
) -> Triangles:
    """A closed mesh moved inwards by `shrink`, with the faces that the tolerance needs, or else at most `budget`."""
    areas = area_vectors(vertices, faces)
    sums = quadrics(faces, areas, vertices[faces[:, 0]] - shrink * unit(areas), len(vertices))
    vertices = vertices - shrink * vertex_normals(vertices, faces)
    for stage, share in enumerate(STAGES):
        enough = budget if budget and stage >= FINEST else LEAST_FACES
        vertices, faces = _collapsed(vertices, faces, sums, share * tolerance, enough)
        sums = _own_quadrics(vertices, faces)
    return within_budget(vertices, faces, budget) if budget else (vertices, faces)


def within_budget(vertices: np.ndarray, faces: np.ndarray, budget: int) -> Triangles:
    """With at most `budget` faces. Only where nothing else will do, holes close and thin parts go flat."""
    for careful in (True, False):
        vertices, faces = _collapsed(vertices, faces, _own_quadrics(vertices, faces), 10, budget, careful)
    if not 0 < len(faces) <= budget:
        raise ValueError(f"nothing is left of this shape at {budget} triangles: raise the number of faces")
    return vertices, faces


def _own_quadrics(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    return quadrics(faces, area_vectors(vertices, faces), vertices[faces[:, 0]], len(vertices))


def _collapsed(
    vertices: np.ndarray, faces: np.ndarray, sums: np.ndarray, tolerance: float, enough: int, careful: bool = True
) -> Triangles:
    """Collapse the cheapest edges, round by round, until all exceed the tolerance or there are few `enough` faces."""
    limit, last = (error**2 * PATCH**0.75 for error in (min(tolerance / 16, FIRST), tolerance))
    vertices, faces = vertices.astype(np.float64), faces.copy()
    while (before := len(faces)) > enough:
        faces = collapse_round(vertices, faces, sums, limit, (before - enough + 1) // 2, careful)
        if len(faces) == before and limit >= last:
            break
        if len(faces) > 0.8 * before:
            limit = min(2.5 * limit, last)
    used, faces = np.unique(faces, return_inverse=True)
    return vertices[used].astype(np.float32), faces.astype(np.int32)
