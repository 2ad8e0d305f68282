"""An object's paints: the parts of its surface that each have one colour or one texture.

The first is its body, and the second its support: what it stands on. The others are accents, such as windows.
"""

import numpy as np
from scipy.ndimage import binary_fill_holes
from scipy.spatial import KDTree

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.geometry.topology import components, welded
from taps3d_core.render.scanner import Scan

BODY, SUPPORT = 0, 1
SAME_PAINT = 0.05  # mean colours that are closer than this are one paint,
SAME_FINISH = 0.25  # unless their roughness or metalness differs by more than this
MOST_SWATCHES, MOST_PAINTS = 32, 64


def swatches(points: np.ndarray, colors: np.ndarray) -> np.ndarray | None:
    """Number a material's points [N] by colour if it is a few plain areas, as a kit's palette texture is."""
    keys = to_bytes(colors) @ [1, 1 << 8, 1 << 16]
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:MOST_SWATCHES]
    if len(counts) == 1:
        return np.zeros(len(keys), int)
    if counts[common].sum() < 0.9 * len(keys):
        return None
    beside = KDTree(points[:20_000]).query(points[:2000], 2)[1][:, 1]
    if (keys[beside] == keys[:2000]).mean() < 0.85:
        return None
    common = common[counts[common] >= 0.002 * len(keys)]
    return KDTree(colors[first[common]]).query(colors)[1]


def areas(mesh: Mesh, surface: Scan) -> np.ndarray:
    """Number the points [N] by material, and within each by plain colour or else by piece of the mesh."""
    faces = welded(mesh.vertices)[mesh.faces]
    within, material = components(faces, len(mesh.vertices))[faces[surface.face, 0]], mesh.material[surface.face]
    for index in np.unique(material):
        own = material == index
        if (plain := swatches(surface.points[own], surface.colors[own])) is not None:
            within[own] = plain
    return np.unique(material.astype(np.int64) << 32 | within, return_inverse=True)[1]


def means(values: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    """The mean [count, D] of the values [N, D] in each group [N], or zero where a group is empty."""
    sums = np.stack([np.bincount(group, column, count) for column in values.T], 1)
    return (sums / np.maximum(np.bincount(group, minlength=count), 1)[:, None]).astype(np.float32)


def merged(area: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """Join areas [N] that look alike, given each point's colour and finish [N, 5]. The largest comes first."""
    sizes = np.bincount(area)
    looks = means(looks, area, len(sizes)) / [*[SAME_PAINT] * 3, *[SAME_FINISH] * 2]
    left = np.argsort(-sizes, kind="stable")
    leaders: list[int] = []
    while len(left) and len(leaders) < MOST_PAINTS:
        leaders.append(left[0])
        left = left[np.linalg.norm(looks[left] - looks[left[0]], axis=1) > 1]
    return KDTree(looks[leaders]).query(looks)[1][area]


def underside(points: np.ndarray, cells: int = 48) -> float:
    """The height below the object's top platform (a table top, a seat, a car's body) where it becomes narrow."""
    grid = np.histogramdd(points[:, [1, 0, 2]], cells, [(-0.5, 0.5)] * 3)[0] > 0
    area = np.array([binary_fill_holes(layer).sum() for layer in grid])
    platform = np.flatnonzero(area >= 0.6 * area.max())[-1]
    layer = np.flatnonzero(np.append(0, area[:platform]) < 0.35 * area.max())[-1]
    return float(layer / cells - 0.5)


def find_paints(mesh: Mesh, surface: Scan) -> np.ndarray:
    """Each point's paint [N]. A support painted like the body is split from it by height, and may have no points."""
    paint = merged(areas(mesh, surface), np.hstack([surface.colors, mesh.finish[surface.face]]))
    low = surface.points[:, 1] < underside(surface.points[:40_000])
    body = np.bincount(paint[~low]).argmax()
    others = np.bincount(paint[low & (paint != body)], minlength=1)
    support = paint == others.argmax() if others.max() > 0.2 * low.sum() else low & (paint == body)
    accent = (paint != body) & ~support
    paint[accent] = SUPPORT + 1 + np.unique(paint[accent], return_inverse=True)[1]
    return np.where(accent, paint, np.where(support, SUPPORT, BODY)).astype(np.uint8)
