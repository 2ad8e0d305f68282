"""The z-buffer under every picture, scan and texture bake."""

from typing import NamedTuple

import numpy as np
from numba import njit

BACK_FACE_BIAS = 2e-6  # of two coincident triangles, the one that faces the camera wins


class Fragments(NamedTuple):
    """What each covered pixel sees, in row-major order."""

    pixel: np.ndarray  # [N] int32, row * size + column
    face: np.ndarray  # [N] int32
    weights: np.ndarray  # [N, 3] float32, perspective-correct, of the face's corners
    front: np.ndarray  # [N] bool, whether the face's counter-clockwise side is the one seen


@njit(cache=True, nogil=True)
def to_clip(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Points [N, 3] in clip space [N, 4]."""
    clip = np.empty((len(points), 4), np.float32)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        for k in range(4):
            clip[n, k] = matrix[k, 0] * x + matrix[k, 1] * y + matrix[k, 2] * z + matrix[k, 3]
    return clip


def rasterize(clip: np.ndarray, faces: np.ndarray, size: int) -> Fragments:
    """Find the nearest triangle at each pixel centre. Nothing is culled, bar triangles that reach behind the camera.

    Args:
        clip: [V, 4] clip-space positions. Row or column i is centred at (2 i + 1) / size - 1.
        faces: [F, 3] int32.
    """
    return Fragments(*_rasterize(clip, faces, size))


@njit(cache=True, nogil=True)
def interpolate(values: np.ndarray, faces: np.ndarray, face: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Blend vertex values [V, C] at fragments, giving [N, C]."""
    out = np.empty((len(face), values.shape[1]), np.float32)
    for channel in range(values.shape[1]):
        for n in range(len(face)):
            a, b, c = faces[face[n], 0], faces[face[n], 1], faces[face[n], 2]
            first, second, third = values[a, channel], values[b, channel], values[c, channel]
            out[n, channel] = weights[n, 0] * first + weights[n, 1] * second + weights[n, 2] * third
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _to_screen(clip: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Columns, rows and 1 / w. Snapped to 1/256 pixel, edge functions are exact, so neighbours leave no cracks."""
    inverse_w = 1.0 / clip[:, 3].astype(np.float64)
    x = np.rint(((clip[:, 0] * inverse_w + 1) * size / 2 - 0.5) * 256) / 256
    y = np.rint(((clip[:, 1] * inverse_w + 1) * size / 2 - 0.5) * 256) / 256
    return x, y, inverse_w


@njit(cache=True, nogil=True, error_model="numpy")
def nearest_faces(clip: np.ndarray, faces: np.ndarray, size: int) -> np.ndarray:
    """As `rasterize`, but only the face [size * size] at each pixel, or -1."""
    x, y, inverse_w = _to_screen(clip, size)
    z = clip[:, 2] * inverse_w
    depth = np.full(size * size, np.inf, np.float32)
    nearest = np.full(size * size, -1, np.int32)
    # Most of a fine mesh's triangles lie between two rows or columns. A pass with no branch sets those aside.
    lines, drawn, count = np.empty((len(x), 2), np.int32), np.empty(len(faces) + 1, np.int32), 0
    for vertex in range(len(x)):  # half-steps: even on a line of pixel centres, odd between two
        lines[vertex, 0] = np.floor(x[vertex]) + np.ceil(x[vertex])
        lines[vertex, 1] = np.floor(y[vertex]) + np.ceil(y[vertex])
    for f in range(len(faces)):
        i, j, h = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
        across = (lines[i, 0] ^ lines[j, 0]) | (lines[i, 0] ^ lines[h, 0])
        down = (lines[i, 1] ^ lines[j, 1]) | (lines[i, 1] ^ lines[h, 1])
        drawn[count] = f
        count += (across != 0) & (down != 0)
    for f in drawn[:count]:
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        xa, xb, xc, ya, yb, yc = x[a], x[b], x[c], y[a], y[b], y[c]
        top, bottom = max(np.ceil(min(ya, yb, yc)), 0), min(np.floor(max(ya, yb, yc)), size - 1)
        left, right = max(np.ceil(min(xa, xb, xc)), 0), min(np.floor(max(xa, xb, xc)), size - 1)
        area = (xb - xa) * (yc - ya) - (xc - xa) * (yb - ya)
        if top > bottom or left > right or not abs(area) > 0 or min(inverse_w[a], inverse_w[b], inverse_w[c]) <= 0:
            continue
        sign, bias = (1.0, BACK_FACE_BIAS) if area > 0 else (-1.0, 0.0)
        slopes = (sign * (yb - yc), sign * (yc - ya), sign * (ya - yb))
        za, zb, zc = z[a] / abs(area), z[b] / abs(area), z[c] / abs(area)
        for row in range(int(top), int(bottom) + 1):
            # Edge function k is starts[k] + slopes[k] * column, and the span is where all three are non-negative.
            starts = (
                sign * (xb * (yc - row) - xc * (yb - row)),
                sign * (xc * (ya - row) - xa * (yc - row)),
                sign * (xa * (yb - row) - xb * (ya - row)),
            )
            first, last = left, right
            for k in range(3):
                if slopes[k] > 0:
                    first = max(first, np.ceil(-starts[k] / slopes[k]))
                elif slopes[k] < 0:
                    last = min(last, np.floor(-starts[k] / slopes[k]))
                elif starts[k] < 0:
                    last = -1.0
            z0 = starts[0] * za + starts[1] * zb + starts[2] * zc + bias
            dz = slopes[0] * za + slopes[1] * zb + slopes[2] * zc
            line = np.uint64(row * size)  # unsigned indices and no branch let the loop vectorise
            for column in range(np.uint64(first), np.uint64(max(last + 1, 0))):
                here, p = np.float32(z0 + dz * column), line + column
                nearest[p] = np.int32(f) if here < depth[p] else nearest[p]
                depth[p] = min(here, depth[p])
    return nearest


@njit(cache=True, nogil=True, error_model="numpy")
def _rasterize(clip: np.ndarray, faces: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    nearest, (x, y, inverse_w) = nearest_faces(clip, faces, size), _to_screen(clip, size)
    pixel, count = np.empty(size * size, np.int32), 0
    for p in range(size * size):
        pixel[count] = p
        count += nearest[p] >= 0
    pixel = pixel[:count].copy()
    face, row = nearest[pixel], 0
    weights = np.empty((len(pixel), 3), np.float32)
    front = np.empty(len(pixel), np.bool_)
    for n in range(len(pixel)):
        while pixel[n] >= (row + 1) * size:
            row += 1
        column = pixel[n] - row * size
        a, b, c = faces[face[n], 0], faces[face[n], 1], faces[face[n], 2]
        wa = ((x[b] - column) * (y[c] - row) - (x[c] - column) * (y[b] - row)) * inverse_w[a]
        wb = ((x[c] - column) * (y[a] - row) - (x[a] - column) * (y[c] - row)) * inverse_w[b]
        wc = ((x[a] - column) * (y[b] - row) - (x[b] - column) * (y[a] - row)) * inverse_w[c]
        scale = 1 / (wa + wb + wc)
        weights[n, 0], weights[n, 1], weights[n, 2] = wa * scale, wb * scale, wc * scale
        front[n] = scale < 0  # rows run downwards, which mirrors the winding
    return pixel, face, weights, front
