"""Distances to point clouds, and a coarse outline under which like shapes are near each other."""

import numpy as np
from scipy.spatial import KDTree

PROBES = np.stack(np.meshgrid(*[np.linspace(-0.42, 0.42, 13)] * 3), -1).reshape(-1, 3)
REACH = 0.15


class Cloud:
    """Surface points [N, 3] with normals, each taken as a disc of `radius`, which closes the gaps between them."""

    def __init__(self, points: np.ndarray, normals: np.ndarray, radius: float) -> None:
        self.points, self.normals, self.radius = points, normals, radius
        self._tree = KDTree(points, 32, compact_nodes=False, balanced_tree=False)

    def distance(self, queries: np.ndarray, limit: float = np.inf) -> np.ndarray:
        """The distances [M], up to `limit`, from points [M, 3] to the surface."""
        distance, nearest = self._tree.query(queries, eps=0.1, distance_upper_bound=limit + self.radius)
        nearest %= len(self.points)
        height = np.einsum("ni,ni->n", queries - self.points[nearest], self.normals[nearest])
        beside = np.sqrt(np.maximum(distance**2 - height**2, 0))
        return np.minimum(np.hypot(height, np.maximum(beside - self.radius, 0)), limit)


def outline(points: np.ndarray) -> np.ndarray:
    """The distances [2197], up to REACH, from a fixed grid to a normalised surface's points [N, 3] in random order."""
    return np.minimum(KDTree(points[:2048]).query(PROBES, distance_upper_bound=REACH)[0], REACH).astype(np.float32)


def nearest_outlines(queries: np.ndarray, references: np.ndarray, count: int) -> np.ndarray:
    """For each query [Q, D], its nearest rows [Q, at most count] of the references [R, D], nearest first."""
    return np.argsort((references**2).sum(1) - 2 * queries @ references.T, axis=1, kind="stable")[:, :count]
