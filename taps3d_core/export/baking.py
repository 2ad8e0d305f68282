"""A generator's colours as one texture that is as small as they allow.

A face of one plain colour takes it from a swatch along the texture's bottom edge. Only the others get charts.
"""

import numpy as np
import torch
from torch import Tensor

from taps3d_core.export.atlas import unwrap
from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh, area_vectors, unit
from taps3d_core.models.generator import Fields, Generator
from taps3d_core.render.raster import interpolate

KEPT_GROWTH = 0.28  # the share of a generator's growth that export leaves on, to keep a sheet's sides apart
SWATCHES, SWATCH = 8, 4  # how many there may be, and the texels a side of each
PROBES = 12_000  # points that find the plain faces
BLUR = 0.004  # a border between paints that is this near to a face's edge is taken to lie on it
DENSITY = 700  # texels to a unit of length that a texture aims for
LARGEST = 1024
AT_ONCE = 2**19  # texels, which bounds the memory of large textures


def probes(vertices: np.ndarray, faces: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points [N, 3] on every face, clear of its edges, and their faces [N]."""
    face = np.repeat(np.arange(len(faces), dtype=np.int32), 4 + (PROBES * areas / areas.sum()).astype(int))
    opposite = np.linalg.norm(np.roll(vertices[faces], 1, 1) - np.roll(vertices[faces], -1, 1), axis=2)
    margins = BLUR * opposite / np.maximum(2 * areas, 1e-12)[:, None]
    margins /= np.maximum(margins.sum(1, keepdims=True) / 0.9, 1)
    anywhere = np.random.default_rng(0).dirichlet(np.ones(3), len(face))
    weights = margins[face] + (1 - margins.sum(1))[face, None] * anywhere
    return interpolate(vertices, faces, face, weights.astype(np.float32)), face


def plain_faces(looks: np.ndarray, face: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the probes' colours and finishes [N, 5]: swatches [S, 5], and each face's [F], or -1 if it needs a chart."""
    _, first, counts = np.unique(looks @ 256 ** np.arange(5), return_index=True, return_counts=True)
    swatches = looks[first[np.argsort(-counts, kind="stable")[:SWATCHES]]]
    agree = np.abs(looks[:, None].astype(np.int16) - swatches).max(2) <= 3
    shares = np.stack([np.bincount(face, column) for column in agree.T], 1) / np.bincount(face)[:, None]
    stray = (1 - shares.max(1)) * areas  # a speck of another colour is not worth a chart
    return swatches, np.where((shares.max(1) > 0.5) & (stray < (2 * BLUR) ** 2), shares.argmax(1), -1)


def fitting_size(areas: np.ndarray, detail: float) -> int:
    """A power of two for charts of these faces' areas [F]. They fill about half of it, and each has its padding."""
    texels = 2 * areas.sum() * (detail * DENSITY) ** 2 + 40 * len(areas)
    return int(
        np.clip(2 ** np.round(np.log2(texels + 1) / 2 + 0.2), SWATCHES * SWATCH * (2 if len(areas) else 1), LARGEST)
    )


def baked(
    generator: Generator, shape: Fields, vertices: np.ndarray, faces: np.ndarray, size: int | None, detail: float = 1
) -> Mesh:
    """The mesh with its texture and finishes. Without a `size`, `detail` scales the texels to a unit of length."""

    def on_shape(points: np.ndarray, face: np.ndarray) -> tuple[Tensor, Tensor]:
        """Points [1, N, 3] of these faces without their growth, and their normals."""
        places, directions = (torch.from_numpy(x).to(shape.box)[None] for x in (points, normals[face]))
        return places - KEPT_GROWTH * generator.growth * directions, directions

    def colors_at(points: np.ndarray, face: np.ndarray) -> np.ndarray:
        parts = zip(*(x.split(AT_ONCE, 1) for x in on_shape(points, face)), strict=True)
        return np.concatenate([to_bytes(generator.color(shape, *part)[0].cpu().numpy()) for part in parts])

    vectors = area_vectors(vertices, faces)
    normals, areas = unit(vectors), np.linalg.norm(vectors, axis=1)
    points, face = probes(vertices, faces, areas)
    centres, _ = on_shape(vertices[faces].mean(1), np.arange(len(faces)))
    finish = generator.finish(shape, centres)[0].cpu().numpy()
    looks = np.hstack([colors_at(points, face), to_bytes(finish)[face]])
    swatches, swatch = plain_faces(looks, face, areas)
    charted = swatch < 0
    size = size or fitting_size(areas[charted], detail)

    texture, uv = np.empty((size, size, 3), np.uint8), np.empty((len(faces), 3, 2), np.float32)
    texture[:] = swatches[np.minimum(np.arange(size) // SWATCH, len(swatches) - 1), :3]
    uv[..., 0], uv[..., 1] = (swatch[:, None] + 0.5) * SWATCH / size, SWATCH / 2 / size
    if charted.any():
        atlas = unwrap(vertices, faces[charted], room := size - SWATCH)
        colors = colors_at(atlas.points, np.flatnonzero(charted)[atlas.face])
        texture[:room] = colors.take(np.pad(atlas.texels, ((0, 0), (0, SWATCH)), "edge"), axis=0)
        uv[charted] = (atlas.uv * room + [0, SWATCH]) / size
    return Mesh.painted(vertices, faces, texture, uv, finish=finish)
