"""The two discrete searches under a differentiable picture, each on the device that holds the vertices.

CUDA runs Triton kernels, or nvdiffrast for the faces where it is installed. Any other device borrows the CPU's.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor

from taps3d_core.render import raster

TRITON = "taps3d_core.render.raster_triton"


def nearest_faces(clip: Tensor, faces: Tensor, size: int) -> Tensor:
    """The face [size * size] at each pixel, or -1, for float32 clip-space positions [V, 4] and int32 faces [F, 3]."""
    if clip.is_cuda and len(faces) and _installed("nvdiffrast"):
        return nvdiffrast_faces(clip, faces, size)
    if clip.is_cuda and len(faces) and _installed("triton"):
        with torch.cuda.device_of(clip):  # Triton launches on the current card
            return import_module(TRITON).nearest_faces(clip, faces, size)
    return torch.from_numpy(raster.nearest_faces(clip.cpu().numpy(), faces.cpu().numpy(), size)).to(clip.device)


def outline_edges(x: Tensor, y: Tensor, faces: Tensor, covered: Tensor) -> Tensor:
    """Between each pixel and the next in its row, where just one is `covered`, the edge that reaches furthest across.

    Args:
        x, y: [V], each vertex's column and row.

    Returns:
        [size, size], the corner at which that edge starts, as an index into `faces.flatten()`, or -1.
    """
    arguments = x.contiguous(), y.contiguous(), faces, covered.contiguous()
    if x.is_cuda and len(faces) and _installed("triton"):
        with torch.cuda.device_of(x):
            return import_module(TRITON).outline_edges(*arguments)
    return torch.from_numpy(_outline(*(tensor.cpu().numpy() for tensor in arguments))).to(x.device)


def nvdiffrast_faces(clip: Tensor, faces: Tensor, size: int) -> Tensor:
    image, _ = import_module("nvdiffrast.torch").rasterize(
        _context(clip.device), clip[None].contiguous(), faces.contiguous(), [size, size], grad_db=False
    )
    return image[0, :, :, 3].flatten().int() - 1


@cache
def _installed(package: str) -> bool:
    return find_spec(package) is not None


@cache
def _context(device: torch.device) -> Any:
    return import_module("nvdiffrast.torch").RasterizeCudaContext(device)


@njit(cache=True, nogil=True)
def _outline(x: np.ndarray, y: np.ndarray, faces: np.ndarray, covered: np.ndarray) -> np.ndarray:
    size = len(covered)
    reach, edges = np.full((size, size), -1.0), np.full((size, size), -1, np.int32)
    for f in range(len(faces)):
        for corner in range(3):
            a, b = faces[f, corner], faces[f, (corner + 1) % 3]
            for row in range(max(int(np.ceil(min(y[a], y[b]))), 0), min(int(np.ceil(max(y[a], y[b]))), size)):
                crossing = x[a] + (row - y[a]) / (y[b] - y[a]) * (x[b] - x[a])
                left = int(np.floor(crossing))
                if 0 <= left < size - 1 and covered[row, left] != covered[row, left + 1]:
                    distance = crossing - left if covered[row, left] else left + 1 - crossing
                    if distance > reach[row, left]:
                        reach[row, left], edges[row, left] = distance, 3 * f + corner
    return edges
