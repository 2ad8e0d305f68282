"""From codes to a finished mesh."""

import numpy as np
import torch
from scipy.spatial import KDTree

from taps3d_core.export.baking import KEPT_GROWTH, baked
from taps3d_core.export.simplify import LEAST_FACES, simplified, within_budget
from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.geometry.tets import lattice
from taps3d_core.geometry.topology import components
from taps3d_core.models.generator import Codes, Fields, Generator

SPECK = 0.005  # pieces with less than this share of the surface are dropped
MAX_GAP = 0.035  # a loose piece this close to the rest is joined to it


class EmptyShapeError(ValueError):
    """The codes give no surface."""


def without_specks(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Drop loose crumbs, and hollows, which have a negative volume. Also returns each vertex's piece [V]."""
    pieces = components(faces, len(vertices))
    if not pieces.any():
        return vertices, faces, pieces
    piece, areas = pieces[faces[:, 0]], area_vectors(vertices, faces)
    area = np.bincount(piece, np.linalg.norm(areas, axis=1))
    volume = np.bincount(piece, np.einsum("fi,fi->f", areas, vertices[faces[:, 0]]))
    kept = (area >= min(SPECK * area.sum(), area.max(initial=0))) & (volume > 0)
    used = kept[pieces]
    return vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces[kept[piece]]], pieces[used]


def struts(vertices: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Points [N, 3] across the narrowest gaps between loose pieces and the rest, where a thin joint is missing."""
    names, sizes = np.unique(pieces, return_counts=True)
    points = [vertices[:0]]
    for piece in names[np.argsort(sizes)[:-1]]:
        own, rest = vertices[pieces == piece], vertices[pieces != piece]
        gaps, nearest = KDTree(rest).query(own, distance_upper_bound=MAX_GAP)
        ends = gaps < gaps.min() + 0.003
        points += list(np.linspace(own[ends], rest[nearest[ends]], 8))
    return np.concatenate(points)


def closed_surface(generator: Generator, shape: Fields) -> tuple[np.ndarray, np.ndarray]:
    """One shape's vertices and faces, without specks, and with its nearly touching pieces joined."""

    def extract() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        vertices, faces = generator.surface(shape, inside, halvings=2 if generator.growth else 0)
        return without_specks(vertices.cpu().numpy(), faces.cpu().numpy())

    inside, steps = generator.inside(shape), generator.resolution
    vertices, faces, pieces = extract()
    if len(joints := struts(vertices, pieces) / generator.span(shape)[0].cpu().numpy()):
        # No point of space is 1.7 steps from a vertex, so these vertices are connected.
        points, reach = lattice(steps, inside.device).vertices.cpu().numpy(), 1.7 / steps
        near = np.flatnonzero(np.abs(points[:, 1] - np.mean(ends := joints[:, 1])) < np.ptp(ends) + reach)
        inside[0, near[np.isfinite(KDTree(joints).query(points[near], distance_upper_bound=reach)[0])]] = True
        vertices, faces, _ = extract()
    if not len(faces):
        raise EmptyShapeError("the model made an empty shape: try another seed, or train for longer")
    return vertices, faces


@torch.no_grad()
def textured_meshes(
    generator: Generator, codes: Codes, texture_size: int | None = None, budget: int | None = None, levels: int = 1
) -> list[Mesh]:
    """A batch of one at several levels of detail, each closed, with outward normals, UVs and a baked texture.

    Args:
        texture_size: by default, as small as the paint allows.
        budget: the most faces of the first level; by default, as many as keep its error within a bound.
    """
    shape = generator(codes)
    shrink = (1 - KEPT_GROWTH) * generator.growth
    vertices, faces = simplified(*closed_surface(generator, shape), generator.tolerance, shrink, budget)
    meshes = [baked(generator, shape, vertices, faces, texture_size)]
    for level in range(1, levels):
        vertices, faces = within_budget(vertices, faces, max(len(faces) // 2, LEAST_FACES))
        meshes.append(baked(generator, shape, vertices, faces, texture_size, 0.7**level))
    return meshes


def textured_mesh(
    generator: Generator, codes: Codes, texture_size: int | None = None, budget: int | None = None
) -> Mesh:
    return textured_meshes(generator, codes, texture_size, budget)[0]
