"""From codes to a finished mesh."""

import numpy as np
import torch
from scipy.sparse import csr_array

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.models.generator import CHUNK, Codes, Generator
from taps3d_core.render.atlas import components, unwrap

SMOOTHING = 3  # rounds
SPECK = 0.005  # pieces with less than this share of the surface are dropped


class EmptyShapeError(ValueError):
    """The codes give no surface."""


def without_specks(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop loose crumbs, and hollows inside the shape, which have a negative volume."""
    piece = components(np.concatenate([faces[:, :2], faces[:, 1:]]), len(vertices))[faces[:, 0]]
    areas = area_vectors(vertices, faces)
    area = np.bincount(piece, np.linalg.norm(areas, axis=1))
    volume = np.bincount(piece, np.einsum("fi,fi->f", areas, vertices[faces[:, 0]]))
    faces = faces[((area >= min(SPECK * area.sum(), area.max())) & (volume > 0))[piece]]
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces]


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
    surface, faces = generator.surface(shape)
    if len(faces):
        vertices, faces = without_specks(surface.cpu().numpy(), faces)
    if not len(faces):
        raise EmptyShapeError("the model made an empty shape: try another seed, or train for longer")
    vertices = smoothed(vertices, faces)
    atlas = unwrap(vertices, faces, texture_size)
    points = torch.from_numpy(atlas.points).to(surface.device)
    colors = torch.cat([generator.color(shape, chunk[None])[0] for chunk in points.split(CHUNK)])
    return Mesh.painted(vertices, faces, to_bytes(colors.cpu().numpy()).take(atlas.texels, axis=0), atlas.uv)
