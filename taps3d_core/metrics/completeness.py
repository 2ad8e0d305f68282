"""Whether a shape is whole, by what the real objects of its category show: grass is in pieces, and a guitar falls."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.geometry.topology import components
from taps3d_core.metrics.surface import by_area, visible_surface

TOUCH = 0.01  # parts this close are one piece
CRUMB = 0.002  # of the visible surface; anything smaller is not counted as a piece
FLOOR = 0.035  # what is within this of the lowest point touches the floor
STEADY = 0.18  # a balance that is enough in any category
CENTRED = 0.03
ODD = 0.1  # the share of a category's objects that may be exceptions without setting its standard


class Build(NamedTuple):
    pieces: float  # visible ones
    floating: float  # those off the floor
    balance: float  # how far inside its footprint the centre of mass is, in widths of that footprint, from 0 to 0.5
    height: float  # over its longest side
    off_centre: float  # objects are centred, so one that lost its legs hangs above where its floor should be


def build_of(mesh: Mesh, rng: np.random.Generator) -> Build:
    piece = visible_pieces(mesh, rng)
    names, faces = np.unique(piece[piece >= 0]), mesh.faces[piece >= 0]
    vertices = mesh.vertices[np.flatnonzero(np.bincount(faces.ravel()))]
    low, high = vertices.min(0), vertices.max(0)
    grounded = np.unique(piece[piece >= 0][(mesh.vertices[:, 1] < low[1] + FLOOR)[faces].any(1)])
    weights = np.bincount(faces.ravel(), np.repeat(np.linalg.norm(area_vectors(mesh.vertices, faces), axis=1), 3))
    centre = weights @ mesh.vertices[: len(weights)] / weights.sum()
    return Build(
        pieces=len(names),
        floating=len(names) - len(grounded),
        balance=balance(vertices[vertices[:, 1] < low[1] + FLOOR][:, [0, 2]], centre[[0, 2]]),
        height=float((high - low)[1] / (high - low).max()),
        off_centre=float(abs(low[1] + high[1]) / 2),
    )


def welded(mesh: Mesh) -> np.ndarray:
    """The faces [F, 3], with one number for all the vertices at one place."""
    places = np.rint(mesh.vertices * 2**18).astype(np.int64) @ [2**42, 2**21, 1]
    return np.unique(places, return_inverse=True)[1].astype(np.int32)[mesh.faces]


def visible_pieces(mesh: Mesh, rng: np.random.Generator) -> np.ndarray:
    """Each face's piece [F], or -1 for crumbs and for what is hidden. Real meshes are parts that merely overlap."""
    faces = welded(mesh)
    part = components(faces, int(faces.max()) + 1)[faces[:, 0]]
    if not part.any():
        return part
    area = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1).sum()
    face, points = by_area(mesh, int(np.clip(1.2 * area / TOUCH**2, 4096, 65536)), rng)
    tree = KDTree(points, compact_nodes=False, balanced_tree=False)
    piece = components(part[face][tree.query_pairs(TOUCH, output_type="ndarray")], int(part.max()) + 1)[part]
    seen = piece[face[tree.query(visible_surface(mesh, 4096, rng).points)[1]]]
    shares = np.bincount(seen, minlength=piece.max() + 1) / len(seen)
    return np.where(shares[piece] >= min(CRUMB, shares.max()), piece, -1)


def balance(feet: np.ndarray, centre: np.ndarray) -> float:
    """For points [N, 2] on the floor, and a centre of mass [2] above it."""
    if len(feet) > 64:
        feet = feet[ConvexHull(feet, qhull_options="QJ").vertices]
    footprint = ConvexHull((feet[:, None] + 0.004 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])).reshape(-1, 2))
    inward, offset = -footprint.equations[:, :2], -footprint.equations[:, 2]
    width = np.ptp(footprint.points[footprint.vertices] @ inward.T, axis=0).min()
    return float(max((inward @ centre + offset).min() / width, 0))


def faults(shape: Build, category: np.ndarray, nearest: Build | None = None) -> list[str]:
    """What keeps a shape from being complete, given the builds [N, 5] of its category's training objects.

    It may be as loose or as unsteady as all but the oddest of those, or as the `nearest`, which it most resembles.
    With none to go by, it must be one piece that stands.
    """
    peers = Build(*(category if len(category) else np.array([[1, 0, 0.5, 0, 0]])).T)
    pieces, floating = np.quantile([peers.pieces, peers.floating], 1 - ODD, axis=1, method="nearest")
    steadiness = np.quantile(peers.balance, ODD, method="nearest")
    if nearest:
        pieces, floating = max(pieces, nearest.pieces), max(floating, nearest.floating)
        steadiness = min(steadiness, nearest.balance)
    found = {
        "in pieces": shape.pieces > pieces,
        "floating": shape.floating > floating,
        "unsteady": shape.balance < min(STEADY, steadiness - 0.05),
        "cut short": shape.off_centre > CENTRED or shape.height < np.min(peers.height) / 2,
    }
    return [fault for fault, present in found.items() if present]
