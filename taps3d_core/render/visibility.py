"""The two discrete searches under a differentiable picture, each for a whole `Surface` at once.

CUDA runs Triton kernels where it can. Any other device borrows the CPU's.
"""

from functools import cache
from importlib import import_module

import numpy as np
import torch
from numba import njit
from torch import Tensor

from taps3d_core.render import raster

TRITON = "taps3d_core.render.raster_triton"


@cache
def triton_fault(device: torch.device) -> str | None:
    """Why the kernels cannot run on this GPU, found by trying them. Triton needs a C compiler and a recent card."""
    try:
        kernels, clip = import_module(TRITON), torch.ones(1, 3, 4, device=device)
        faces = torch.arange(3, device=device).int()[None]
        with torch.cuda.device_of(clip):
            covered = kernels.nearest_faces(clip, faces, 16) >= 0
            kernels.outline_edges(*clip[..., :2].permute(2, 0, 1).contiguous(), faces, covered).cpu()
    except Exception as error:  # its failures have no common base
        return f"{type(error).__name__}: {error}".splitlines()[0]
    return None


def nearest_faces(clip: Tensor, faces: Tensor, size: int) -> Tensor:
    """The face [B, size, size] at each pixel, or -1, for float32 clip-space positions [B, V, 4] and int32 faces."""
    if clip.is_cuda and len(faces) and not triton_fault(clip.device):
        with torch.cuda.device_of(clip):  # Triton launches on the current card
            return import_module(TRITON).nearest_faces(clip, faces, size)
    corners, (batch, count, _), pictures = faces.cpu().numpy(), clip.shape, []
    starts = np.searchsorted(corners[:, 0], count * np.arange(batch + 1)).tolist()
    for n, own in enumerate(clip.cpu().numpy()):
        seen = raster.nearest_faces(own, corners[starts[n] : starts[n + 1]] - n * count, size)
        pictures.append(np.where(seen < 0, seen, seen + starts[n]).reshape(size, size))
    return torch.from_numpy(np.stack(pictures)).to(clip.device)


def outline_edges(x: Tensor, y: Tensor, faces: Tensor, covered: Tensor) -> Tensor:
    """Between each pixel and the next in its row, where just one is `covered`, the edge that reaches furthest across.

    Args:
        x, y: [B, V], each vertex's column and row.

    Returns:
        [B, size, size], the corner at which that edge starts, as an index into `faces.flatten()`, or -1.
    """
    arguments = x.contiguous(), y.contiguous(), faces, covered.contiguous()
    if x.is_cuda and len(faces) and not triton_fault(x.device):
        with torch.cuda.device_of(x):
            return import_module(TRITON).outline_edges(*arguments)
    return torch.from_numpy(_outline(*(tensor.cpu().numpy() for tensor in arguments))).to(x.device)


@njit(cache=True, nogil=True)
def _outline(columns: np.ndarray, rows: np.ndarray, faces: np.ndarray, covered: np.ndarray) -> np.ndarray:
    x, y, size = columns.ravel(), rows.ravel(), covered.shape[1]
    reach, edges = np.full(covered.shape, -1.0), np.full(covered.shape, -1, np.int32)
    for f in range(len(faces)):
        n = faces[f, 0] // columns.shape[1]
        for corner in range(3):
            a, b = faces[f, corner], faces[f, (corner + 1) % 3]
            for row in range(max(int(np.ceil(min(y[a], y[b]))), 0), min(int(np.ceil(max(y[a], y[b]))), size)):
                crossing = x[a] + (row - y[a]) / (y[b] - y[a]) * (x[b] - x[a])
                left = int(np.floor(crossing))
                if 0 <= left < size - 1 and covered[n, row, left] != covered[n, row, left + 1]:
                    distance = crossing - left if covered[n, row, left] else left + 1 - crossing
                    if distance > reach[n, row, left]:
                        reach[n, row, left], edges[n, row, left] = distance, 3 * f + corner
    return edges
