"""From codes to a finished mesh."""

import numpy as np
import torch
from fast_simplification import simplify
from numba import njit
from scipy.spatial import KDTree

from taps3d_core.export.atlas import unwrap
from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.geometry.tets import lattice
from taps3d_core.geometry.topology import components
from taps3d_core.models.generator import Codes, Fields, Generator

BAKED = 2**18  # texels at a time, which bounds the memory of large textures
SMOOTHING = 3  # rounds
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
        [(vertices, faces)] = generator.surfaces(shape, inside)
        return without_specks(vertices.cpu().numpy(), faces.cpu().numpy())

    inside, config = generator.inside(shape), generator.config
    vertices, faces, pieces = extract()
    if len(joints := struts(vertices, pieces) / shape.box[0].cpu().numpy()):
        # No point of space is 1.7 steps from a vertex, so these vertices are connected.
        points, reach = lattice(config.lattice, inside.device).vertices.cpu().numpy(), 1.7 / config.lattice
        near = np.flatnonzero(np.abs(points[:, 1] - np.mean(ends := joints[:, 1])) < np.ptp(ends) + reach)
        inside[0, near[np.isfinite(KDTree(joints).query(points[near], distance_upper_bound=reach)[0])]] = True
        vertices, faces, _ = extract()
    if not len(faces):
        raise EmptyShapeError("the model made an empty shape: try another seed, or train for longer")
    return vertices, faces


@njit(cache=True, nogil=True)
def smoothed(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Taubin's smoothing, which irons out the lattice's facets without shrinking thin parts."""
    vertices, degree = vertices.copy(), np.bincount(faces.ravel())
    for step in range(2 * SMOOTHING):
        amount, sums = -0.64 if step % 2 else 0.6, np.zeros_like(vertices)
        for f in range(len(faces)):
            for corner in range(3):
                a, b = faces[f, corner], faces[f, corner - 1]
                for axis in range(3):
                    sums[a, axis] += vertices[b, axis]
        for a in range(len(vertices)):
            for axis in range(3):
                vertices[a, axis] += amount * (sums[a, axis] / degree[a] - vertices[a, axis])
    return vertices


def simplified(vertices: np.ndarray, faces: np.ndarray, budget: int) -> tuple[np.ndarray, np.ndarray]:
    """The mesh with at most `budget` faces, by collapsing the edges that change it least."""
    if len(faces) > budget:
        vertices, faces = simplify(vertices, faces, target_count=budget)
    if len(faces) > budget:
        raise ValueError(f"this shape needs about {len(faces)} triangles, not {budget}: raise the number of faces")
    return vertices.astype(np.float32), faces.astype(np.int32)


@torch.no_grad()
def textured_mesh(generator: Generator, codes: Codes, texture_size: int, budget: int | None = None) -> Mesh:
    """The mesh of a batch of one: closed, with outward normals, UVs, a baked texture and at most `budget` faces."""
    shape = generator(codes)
    vertices, faces = closed_surface(generator, shape)
    vertices = smoothed(vertices, faces)
    if budget:
        vertices, faces = simplified(vertices, faces, budget)
    atlas = unwrap(vertices, faces, texture_size)
    points = torch.from_numpy(atlas.points).to(codes.geometry.device)
    colors = [to_bytes(generator.color(shape, part[None])[0].cpu().numpy()) for part in points.split(BAKED)]
    return Mesh.painted(vertices, faces, np.concatenate(colors).take(atlas.texels, axis=0), atlas.uv)
