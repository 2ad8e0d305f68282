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


def to_clip(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Points [N, 3] in clip space [N, 4]."""
    return (points @ matrix[:, :3].T + matrix[:, 3]).astype(np.float32)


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
    out = np.zeros((len(face), values.shape[1]), np.float32)
    for n in range(len(face)):
        for corner in range(3):
            for channel in range(values.shape[1]):
                out[n, channel] += weights[n, corner] * values[faces[face[n], corner], channel]
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _rasterize(clip: np.ndarray, faces: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    inverse_w = 1.0 / clip[:, 3].astype(np.float64)
    # Snapped to 1/256 pixel, the edge functions are exact in float64, so neighbours leave no cracks.
    x = np.rint(((clip[:, 0] * inverse_w + 1) * size / 2 - 0.5) * 256) / 256
    y = np.rint(((clip[:, 1] * inverse_w + 1) * size / 2 - 0.5) * 256) / 256
    z = clip[:, 2] * inverse_w
    depth = np.full(size * size, np.inf, np.float32)
    nearest = np.full(size * size, -1, np.int32)
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        xa, xb, xc, ya, yb, yc = x[a], x[b], x[c], y[a], y[b], y[c]
        top, bottom = max(np.ceil(min(ya, yb, yc)), 0), min(np.floor(max(ya, yb, yc)), size - 1)
        left, right = max(np.ceil(min(xa, xb, xc)), 0), min(np.floor(max(xa, xb, xc)), size - 1)
        area = (xb - xa) * (yc - ya) - (xc - xa) * (yb - ya)
        if top > bottom or left > right or area == 0 or min(inverse_w[a], inverse_w[b], inverse_w[c]) <= 0:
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
            for column in range(int(first), int(last) + 1):
                here, p = np.float32(z0 + dz * column), row * size + column
                if here < depth[p]:
                    depth[p], nearest[p] = here, f

    pixel = np.flatnonzero(nearest >= 0).astype(np.int32)
    face = nearest[pixel]
    weights = np.empty((len(pixel), 3), np.float32)
    front = np.empty(len(pixel), np.bool_)
    for n in range(len(pixel)):
        row = pixel[n] // size
        column = pixel[n] - row * size
        a, b, c = faces[face[n], 0], faces[face[n], 1], faces[face[n], 2]
        wa = ((x[b] - column) * (y[c] - row) - (x[c] - column) * (y[b] - row)) * inverse_w[a]
        wb = ((x[c] - column) * (y[a] - row) - (x[a] - column) * (y[c] - row)) * inverse_w[b]
        wc = ((x[a] - column) * (y[b] - row) - (x[b] - column) * (y[a] - row)) * inverse_w[c]
        scale = 1 / (wa + wb + wc)
        weights[n, 0], weights[n, 1], weights[n, 2] = wa * scale, wb * scale, wc * scale
        front[n] = scale < 0  # rows run downwards, which mirrors the winding
    return pixel, face, weights, front
