"""COV, MMD (Achlioptas et al. 2018) and 1-NNA (Yang et al. 2019), by the field's Chamfer distance over all pairs."""

from importlib import import_module

import numpy as np
import torch
from numba import njit

from taps3d_core.runtime.device import chosen, default_device
from taps3d_core.runtime.pool import run_in_pool


def unit_box(points: np.ndarray) -> np.ndarray:
    """Clouds [N, P, 3] centred on their bounding boxes, with longest sides of 1, as GET3D scores them."""
    low, high = points.min(1, keepdims=True), points.max(1, keepdims=True)
    return (points - (low + high) / 2) / (high - low).max(2, keepdims=True)


def chamfer_table(a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
    """Between clouds [N, P, 3] and [M, P, 3], or among the first: both ways' mean squared distances, summed [N, M]."""
    if "kaolin" in chosen():
        return _kaolin_table(a, a if b is None else b)
    rows = np.ascontiguousarray(a.transpose(0, 2, 1), np.float32)
    columns = rows if b is None else np.ascontiguousarray(b.transpose(0, 2, 1), np.float32)
    jobs = [(row, columns, index + 1 if b is None else 0) for index, row in enumerate(rows)]
    table = np.stack(run_in_pool(_chamfer_row, jobs, None, threads=True))
    return table + table.T if b is None else table


def set_scores(ours: np.ndarray, between: np.ndarray, real: np.ndarray) -> dict[str, float]:
    """From the distances among our shapes [N, N], from them to the real ones [N, M], and among those [M, M]."""
    table = np.block([[ours, between], [between.T, real]])
    np.fill_diagonal(table, np.inf)
    is_ours = np.arange(len(table)) < len(ours)
    return {
        "cov": 100 * len(np.unique(between.argmin(1))) / len(real),
        "mmd": 1000 * float(between.min(0).mean()),
        "1nna": 100 * float((is_ours[table.argmin(1)] == is_ours).mean()),
    }


def _kaolin_table(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    distance = import_module("kaolin.metrics.pointcloud").chamfer_distance
    rows, columns = (torch.tensor(clouds, device=default_device()).float().contiguous() for clouds in (a, b))
    return torch.stack([distance(row.repeat(len(columns), 1, 1), columns) for row in rows]).double().cpu().numpy()


@njit(cache=True, nogil=True, fastmath=True)
def _chamfer_row(a: np.ndarray, others: np.ndarray, start: int) -> np.ndarray:
    """From a cloud [3, P] to clouds [M, 3, P], leaving zeros before `start`."""
    out, squares = np.zeros(len(others)), np.empty(others.shape[2], np.float32)
    bits = squares.view(np.int32)  # non-negative floats sort as their bits do, and an integer minimum vectorises
    for m in range(start, len(others)):
        x, y, z = others[m, 0], others[m, 1], others[m, 2]
        to_a, to_other = np.full(len(x), 2**31 - 1, np.int32), np.empty(a.shape[1], np.int32)
        for i in range(a.shape[1]):
            ax, ay, az, least = a[0, i], a[1, i], a[2, i], np.int32(2**31 - 1)
            for j in range(len(x)):
                squares[j] = (x[j] - ax) * (x[j] - ax) + (y[j] - ay) * (y[j] - ay) + (z[j] - az) * (z[j] - az)
            for j in range(len(x)):
                to_a[j], least = min(to_a[j], bits[j]), min(least, bits[j])
            to_other[i] = least
        out[m] = to_a.view(np.float32).mean() + to_other.view(np.float32).mean()
    return out
