"""What the backbone is fitted to: signed distances around a mesh, and paints on it."""

import numpy as np
from pydantic import Field, NonNegativeInt
from scipy.spatial import KDTree

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.scanner import Scan, scan
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import Arrays
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.scan.distances import draw_queries, signed_distances
from taps3d_core.scan.grain import texture_samples
from taps3d_core.scan.paints import SUPPORT, find_paints, means

SCAN_POINTS, SCAN_SIZE = 40_000, 160
MARGIN = 0.02  # between a grown object and its box
PLAIN = 0.008  # a paint whose colours spread less than this has no pattern


class ScanConfig(Config):
    samples: int = Field(ge=64, le=2**22)
    min_thickness: float = Field(ge=0.004, le=0.06)
    seed: NonNegativeInt


def near_borders(surface: Scan, paint: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` of the points, with far more than their share from small paints and from where two paints meet."""
    points, paint = surface.points[:SCAN_POINTS], paint[:SCAN_POINTS]
    around = paint[KDTree(points[:6000]).query(points, 3)[1]]
    weight = (1 + 8 * (around != paint[:, None]).any(1)) / np.bincount(paint)[paint] ** 0.3
    return rng.choice(len(paint), count, p=weight / weight.sum())


def scan_record(object_id: str, arrays: Arrays, config: ScanConfig) -> Arrays:
    """An object's targets, in random order. An object without a mesh has none.

    Returns:
        `queries` [S, 3], with their `sdf` [S] and its `slope` [S, 3] in 127ths, for a mesh with this `growth`.
        `points` [S / 2, 3], with their `normals` in 127ths and the number of their `paint`.
        For each of P paints: its colour and finish in `looks` [P, 5], its `share` of the surface, the `spread` of its
        colours, and a sample of its `grain`.
        If any paint has a pattern: `seen_points` [4 S, 3], with their `seen_normals` and `seen_colors`.
        The mesh's `triangles`, `bounds` and `placement`, and the sides [3] of the centred `box` that holds the queries.
    """
    if not arrays:
        return {}
    mesh, rng, growth = Mesh.from_arrays(arrays), rng_for(config.seed, object_id), config.min_thickness / 2
    textured = any(texture.size > 3 for texture in mesh.textures) or (mesh.tint != mesh.tint[:, :1]).any()
    surface = scan(mesh, max(4 * config.samples if textured else 0, SCAN_POINTS), rng, SCAN_SIZE)
    reach = np.abs(mesh.bounds).max(0) + growth + MARGIN
    queries = draw_queries(surface, config.samples, growth, reach, rng).astype(np.float16)
    sdf, slope = signed_distances(mesh, surface, queries.astype(np.float32), growth)

    paint = find_paints(mesh, surface)
    count, rows = max(paint.max(), SUPPORT) + 1, near_borders(surface, paint, config.samples // 2, rng)
    looks = means(np.hstack([surface.colors, mesh.finish[surface.face]]), paint, count)
    spread = np.sqrt(means((surface.colors - looks[paint, :3]) ** 2, paint, count).mean(1))
    spread[spread < PLAIN] = 0
    face_paint = np.full(len(mesh.faces), -1)
    face_paint[surface.face] = paint
    record = {
        "queries": queries,
        "sdf": sdf.astype(np.float16),
        "slope": in_127ths(slope),
        "growth": np.array([growth]),
        "points": surface.points[rows].astype(np.float16),
        "normals": in_127ths(surface.normals[rows]),
        "paint": paint[rows],
        "looks": looks,
        "share": np.bincount(paint, minlength=count) / len(paint),
        "spread": spread,
        "grain": texture_samples(mesh, face_paint, spread > 0).astype(np.float16),
        "triangles": np.array([len(mesh.faces)]),
        "bounds": mesh.bounds,
        "placement": arrays["placement"],
        "box": 2 * reach,
    }
    if spread.any():
        record["seen_points"] = surface.points.astype(np.float16)
        record["seen_normals"], record["seen_colors"] = in_127ths(surface.normals), to_bytes(surface.colors)
    return record


def in_127ths(vectors: np.ndarray) -> np.ndarray:
    return np.rint(127 * vectors).astype(np.int8)
