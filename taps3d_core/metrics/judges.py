"""Judges of one shape, by rule. They share nothing with CLIP or with the captions' colour names."""

import numpy as np
from matplotlib.colors import rgb_to_hsv
from scipy.spatial import ConvexHull

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.geometry.topology import components
from taps3d_core.render.scanner import scan
from taps3d_core.runtime.files import Arrays

POINTS = 4096
FLOOR = 0.035  # what is within this of the lowest point touches the floor


def observe(mesh: Mesh, rng: np.random.Generator) -> Arrays:
    """What the judges see of a mesh: visible `points`, their `normals`, and their `colors` as read from its texture."""
    surface = scan(mesh, POINTS, rng, 48)
    return {"points": surface.points, "normals": surface.normals, "colors": surface.colors}


def color_names(colors: np.ndarray) -> np.ndarray:
    """The basic term for each colour [N, 3], by hue, saturation and value."""
    hue, saturation, value = rgb_to_hsv(colors.clip(0, 1)).T
    hue, dull = hue * 360, saturation < 0.2
    rules = {
        "black": (value < 0.16) | ((saturation < 0.35) & (value < 0.28)),
        "white": dull & (value > 0.76),
        "gray": dull,
        "brown": (hue > 10) & (hue < 44) & ((value < 0.7) | (saturation < 0.5)),
        "orange": (hue > 14) & (hue < 42),
        "yellow": (hue >= 42) & (hue < 68),
        "green": (hue >= 68) & (hue < 172),
        "blue": (hue >= 172) & (hue < 255),
        "purple": (hue >= 255) & (hue < 305),
        "pink": (value > 0.7) & ((saturation < 0.55) | ((hue >= 305) & (hue < 340))),
    }
    return np.select(list(rules.values()), list(rules), "red")


def main_color(colors: np.ndarray) -> str:
    """The basic term that covers the most points, or "none" if there are no points."""
    if not len(colors):
        return "none"
    names, counts = np.unique(color_names(colors), return_counts=True)
    return str(names[counts.argmax()])


def part_colors(seen: Arrays) -> tuple[str, str]:
    """The main colour of what faces up in the upper two thirds, and of what faces sideways in the lowest eighth."""
    y, up = seen["points"][:, 1], seen["normals"][:, 1]
    height = (y - y.min()) / max(np.ptp(y), 1e-6)
    return main_color(seen["colors"][(height > 1 / 3) & (up > 0.7)]), main_color(
        seen["colors"][(height < 1 / 8) & (abs(up) < 0.7)]
    )


def is_one_closed_piece(faces: np.ndarray) -> bool:
    """Whether the surface is connected, and each edge is run once in each direction."""
    start, end, count = faces.ravel().astype(np.int64), np.roll(faces, -1, 1).ravel(), np.int64(faces.max()) + 1
    forwards, backwards = np.sort(start * count + end), np.sort(end * count + start)
    return bool(np.array_equal(forwards, backwards) and not components(faces, int(count)).any())


def stands(vertices: np.ndarray, points: np.ndarray) -> bool:
    """Whether a shape has all its legs, given its vertices and points spread over its surface.

    Normalised shapes are centred, so one that lost its legs hangs above the place where its floor should be. One that
    lost some of them has its centre of mass outside its footprint, or at the edge.
    """
    bottom, top = vertices[:, 1].min(), vertices[:, 1].max()
    feet = vertices[vertices[:, 1] < bottom + FLOOR][:, [0, 2]]
    footprint = ConvexHull((feet[:, None] + 0.004 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])).reshape(-1, 2))
    inward, offset = -footprint.equations[:, :2], -footprint.equations[:, 2]
    width = np.ptp(footprint.points[footprint.vertices] @ inward.T, axis=0).min()
    margin = (inward @ points[:, [0, 2]].mean(0) + offset).min()
    return bool(abs(bottom + top) < 0.06 and margin > 0.18 * width)
