"""A virtual 3D scanner. It sees only what is visible, so open, overlapping and inside-out meshes all scan alike."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numba import njit

from taps3d_core.geometry.mesh import Mesh, area_vectors, unit
from taps3d_core.render.raster import Fragments, interpolate, rasterize, to_clip
from taps3d_core.render.shading import Albedo

REACH = 0.52  # half the width that each view covers


def _orthographic(back: np.ndarray) -> np.ndarray:
    right = unit(np.cross(np.eye(3)[np.abs(back).argmin()], back))
    matrix = np.eye(4, dtype=np.float32)
    matrix[:3, :3] = np.stack([right, -np.cross(back, right), -back]) / REACH
    return matrix


VIEWS = np.stack([_orthographic(unit(np.array(back))) for back in product((-1.0, 0.0, 1.0), repeat=3) if any(back)])
AXIS_VIEWS = VIEWS[np.count_nonzero(VIEWS[:, 2, :3], axis=1) == 1]


@dataclass(frozen=True)
class Scan:
    """Points spread over the visible surface, in random order."""

    points: np.ndarray  # [N, 3]
    normals: np.ndarray  # [N, 3], towards the side that was seen
    colors: np.ndarray  # [N, 3] in 0..1, unlit
    face: np.ndarray  # [N]
    depths: np.ndarray  # [views, size, size], in clip space

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Whether each point [M, 3] is hidden in every view."""
        return _hidden(points.astype(np.float32), VIEWS, self.depths)


def depth_maps(mesh: Mesh, size: int) -> tuple[np.ndarray, list[Fragments]]:
    """Depths [views, size, size] of a normalised mesh in 26 orthographic views, and what each view sees."""
    depths = np.full((len(VIEWS), size * size), np.inf, np.float32)
    seen = []
    for view, depth in zip(VIEWS, depths, strict=True):
        clip = to_clip(mesh.vertices, view)
        seen.append(fragments := rasterize(clip, mesh.faces, size))
        depth[fragments.pixel] = interpolate(clip[:, 2:3].copy(), mesh.faces, fragments.face, fragments.weights)[:, 0]
    return depths.reshape(-1, size, size), seen


def is_visible(mesh: Mesh, size: int) -> bool:
    """Whether any of those views sees it."""
    return any(len(rasterize(to_clip(mesh.vertices, view), mesh.faces, size).pixel) for view in VIEWS)


def scan(mesh: Mesh, count: int, rng: np.random.Generator, size: int = 64) -> Scan:
    """Draw `count` of the points seen in those views, each `size` pixels wide."""
    depths, seen = depth_maps(mesh, size)
    _, face, weights, front = map(np.concatenate, zip(*seen, strict=True))
    if not len(face):
        raise ValueError("the mesh is too thin to be seen from any side")
    chosen = np.resize(rng.choice(len(face), min(count, len(face)), replace=False), count)
    face, weights = face[chosen], weights[chosen]
    return Scan(
        interpolate(mesh.vertices, mesh.faces, face, weights),
        unit(area_vectors(mesh.vertices, mesh.faces[face])) * np.where(front[chosen, None], 1, -1).astype(np.float32),
        Albedo(mesh)(face, weights),
        face,
        depths,
    )


@njit(cache=True, nogil=True)
def _hidden(points: np.ndarray, views: np.ndarray, depths: np.ndarray) -> np.ndarray:
    size = depths.shape[1]
    hidden = np.ones(len(points), np.bool_)
    for n in range(len(points)):
        a, b, c = points[n, 0], points[n, 1], points[n, 2]
        for v in range(len(views)):
            x = views[v, 0, 0] * a + views[v, 0, 1] * b + views[v, 0, 2] * c
            y = views[v, 1, 0] * a + views[v, 1, 1] * b + views[v, 1, 2] * c
            z = views[v, 2, 0] * a + views[v, 2, 1] * b + views[v, 2, 2] * c
            i, j = int(np.floor((x + 1) * size / 2 - 0.5)), int(np.floor((y + 1) * size / 2 - 0.5))
            if (
                min(i, j) < 0
                or max(i, j) > size - 2
                or (z < min(depths[v, j, i], depths[v, j, i + 1], depths[v, j + 1, i], depths[v, j + 1, i + 1]))
            ):
                hidden[n] = False
                break
    return hidden
