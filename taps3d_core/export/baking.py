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
from taps3d_core.render.shading import CREASE_COSINE

KEPT_GROWTH = 0.28  # the share of a generator's growth that export leaves on, to keep a sheet's sides apart
SWATCHES, SWATCH = 8, 4  # how many there may be, and the texels a side of each
PROBES = 12_000  # points that find the plain faces
BLUR = 10  # a border between paints that is within this many tolerances of a crease is taken to lie on it
SPECK = 1e-4  # an area of another colour that is not worth a chart
DENSITY = 700  # texels to a unit of length that a texture aims for
LARGEST = 1024
AT_ONCE = 2**19  # texels, which bounds the memory of large textures


def margins(vertices: np.ndarray, faces: np.ndarray, vectors: np.ndarray, distance: float) -> np.ndarray:
    """The least weights [F, 3] of each corner that keep a point this far from the opposite edge, if it is a crease."""
    start, end = np.roll(faces, -1, 1).astype(np.int64), np.roll(faces, 1, 1).astype(np.int64)
    edges, reverse = (start * len(vertices) + end).ravel(), end * len(vertices) + start
    order, normals = np.argsort(edges), unit(vectors)
    beside = order[np.searchsorted(edges, reverse, sorter=order) % len(order)] // 3
    creases = np.einsum("fi,fki->fk", normals, normals[beside]) < CREASE_COSINE
    lengths = np.linalg.norm(vertices[start] - vertices[end], axis=2)
    least = creases * distance * lengths / np.maximum(2 * np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return (least / np.maximum(least.sum(1, keepdims=True), 1)).astype(np.float32)


def clear_of_creases(weights: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Corner weights [N, 3] raised to the `least` [N, 3], at the cost of those that have some to spare."""
    spare = np.maximum(weights - least, 0) + 1e-9
    return least + spare * ((1 - least.sum(1)) / spare.sum(1))[:, None]


def plain_faces(looks: np.ndarray, face: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the probes' colours and finishes [N, 5]: swatches [S, 5], and each face's [F], or -1 if it needs a chart."""
    _, first, counts = np.unique(looks @ 256 ** np.arange(5), return_index=True, return_counts=True)
    swatches = looks[first[np.argsort(-counts, kind="stable")[:SWATCHES]]]
    agree = np.abs(looks[:, None].astype(np.int16) - swatches).max(2) <= 3
    shares = np.stack([np.bincount(face, column) for column in agree.T], 1) / np.bincount(face)[:, None]
    stray = (1 - shares.max(1)) * areas
    return swatches, np.where((shares.max(1) > 0.5) & (stray < SPECK), shares.argmax(1), -1)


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
    vectors = area_vectors(vertices, faces)
    normals, areas = unit(vectors), np.linalg.norm(vectors, axis=1)
    least = margins(vertices, faces, vectors, BLUR * generator.tolerance)

    def on_shape(face: np.ndarray, weights: np.ndarray) -> Tensor:
        """Points [1, N, 3] of these faces, without their growth."""
        points = (
            interpolate(vertices, faces, face, weights) - np.float32(KEPT_GROWTH * generator.growth) * normals[face]
        )
        return torch.from_numpy(points).to(shape.box)[None]

    def colors_at(face: np.ndarray, weights: np.ndarray) -> np.ndarray:
        colors = []
        for rows in (slice(start, start + AT_ONCE) for start in range(0, len(face), AT_ONCE)):
            own, inner = face[rows], clear_of_creases(weights[rows], least[face[rows]])
            directions = torch.from_numpy(normals[own]).to(shape.box)[None]
            found = generator.color(shape, on_shape(own, weights[rows]), directions, on_shape(own, inner))
            colors.append(to_bytes(found[0].cpu().numpy()))
        return np.concatenate(colors)

    everyone = np.arange(len(faces), dtype=np.int32)
    finish = generator.finish(shape, on_shape(everyone, np.full(faces.shape, 1 / 3, np.float32)))[0].cpu().numpy()
    face = np.repeat(everyone, 4 + (PROBES * areas / areas.sum()).astype(int))
    anywhere = np.random.default_rng(0).dirichlet(np.ones(3), len(face)).astype(np.float32)
    looks = np.hstack([colors_at(face, anywhere), to_bytes(finish)[face]])
    swatches, swatch = plain_faces(looks, face, areas)
    charted = swatch < 0
    size = size or fitting_size(areas[charted], detail)

    texture, uv = np.empty((size, size, 3), np.uint8), np.empty((len(faces), 3, 2), np.float32)
    texture[:] = swatches[np.minimum(np.arange(size) // SWATCH, len(swatches) - 1), :3]
    uv[..., 0], uv[..., 1] = (swatch[:, None] + 0.5) * SWATCH / size, SWATCH / 2 / size
    if charted.any():
        atlas = unwrap(vertices, faces[charted], room := size - SWATCH)
        colors = colors_at(everyone[charted][atlas.face], atlas.weights)
        texture[:room] = colors.take(np.pad(atlas.texels, ((0, 0), (0, SWATCH)), "edge"), axis=0)
        uv[charted] = (atlas.uv * room + [0, SWATCH]) / size
    return Mesh.painted(vertices, faces, texture, uv, finish=finish)
