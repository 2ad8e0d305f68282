"""Edge collapse by quadric error (Garland and Heckbert 1997), which keeps a closed surface closed.

A vertex's quadric sums the squared distances to the planes of the faces that it stands for, weighted by their areas.
Its least lies where those planes meet, so edges and corners come out sharper than the lattice drew them.
"""

import numpy as np
from numba import njit

from taps3d_core.geometry.topology import corners_by_vertex

# A quadric's numbers: A (xx, xy, xz, yy, yz, zz), b (x, y, z) and c of p A p + 2 b p + c, and the error already made.
SIZE, SPENT = 11, 10
PULL = 1e-3  # towards an edge's middle, which settles a vertex that its planes leave free
SORTED = 20_000  # with more faces than this, the cheapest edges are too alike to be worth sorting
LEAST_COSINE = 0.2  # between a face's normals before and after a collapse
Vector = tuple[float, float, float]


@njit(cache=True, nogil=True, fastmath=True)
def quadrics(faces: np.ndarray, areas: np.ndarray, centres: np.ndarray, count: int) -> np.ndarray:
    """For `count` vertices [count, SIZE], from each face's area vector [F, 3] and a point of its plane [F, 3]."""
    sums = np.zeros((count, SIZE))
    for f in range(len(faces)):
        x, y, z = float(areas[f, 0]), float(areas[f, 1]), float(areas[f, 2])
        d = -(x * centres[f, 0] + y * centres[f, 1] + z * centres[f, 2])
        scale = 1 / (3 * np.sqrt(x * x + y * y + z * z) + 1e-20)
        terms = x * x, x * y, x * z, y * y, y * z, z * z, x * d, y * d, z * d, d * d
        for corner in range(3):
            for k in range(SPENT):
                sums[faces[f, corner], k] += scale * terms[k]
    return sums


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _best(sums: np.ndarray, vertices: np.ndarray, a: int, b: int) -> tuple[float, float, float, float, float]:
    """Where two vertices merge best, the error there, and the area that they stand for."""
    xx, xy, xz = sums[a, 0] + sums[b, 0], sums[a, 1] + sums[b, 1], sums[a, 2] + sums[b, 2]
    yy, yz, zz = sums[a, 3] + sums[b, 3], sums[a, 4] + sums[b, 4], sums[a, 5] + sums[b, 5]
    bx, by, bz = sums[a, 6] + sums[b, 6], sums[a, 7] + sums[b, 7], sums[a, 8] + sums[b, 8]
    area = xx + yy + zz + 1e-12
    pull = PULL * area
    u = pull * (vertices[a, 0] + vertices[b, 0]) / 2 - bx
    v = pull * (vertices[a, 1] + vertices[b, 1]) / 2 - by
    w = pull * (vertices[a, 2] + vertices[b, 2]) / 2 - bz
    p, q, r = xx + pull, yy + pull, zz + pull
    i, j, k = q * r - yz * yz, xz * yz - xy * r, xy * yz - xz * q  # the inverse, by cofactors
    m, n, o = p * r - xz * xz, xy * xz - p * yz, p * q - xy * xy
    scale = 1 / (p * i + xy * j + xz * k)
    x, y, z = scale * (i * u + j * v + k * w), scale * (j * u + m * v + n * w), scale * (k * u + n * v + o * w)
    error = x * (xx * x + 2 * (xy * y + xz * z + bx)) + y * (yy * y + 2 * (yz * z + by)) + z * (zz * z + 2 * bz)
    return x, y, z, error + sums[a, 9] + sums[b, 9], area


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _normal(vertices: np.ndarray, p: Vector, b: int, c: int) -> Vector:
    ux, uy, uz = vertices[b, 0] - p[0], vertices[b, 1] - p[1], vertices[b, 2] - p[2]
    vx, vy, vz = vertices[c, 0] - p[0], vertices[c, 1] - p[1], vertices[c, 2] - p[2]
    return uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _folds(vertices: np.ndarray, faces: np.ndarray, corners: np.ndarray, other: int, to: Vector) -> bool:
    """Whether moving the vertex of these corners would turn over a face that it does not share with the other."""
    for corner in corners:
        f, at = corner // 3, corner % 3
        a, b, c = faces[f, at], faces[f, (at + 1) % 3], faces[f, (at + 2) % 3]
        if b != other and c != other:
            x, y, z = _normal(vertices, (vertices[a, 0], vertices[a, 1], vertices[a, 2]), b, c)
            u, v, w = _normal(vertices, to, b, c)
            if x * u + y * v + z * w < LEAST_COSINE * np.sqrt((x * x + y * y + z * z) * (u * u + v * v + w * w)):
                return True
    return False


@njit(cache=True, nogil=True, fastmath=True)
def collapse_round(
    vertices: np.ndarray, faces: np.ndarray, sums: np.ndarray, limit: float, most: int, careful: bool
) -> np.ndarray:
    """Collapse, in place, at `most` so many edges that cost less than `limit` and share no vertex.

    Unless `careful`, holes may close and thin parts go flat. Returns the faces that are left.
    """
    order, starts = corners_by_vertex(faces, len(vertices))
    ends, costs, count = np.empty((faces.size, 2), np.int32), np.empty(faces.size, np.float32), 0
    for f in range(len(faces)):
        for corner in range(3):
            a, b = faces[f, corner], faces[f, (corner + 1) % 3]
            if a < b:
                _, _, _, error, area = _best(sums, vertices, a, b)
                ends[count, 0], ends[count, 1] = a, b
                # Between the summed error, which eats small parts, and the mean, which keeps every bevel.
                costs[count] = max(error - sums[a, SPENT] - sums[b, SPENT], 0) / np.sqrt(np.sqrt(area))
                count += costs[count] < limit
    merged, marks = np.zeros(len(vertices), np.bool_), np.full(len(vertices), -1, np.int32)
    for edge in np.argsort(costs[:count]) if len(faces) < SORTED else np.arange(count):
        a, b = ends[edge, 0], ends[edge, 1]
        if merged[a] or merged[b] or not most:
            continue
        around_a, around_b, shared, degree = order[starts[a] : starts[a + 1]], order[starts[b] : starts[b + 1]], 0, 0
        for corner in around_a:
            if faces[corner // 3, 0] >= 0:
                marks[faces[corner // 3, (corner + 1) % 3]], degree = edge, degree + 1
        for corner in around_b:
            if faces[corner // 3, 0] >= 0:
                shared, degree = shared + (marks[faces[corner // 3, (corner + 1) % 3]] == edge), degree + 1
        x, y, z, error, _ = _best(sums, vertices, a, b)
        # With a third neighbour in common the surface would pinch, and a tetrahedron would go flat.
        if careful and (
            shared != 2
            or degree <= 6
            or _folds(vertices, faces, around_a, b, (x, y, z))
            or _folds(vertices, faces, around_b, a, (x, y, z))
        ):
            continue
        for corner in around_b:
            f = corner // 3
            if faces[f, 0] == a or faces[f, 1] == a or faces[f, 2] == a:
                faces[f, 0], faces[f, 1], faces[f, 2] = -1, -1, -1
            elif faces[f, 0] >= 0:
                faces[f, corner % 3] = a
        for k in range(SPENT):
            sums[a, k] += sums[b, k]
        vertices[a, 0], vertices[a, 1], vertices[a, 2], sums[a, SPENT] = x, y, z, error
        merged[a], merged[b], most = True, True, most - 1
    return faces[faces[:, 0] >= 0]
