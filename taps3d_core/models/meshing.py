"""From codes to a finished mesh."""

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.geometry.tets import lattice
from taps3d_core.models.generator import CHUNK, Codes, Fields, Generator
from taps3d_core.render.atlas import components, unwrap

SMOOTHING = 3  # rounds
SPECK = 0.005  # pieces with less than this share of the surface are dropped
MAX_GAP = 0.035  # a loose piece this close to the rest is joined to it


class EmptyShapeError(ValueError):
    """The codes give no surface."""


def without_specks(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Drop loose crumbs, and hollows, which have a negative volume. Also returns each vertex's piece [V]."""
    pieces = components(np.concatenate([faces[:, :2], faces[:, 1:]]), len(vertices))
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


def solid(generator: Generator, shape: Fields) -> tuple[np.ndarray, np.ndarray]:
    """One shape's vertices and faces, without specks, and with its nearly touching pieces joined."""

    def extract() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        vertices, faces = generator.surface(shape, inside)
        return without_specks(vertices.cpu().numpy(), faces)

    inside, config = generator.inside(shape), generator.config
    vertices, faces, pieces = extract()
    if len(joints := struts(vertices, pieces)):
        # No point of space is 1.7 steps from a vertex, so these vertices are connected.
        reach = KDTree(joints / config.cube).query(
            lattice(config.lattice).vertices, distance_upper_bound=1.7 / config.lattice
        )
        inside |= np.isfinite(reach[0])
        vertices, faces, _ = extract()
    if not len(faces):
        raise EmptyShapeError("the model made an empty shape: try another seed, or train for longer")
    return vertices, faces


def smoothed(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Taubin's smoothing, which irons out the lattice's facets without shrinking thin parts."""
    links = csr_array((np.ones(faces.size, np.float32), (faces.ravel(), np.roll(faces, 1, 1).ravel())))
    degree = links.sum(1)[:, None]
    for amount in (0.6, -0.64) * SMOOTHING:
        vertices = vertices + amount * (links @ vertices / degree - vertices)
    return vertices


@torch.no_grad()
def textured_mesh(generator: Generator, codes: Codes, texture_size: int) -> Mesh:
    """The mesh of a batch of one: closed, with outward normals, UVs and a baked texture."""
    shape = generator(codes)
    vertices, faces = solid(generator, shape)
    vertices = smoothed(vertices, faces)
    atlas = unwrap(vertices, faces, texture_size)
    points = torch.from_numpy(atlas.points).to(codes.geometry.device)
    colors = torch.cat([generator.color(shape, chunk[None])[0] for chunk in points.split(CHUNK)])
    return Mesh.painted(vertices, faces, to_bytes(colors.cpu().numpy()).take(atlas.texels, axis=0), atlas.uv)
