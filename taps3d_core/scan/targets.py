"""What the backbone is fitted to: signed distances around a mesh, and colours on it."""

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from scipy.spatial import KDTree

from taps3d_core.geometry.cloud import Cloud, outline
from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh, unit
from taps3d_core.render.scanner import Scan, scan
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.scan.regions import BODY, OTHER, palette, regions

TRUNCATION = 0.06  # distances are known up to here
SCAN_POINTS, SCAN_SIZE = 40_000, 160
POINT_SPACING = 0.005
FAR, SLIDE = 0.3, 0.6  # the share of queries that leave the surface, and the chance that one slides along an axis
MARGIN = 0.03  # between an object and its box
TWIN_DISTANCE = 0.02  # each odd query lies this far from the one before it, so that the two give a slope


class ScanConfig(Config):
    samples: PositiveInt
    min_thickness: NonNegativeFloat
    accents: bool
    seed: NonNegativeInt


class Solid:
    """The volume that a scan encloses, with its thin parts grown to a least thickness."""

    def __init__(self, surface: Scan, min_thickness: float) -> None:
        self.surface, self.radius = surface, min_thickness / 2
        self._cloud = Cloud(surface.points, surface.normals, POINT_SPACING)
        behind = surface.points - min_thickness * surface.normals
        thin = ~surface.contains(behind)
        thickness = np.maximum(min_thickness - self._cloud.distance(behind[thin], TRUNCATION), 0)
        cores = surface.points[thin] - surface.normals[thin] * thickness[:, None] / 2
        self._cores = KDTree(cores, 32, compact_nodes=False, balanced_tree=False)

    def signed_distance(self, points: np.ndarray) -> np.ndarray:
        """Distances [N], positive inside as in GET3D, and limited to TRUNCATION."""
        distance = self._cloud.distance(points, TRUNCATION) * np.where(self.surface.contains(points), 1, -1)
        grown = self.radius - self._cores.query(points, eps=0.1, distance_upper_bound=TRUNCATION + self.radius)[0]
        return np.maximum(distance, grown)


def palette_record(object_id: str, mesh: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Only the `palette`, which is all that captions need of a scan."""
    surface = scan(Mesh.from_arrays(mesh), SCAN_POINTS, rng_for(object_id), SCAN_SIZE)
    return {"palette": palette(surface.colors, regions(surface))}


def scan_record(object_id: str, mesh: dict[str, np.ndarray], config: ScanConfig) -> dict[str, np.ndarray]:
    """An object's targets, in random order.

    Returns:
        `queries` [S, 3] and their `sdf` [S]; `points` [S / 4, 3] with their `colors` and `region`; `palette` [2, 4];
        `outline`; and the sides [3] of the centred `box` that holds the queries. An object without a mesh has none.
    """
    if not mesh:
        return {}
    rng = rng_for(config.seed, object_id)
    surface = scan(Mesh.from_arrays(mesh), SCAN_POINTS, rng, SCAN_SIZE)
    solid, region = Solid(surface, config.min_thickness), regions(surface)
    # Rails and joints have little area, are seldom seen, and vanish first. So samples follow space more than area.
    _, cell, crowd = np.unique(np.floor(surface.points / 0.03) @ [1, 64, 4096], return_inverse=True, return_counts=True)
    slender = ~surface.contains(surface.points - 0.06 * surface.normals)
    weight = (1 + slender) / crowd[cell] ** 0.75
    centres = surface.points[rng.choice(SCAN_POINTS, config.samples, p=weight / weight.sum())]
    queries = centres + rng.normal(size=centres.shape) * rng.choice(
        [0.008, 0.02, 0.06], (len(centres), 1), p=[0.5, 0.35, 0.15]
    )
    reach = np.abs(surface.points).max(0) + max(MARGIN, config.min_thickness)
    # Three planes put stray matter in line with true matter. So far queries slide along some axes, or along all.
    far = (rng.random((len(queries), 1)) < FAR) & (rng.random(queries.shape) < SLIDE)
    queries = np.where(far | (np.abs(queries) > reach), rng.uniform(-reach, reach, queries.shape), queries)
    queries[1::2] = (queries + TWIN_DISTANCE * unit(rng.normal(size=queries.shape)))[:-1:2]
    queries = queries.clip(-reach, reach).astype(np.float16)
    shown = slice(config.samples // 4)
    return {
        "queries": queries,
        "sdf": solid.signed_distance(queries.astype(np.float32)).astype(np.float16),
        "points": surface.points[shown].astype(np.float16),
        "colors": to_bytes(surface.colors[shown]),
        "region": (region if config.accents else np.where(region == OTHER, BODY, region))[shown],
        "palette": palette(surface.colors, region),
        "outline": outline(surface.points),
        "box": 2 * reach,
    }
