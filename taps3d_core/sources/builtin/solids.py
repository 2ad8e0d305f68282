"""The few solids that the built-in objects are made of. Units are metres: x forwards, y up, z sideways."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from taps3d_core.geometry.mesh import Mesh, area_vectors, unit

Parts = Iterator[Mesh | str]  # an object's solids, and among them the words for its features

BALL = unit(np.array([point for point in product((-1.0, 0.0, 1.0), repeat=3) if any(point)]))


def box_mapped(vertices: np.ndarray, faces: np.ndarray, paint: np.ndarray) -> Mesh:
    """A mesh whose texture is projected along each face's main axis, once a metre."""
    axes = np.array([[1, 2], [2, 0], [1, 0]])[np.abs(area_vectors(vertices, faces)).argmax(1)]
    return Mesh.painted(vertices, faces, paint, np.take_along_axis(vertices[faces], axes[:, None], 2))


def hull(points: ArrayLike, paint: np.ndarray, rounding: float = 0) -> Mesh:
    """The convex hull of points [N, 3], or of balls of radius `rounding` around them."""
    cloud = np.asarray(points, float)
    if rounding:
        cloud = (cloud[:, None] + rounding * BALL).reshape(-1, 3)
    shell = ConvexHull(cloud)
    inward = (area_vectors(cloud, shell.simplices) * shell.equations[:, :3]).sum(1) < 0
    used, faces = np.unique(np.where(inward[:, None], shell.simplices[:, ::-1], shell.simplices), return_inverse=True)
    return box_mapped(cloud[used], faces, paint)


def slab(outline: ArrayLike, paint: np.ndarray, rounding: float = 0) -> Mesh:
    """The hull of points (x, y, half width) and their mirror images."""
    points = np.asarray(outline, float)
    return hull(np.concatenate([points, points * [1, 1, -1]]), paint, rounding)


def box(x: tuple, y: tuple, z: tuple, paint: np.ndarray, rounding: float = 0) -> Mesh:
    """A box between two limits on each axis, with its edges rounded within them."""
    rounding = min(rounding, *(0.49 * abs(a - b) for a, b in (x, y, z)))
    return hull(list(product(*((min(span) + rounding, max(span) - rounding) for span in (x, y, z)))), paint, rounding)


def rod(start: ArrayLike, end: ArrayLike, radius: float, paint: np.ndarray, taper: float = 1, sides: int = 12) -> Mesh:
    """A prism or cone between two points, `taper` times as thick at its end."""
    a, b = np.asarray(start, float), np.asarray(end, float)
    along = unit(b - a)
    u = unit(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
    angles = (np.arange(sides)[:, None] + 0.5) * 2 * np.pi / sides
    ring = radius * (np.cos(angles) * u + np.sin(angles) * np.cross(along, u)) / np.cos(np.pi / sides)
    return hull(np.concatenate([a + ring, b + taper * ring]), paint)


def chain(outline: ArrayLike, paint: np.ndarray, rounding: float) -> list[Mesh]:
    """A bent sheet through points (x, y, half width), twice `rounding` thick."""
    return [slab(pair, paint, rounding) for pair in pairwise(np.asarray(outline, float))]


def beams(path: ArrayLike, radius: float, paint: np.ndarray) -> list[Mesh]:
    """A square bar along a path [N, 3], with filled corners."""
    cube = radius * np.array(list(product((-1, 1), repeat=3)))
    return [hull(np.concatenate([a + cube, b + cube]), paint) for a, b in pairwise(np.asarray(path, float))]


def oval(degrees: np.ndarray, power: float = 2) -> np.ndarray:
    """Points [N, 2] of a superellipse of radius one: a circle at power 2, and squarer above it."""
    circle = np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 1)
    return np.sign(circle) * np.abs(circle) ** (2 / power)


ROUND, ROUNDED = oval(np.arange(32) * 11.25), oval(np.arange(32) * 11.25, 4)
SQUARE, HEXAGON = np.array(list(product((-1.0, 1.0), repeat=2))), oval(np.arange(6) * 60 + 30)


def plate(plan: np.ndarray, y: tuple, paint: np.ndarray, taper: float = 1, bevel: float = 0) -> Mesh:
    """A plan [N, 2] of (x, z) drawn from one height to another, where it is `taper` times as wide."""
    inner = 1 - bevel / np.abs(plan).max()
    rings = [(inner, y[0]), (1, y[0] + bevel), (taper, y[1] - bevel), (taper * inner, y[1])]
    return hull(np.concatenate([np.insert(plan * scale, 1, height, 1) for scale, height in rings]), paint)


def hoop(centre: ArrayLike, radius: float, section: tuple, paint: np.ndarray, degrees: tuple = (0, 360)) -> Mesh:
    """A ring or arc around the z axis, whose oval section has half sizes (radial, sideways)."""
    steps, sides = 24, 8
    around, across = np.meshgrid(
        np.radians(np.linspace(degrees[0], degrees[1], steps + 1)), np.arange(sides) * 2 * np.pi / sides
    )
    reach = radius + section[0] * np.cos(across)
    points = np.stack([reach * np.cos(around), reach * np.sin(around), section[1] * np.sin(across)], -1)
    index = np.arange(sides * (steps + 1)).reshape(sides, -1)
    a, b, c, d = index[:, :-1], index[:, 1:], np.roll(index, -1, 0)[:, 1:], np.roll(index, -1, 0)[:, :-1]
    caps = [[index[0, end], index[k, end], index[k + 1, end]] for end in (0, -1) for k in range(1, sides - 1)]
    faces = np.concatenate([np.stack([a, b, c], -1).reshape(-1, 3), np.stack([a, c, d], -1).reshape(-1, 3), caps])
    return box_mapped(points.reshape(-1, 3) + centre, faces, paint)


def both_sides(*parts: Mesh) -> list[Mesh]:
    """The parts and their mirror images across z = 0."""
    return [*parts, *(part.transformed(np.diag([1.0, 1.0, -1.0])) for part in parts)]
