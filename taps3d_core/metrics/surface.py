"""The visible surface of a mesh, which is all that the judges measure: real meshes hide faces inside each other."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from taps3d_core.geometry.mesh import Mesh, area_vectors, unit
from taps3d_core.render.raster import interpolate
from taps3d_core.render.scanner import VIEWS, depth_maps
from taps3d_core.render.shading import Albedo

SLACK = 0.004  # of a depth in clip space, within which a point is what its pixel shows
GRAZING = 0.25  # the cosine under which a view says nothing of a face
PAIR_DISTANCES, FLAT_DEGREES = (0.015, 0.025), 2


class Visible(NamedTuple):
    """Points in random order, spread evenly by area."""

    points: np.ndarray  # [N, 3]
    normals: np.ndarray  # [N, 3], of their faces, towards the side that was seen
    colors: np.ndarray  # [N, 3] in 0..1, unlit


def visible_surface(mesh: Mesh, count: int, rng: np.random.Generator, size: int = 96) -> Visible:
    """Draw points by area, and keep `count` that show in any of the scanner's views, each `size` pixels wide.

    Each moves to the centre of a pixel that shows it, so of two coincident faces the one in sight gives the colour.
    """
    framed = mesh.normalized()
    depths, fragments = depth_maps(framed, size)
    areas = area_vectors(framed.vertices, framed.faces)
    drawn, points = by_area(framed, 2 * count, rng)

    # Each of these is [3, views, points], in clip space.
    axes = VIEWS[:, :3, :3].transpose(1, 0, 2)
    place, normal = axes @ points.T, unit(axes) @ unit(areas[drawn]).T
    column, row = cell = ((place[:2] + 1) * (size / 2)).astype(np.int32).clip(0, size - 1)
    pixel = (np.arange(len(VIEWS))[:, None] * size + row) * size + column
    sideways = (cell.astype(np.float32) + 0.5) * (2 / size) - 1 - place[:2]
    off_plane = (sideways * normal[:2]).sum(0) + (depths.take(pixel).clip(max=2) - place[2]) * normal[2]
    shown = (np.abs(normal[2]) > GRAZING) & (np.abs(off_plane) < SLACK * np.abs(normal[2]))
    if not len(kept := np.flatnonzero(shown.any(0))):
        raise ValueError("the mesh is too thin to be seen from any side")
    kept = np.resize(kept, count)
    view = (shown[:, kept] * (1 + rng.random((len(VIEWS), count), np.float32))).argmax(0)

    pixels, face, weights, front = map(np.concatenate, zip(*fragments, strict=True))
    by_pixel = np.zeros(depths.size, np.int32)
    starts = np.repeat(np.arange(len(VIEWS)) * size**2, [len(seen.pixel) for seen in fragments])
    by_pixel[starts + pixels] = np.arange(len(pixels))
    chosen = by_pixel[pixel[view, kept]]
    face, weights, side = face[chosen], weights[chosen], np.where(front[chosen, None], 1, -1).astype(np.float32)
    points = interpolate(mesh.vertices, mesh.faces, face, weights)
    return Visible(points, side * unit(areas[face]), Albedo(mesh)(face, weights))


def by_area(mesh: Mesh, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The faces [count] and places [count, 3] of points spread evenly over all the surface, hidden or not."""
    area = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1).astype(float)
    face = rng.choice(len(area), count, p=area / area.sum()).astype(np.int32)
    return face, interpolate(mesh.vertices, mesh.faces, face, rng.dirichlet(np.ones(3), count).astype(np.float32))


def degrees_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The angles [N], 0 to 90, between planes with normals [N, 3]. A sheet and both sides of a thin slab all agree."""
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), np.abs(np.einsum("ni,ni->n", a, b))))


def bends(surface: Visible) -> np.ndarray:
    """The angle in degrees between the faces of each pair of points that are 0.015 to 0.025 apart."""
    near, far = PAIR_DISTANCES
    a, b = KDTree(surface.points).query_pairs(far, output_type="ndarray").T
    apart = np.linalg.norm(surface.points[a] - surface.points[b], axis=1) >= near
    return degrees_between(surface.normals[a[apart]], surface.normals[b[apart]])


def flat_share(angles: np.ndarray) -> float:
    """The share of `bends` within 2 degrees. With none, 0."""
    return float(np.sum(angles <= FLAT_DEGREES) / max(len(angles), 1))
