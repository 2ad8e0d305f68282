"""How true a rebuild is to its original. docs/results.md defines the measures."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from taps3d_core.geometry.mesh import Mesh, area_vectors, unit
from taps3d_core.geometry.nearest import TriangleTree
from taps3d_core.metrics.surface import bends, degrees_between, flat_share, visible_surface
from taps3d_core.render.shading import Albedo

POINTS, VIEW_SIZE = 12288, 128
ON_SURFACE = 0.01
IN_SIGHT = 0.035  # a face that is further than this from every visible point of its mesh is a hidden one
COLOR_TOLERANCE = 20.5 / 255  # whole bytes up to 20
LEAST_PAINT = 0.02  # of the surface
ROUNDING = 1 / 12 / 255**2  # the mean squared error of bytes, which keeps a PSNR at or under 58.9 dB


class Fidelity(NamedTuple):
    """Shares are in 0..1, and of visible surface."""

    on_surface: float  # of the rebuild
    covered: float  # the same share of the original, which a lost part lowers
    normal_error: float  # degrees
    flat_share: float
    original_flat_share: float
    color_kept: float
    lost_paint: bool
    psnr: float  # dB
    triangles: int


def fidelity(original: Mesh, rebuild: Mesh) -> Fidelity:
    """Compare two meshes in one frame, where the original is about 0.9 long. The rebuild's faces point out."""
    rng = np.random.default_rng(0)
    true, made = (visible_surface(mesh, POINTS, rng, VIEW_SIZE) for mesh in (original, rebuild))
    to_original = TriangleTree(original.vertices, original.faces).nearest(made.points)
    in_sight = np.isfinite(KDTree(true.points).query(made.points, distance_upper_bound=IN_SIGHT)[0])
    true_normals = area_vectors(original.vertices, original.faces)[to_original.face]

    rebuilt = TriangleTree(rebuild.vertices, rebuild.faces)
    distance, face, weights = rebuilt.nearest(true.points)
    # A sheet comes back as a slab around it, whose far side may be the nearer one.
    behind = np.einsum("ni,ni->n", unit(area_vectors(rebuild.vertices, rebuild.faces))[face], true.normals) < -0.5
    _, face[behind], weights[behind] = rebuilt.nearest((true.points + ON_SURFACE * true.normals)[behind])
    errors = Albedo(rebuild)(face, weights) - true.colors
    kept = np.abs(errors).max(1) <= COLOR_TOLERANCE
    return Fidelity(
        on_surface=float(np.mean((to_original.distance <= ON_SURFACE) & in_sight)),
        covered=float(np.mean(distance <= ON_SURFACE)),
        normal_error=float(np.median(degrees_between(made.normals, true_normals))),
        flat_share=flat_share(bends(made)),
        original_flat_share=flat_share(bends(true)),
        color_kept=float(kept.mean()),
        lost_paint=any(kept[paint].mean() < 0.5 for paint in paints(true.colors)),
        psnr=float(-10 * np.log10(max(np.mean(errors**2), ROUNDING))),
        triangles=len(rebuild.faces),
    )


def paints(colors: np.ndarray) -> list[np.ndarray]:
    """The rows of colours [N, 3] that each paint over 2% covers: the commonest colour and all near it, and so on."""
    bins, left, found = (colors * 31.99).astype(int) @ [1024, 32, 1], np.arange(len(colors)), []
    while len(left) > LEAST_PAINT * len(colors):
        commonest = colors[left[bins[left] == np.bincount(bins[left]).argmax()]].mean(0)
        alike = np.abs(colors[left] - commonest).max(1) <= COLOR_TOLERANCE
        if alike.sum() > LEAST_PAINT * len(colors):
            found.append(left[alike])
        left = left[~alike]
    return found
