"""Judges of one shape, by rule. They share nothing with CLIP or with the captions' colour names."""

import numpy as np
from matplotlib.colors import rgb_to_hsv

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.completeness import welded
from taps3d_core.metrics.surface import visible_surface
from taps3d_core.runtime.files import Arrays

POINTS = 4096


def observe(mesh: Mesh, rng: np.random.Generator) -> Arrays:
    """What the judges see of a mesh: visible `points`, their `normals`, and their `colors` as read from its texture."""
    return visible_surface(mesh, POINTS, rng)._asdict()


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
    top, support = (height > 1 / 3) & (up > 0.7), (height < 1 / 8) & (abs(up) < 0.7)
    return main_color(seen["colors"][top]), main_color(seen["colors"][support])


def is_closed(mesh: Mesh) -> bool:
    """Whether each edge is run as often in one direction as in the other."""
    faces = welded(mesh).astype(np.int64)
    start, end, count = faces.ravel(), np.roll(faces, -1, 1).ravel(), faces.max() + 1
    return np.array_equal(np.sort(start * count + end), np.sort(end * count + start))
