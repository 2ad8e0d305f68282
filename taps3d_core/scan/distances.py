"""Exact distances around a mesh that has been grown all round.

Growing gives sheets a thickness, and export takes most of it off again, which brings back the sharp edges.
"""

import numpy as np

from taps3d_core.geometry.mesh import TRUNCATION, Mesh, unit
from taps3d_core.geometry.nearest import TriangleTree
from taps3d_core.render.raster import interpolate
from taps3d_core.render.scanner import Scan

CLEARANCE = 0.012  # the scanner can tell inside from outside this far from a surface
FAR, SLIDE = 0.25, 0.6  # the share of queries that leave the surface, and the chance that one slides along an axis


def signed_distances(mesh: Mesh, surface: Scan, points: np.ndarray, growth: float) -> tuple[np.ndarray, np.ndarray]:
    """Distances [N] to the grown surface, positive inside as in GET3D, and their gradients [N, 3].

    Inside is whatever the scanner cannot see, so winding and inner walls do not matter. A point that is inside the
    mesh itself, or beyond the truncation, has plus or minus TRUNCATION and no gradient.
    """
    found = TriangleTree(mesh.vertices, mesh.faces).nearest(points, TRUNCATION + growth)
    outwards = unit(points - interpolate(mesh.vertices, mesh.faces, found.face, found.weights))
    hidden = surface.contains(points + outwards * np.maximum(CLEARANCE - found.distance, 0)[:, None])
    exact = ~hidden & (found.face >= 0)
    return np.where(hidden, TRUNCATION, growth - found.distance), -outwards * exact[:, None]


def draw_queries(surface: Scan, count: int, growth: float, reach: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points [count, 3] within `reach` [3] of the centre, most of them near the grown surface."""
    points, normals = surface.points[:40_000], surface.normals[:40_000]
    # Rails and joints have little area, are seldom seen, and vanish first. So samples follow space more than area.
    _, cell, crowd = np.unique(np.floor(points / 0.03) @ [1, 64, 4096], return_inverse=True, return_counts=True)
    slender = ~surface.contains(points - 0.06 * normals)
    weight = (1 + slender) / crowd[cell] ** 0.75
    rows = rng.choice(len(points), count, p=weight / weight.sum())
    spread = rng.choice([0.007, 0.016, 0.05], (count, 1), p=[0.6, 0.3, 0.1])
    queries = points[rows] + growth * normals[rows] + spread * rng.standard_normal((count, 3))
    # Three planes put stray matter in line with true matter. So far queries slide along some axes, or along all.
    far = (rng.random((count, 1)) < FAR) & (rng.random(queries.shape) < SLIDE)
    return np.where(far | (np.abs(queries) > reach), rng.uniform(-reach, reach, queries.shape), queries)
