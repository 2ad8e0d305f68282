"""What is joined to what in a triangle mesh."""

import numpy as np
from numba import njit

MIXERS = np.random.default_rng(0).integers(2**63, size=3, dtype=np.uint64) * 2 + 1  # hash a position to one number


def welded(vertices: np.ndarray) -> np.ndarray:
    """Numbers [V] for float32 vertices [V, 3], the same for those at one place."""
    return np.unique(vertices.view(np.uint32) @ MIXERS, return_inverse=True)[1]


@njit(cache=True, nogil=True)
def components(groups: np.ndarray, count: int) -> np.ndarray:
    """Number `count` items by the set that `groups` [N, K] of linked items join them into, in order of appearance."""
    parent = np.arange(count).astype(np.int32)
    for n in range(len(groups)):
        for k in range(1, groups.shape[1]):
            a, b = groups[n, 0], groups[n, k]
            while parent[a] != parent[b]:  # Rem's union: both climb, and a parent always precedes its child
                if parent[a] < parent[b]:
                    a, b = b, a
                above = parent[a]
                parent[a] = parent[b]
                a = above
    found = 0
    for item in range(count):
        root = parent[item] == item
        parent[item] = found if root else parent[parent[item]]
        found += root
    return parent


def hanging_pieces(vertices: np.ndarray, faces: np.ndarray) -> int:
    """How many separate pieces of a closed mesh, about 1 long, stay off its floor. Crumbs and hollows do not count."""
    piece = components(faces, len(vertices))[faces[:, 0]]
    a, b, c = vertices[faces].transpose(1, 0, 2)
    volume = np.bincount(piece, np.einsum("fi,fi->f", a, np.cross(b, c)))
    grounded = np.bincount(piece, a[:, 1] < a[:, 1].min(initial=np.inf) + 0.035) > 0
    return int(((volume > 0.005 * volume.sum()) & ~grounded).sum())


@njit(cache=True, nogil=True)
def corners_by_vertex(faces: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Corners [3 F], numbered as in `faces.ravel()` and sorted by vertex, and where each vertex's begin [count + 1]."""
    vertices, counts = faces.ravel(), np.zeros(count + 2, np.int32)
    for vertex in vertices:
        counts[vertex + 2] += 1
    starts, order = np.cumsum(counts), np.empty(len(vertices), np.int32)
    for corner, vertex in enumerate(vertices):
        order[starts[vertex + 1]] = corner
        starts[vertex + 1] += 1
    return order, starts[:-1]


@njit(cache=True, nogil=True)
def face_neighbours(faces: np.ndarray, count: int) -> np.ndarray:
    """The pairs of faces [E, 2] that run one edge in opposite directions, given the number of vertices."""
    order, starts = corners_by_vertex(faces, count)
    pairs, found = np.empty((faces.size, 2), np.int32), 0
    ending = np.full(count, -1, np.int32)  # at the vertex in hand: the face whose edge arrives from each other one
    for vertex in range(count):
        for n in range(starts[vertex], starts[vertex + 1]):
            ending[faces[order[n] // 3, (order[n] + 2) % 3]] = n
        for n in range(starts[vertex], starts[vertex + 1]):
            following = faces[order[n] // 3, (order[n] + 1) % 3]
            if following > vertex and ending[following] >= starts[vertex]:
                pairs[found, 0], pairs[found, 1] = order[n] // 3, order[ending[following]] // 3
                found += 1
    return pairs[:found]


@njit(cache=True, nogil=True)
def first_alike(faces: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """For each corner [3 F], the first with the same vertex and the same `values` [3 F, D]."""
    order, starts = corners_by_vertex(faces, count)
    first = np.empty(faces.size, np.int32)
    for vertex in range(count):
        for n in range(starts[vertex], starts[vertex + 1]):
            other = starts[vertex]
            while other < n and (values[order[other]] != values[order[n]]).any():
                other += 1
            first[order[n]] = order[other]
    return first
