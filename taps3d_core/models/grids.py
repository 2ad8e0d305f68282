"""Features at 3D points, from three planes and three lines that span a box. Lines place upright faces finely."""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn import functional as F

CHANNELS = 8  # fixed, so that the compiled loops over them become single instructions
FEATURES = 4 * CHANNELS  # each plane's, and the sum of the lines'
ONE, NEXT = np.float32(1), np.uint64(1)


def features(planes: Tensor, lines: Tensor, points: Tensor) -> Tensor:
    """[B, N, FEATURES] at points [B, N, 3] in -0.5..0.5, which get no gradient.

    Args:
        planes: [B, 3, R, R, CHANNELS]. Plane a lies across axis a, with its rows along the next axis.
        lines: [B, 3, L, CHANNELS]. The first and last texels of both lie on the box's faces.
    """
    points = points.detach().clamp(-0.5, 0.5)
    if not planes.is_cpu:
        return features_reference(planes, lines, points)
    return _Features.apply(planes.contiguous(), lines.contiguous(), points.contiguous())


def features_reference(planes: Tensor, lines: Tensor, points: Tensor) -> Tensor:
    """The same in plain torch, which is what GPUs run."""

    def sample(images: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
        grid = 2 * torch.stack([columns, rows], 3).transpose(1, 2).flatten(0, 1)[:, None]
        found = F.grid_sample(images.flatten(0, 1).permute(0, 3, 1, 2), grid, align_corners=True)
        return found[:, :, 0].unflatten(0, (-1, 3)).permute(0, 3, 1, 2)

    across = sample(planes, points.roll(-2, 2), points.roll(-1, 2)).flatten(2)
    return torch.cat([across, sample(lines[:, :, None], points, 0 * points).sum(2)], 2)


class _Features(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, planes: Tensor, lines: Tensor, points: Tensor) -> Tensor:
        ctx.points, ctx.shapes = points.numpy(), (planes.shape, lines.shape)
        return torch.from_numpy(_gather(planes.detach().numpy(), lines.detach().numpy(), ctx.points))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        planes, lines = map(torch.zeros, ctx.shapes)
        _scatter(planes.numpy(), lines.numpy(), ctx.points, grad.contiguous().numpy())
        return planes, lines, None


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _texel(position: np.float32, size: int) -> tuple[np.uint64, np.float32]:
    """The texel before a position, even for NaN, and the share of the way to the next."""
    x = (position + np.float32(0.5)) * np.float32(size - 1)
    before = min(max(int(x), 0), size - 2)
    return np.uint64(before), x - np.float32(before)


@njit(cache=True, nogil=True, fastmath=True)
def _gather(planes: np.ndarray, lines: np.ndarray, points: np.ndarray) -> np.ndarray:
    found = np.empty((*points.shape[:2], FEATURES), np.float32)
    for b in range(points.shape[0]):
        for n in range(points.shape[1]):
            for c in range(CHANNELS):
                found[b, n, 3 * CHANNELS + c] = 0
            for a in range(3):
                i, s = _texel(points[b, n, (a + 1) % 3], planes.shape[2])
                j, t = _texel(points[b, n, (a + 2) % 3], planes.shape[2])
                k, u = _texel(points[b, n, a], lines.shape[2])
                for c in range(CHANNELS):
                    low = (ONE - t) * planes[b, a, i, j, c] + t * planes[b, a, i, j + NEXT, c]
                    high = (ONE - t) * planes[b, a, i + NEXT, j, c] + t * planes[b, a, i + NEXT, j + NEXT, c]
                    found[b, n, a * CHANNELS + c] = (ONE - s) * low + s * high
                    found[b, n, 3 * CHANNELS + c] += (ONE - u) * lines[b, a, k, c] + u * lines[b, a, k + NEXT, c]
    return found


@njit(cache=True, nogil=True, fastmath=True)
def _scatter(planes: np.ndarray, lines: np.ndarray, points: np.ndarray, grad: np.ndarray) -> None:
    for b in range(points.shape[0]):
        for n in range(points.shape[1]):
            for a in range(3):
                i, s = _texel(points[b, n, (a + 1) % 3], planes.shape[2])
                j, t = _texel(points[b, n, (a + 2) % 3], planes.shape[2])
                k, u = _texel(points[b, n, a], lines.shape[2])
                for c in range(CHANNELS):
                    across, along = grad[b, n, a * CHANNELS + c], grad[b, n, 3 * CHANNELS + c]
                    planes[b, a, i, j, c] += across * (ONE - s) * (ONE - t)
                    planes[b, a, i, j + NEXT, c] += across * (ONE - s) * t
                    planes[b, a, i + NEXT, j, c] += across * s * (ONE - t)
                    planes[b, a, i + NEXT, j + NEXT, c] += across * s * t
                    lines[b, a, k, c] += along * (ONE - u)
                    lines[b, a, k + NEXT, c] += along * u
