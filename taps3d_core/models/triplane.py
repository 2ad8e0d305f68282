"""Features at 3D points: the sum of bilinear lookups in three planes."""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn import functional as F

PLANE_AXES = ((0, 1), (1, 2), (0, 2))  # the axes along each plane's columns and rows


def lookup(planes: Tensor, points: Tensor) -> Tensor:
    """Features [B, N, C] from planes [B, 3 C, R, R] at points [B, N, 3] in -1..1. Points get no gradient."""
    points = points.detach().float().clamp(-1, 1)
    if not planes.is_cpu:
        return lookup_reference(planes.float(), points)
    return _Lookup.apply(planes.permute(0, 2, 3, 1).float().contiguous(), points.contiguous())


def lookup_reference(planes: Tensor, points: Tensor) -> Tensor:
    """The same in plain torch, which is what GPUs run."""
    pairs = [torch.stack([points[..., column], points[..., row]], 2) for column, row in PLANE_AXES]
    grids = torch.stack(pairs, 1).flatten(0, 1)[:, None]
    features = F.grid_sample(planes.unflatten(1, (3, -1)).flatten(0, 1), grids, align_corners=False)
    return features[:, :, 0].unflatten(0, (-1, 3)).sum(1).transpose(1, 2)


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, planes: Tensor, points: Tensor) -> Tensor:
        ctx.points, ctx.shape = points.numpy(), planes.shape
        return torch.from_numpy(_gather(planes.detach().numpy(), ctx.points))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        planes = torch.zeros(ctx.shape)
        _scatter(planes.numpy(), ctx.points, grad.contiguous().numpy())
        return planes, None


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _neighbours(position: np.float32, size: int) -> tuple:
    """The two texels around a position in -1..1, and their weights, which are zero beyond the border."""
    x = (position + np.float32(1)) * np.float32(size / 2) + np.float32(0.5)
    after = min(max(int(x), 0), size)  # even for NaN
    share = x - np.float32(after)
    weights = (np.float32(1) - share) * np.float32(after > 0), share * np.float32(after < size)
    return np.uint64(max(after - 1, 0)), np.uint64(min(after, size - 1)), weights[0], weights[1]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _taps(column: tuple, row: tuple, start: np.uint64, size: np.uint64, stride: np.uint64) -> tuple:
    """Where four texels begin in the flattened planes, and their weights. Unsigned indices let loops vectorise."""
    upper, lower = start + row[0] * size * stride, start + row[1] * size * stride
    left, right = column[0] * stride, column[1] * stride
    weights = row[2] * column[2], row[2] * column[3], row[3] * column[2], row[3] * column[3]
    return (upper + left, upper + right, lower + left, lower + right), weights


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _point_taps(points: np.ndarray, b: int, n: int, size: int, channels: np.uint64) -> tuple:
    x, y, z = _neighbours(points[b, n, 0], size), _neighbours(points[b, n, 1], size), _neighbours(points[b, n, 2], size)
    side, stride = np.uint64(size), np.uint64(3) * channels
    start = np.uint64(b) * side * side * stride
    return (
        _taps(x, y, start, side, stride),
        _taps(y, z, start + channels, side, stride),
        _taps(x, z, start + channels + channels, side, stride),
    )


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _blend(texels: np.ndarray, taps: tuple, c: int) -> np.float32:
    at, w = taps
    return w[0] * texels[at[0] + c] + w[1] * texels[at[1] + c] + w[2] * texels[at[2] + c] + w[3] * texels[at[3] + c]


@njit(cache=True, nogil=True, fastmath=True)
def _gather(planes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Features [B, N, C] from planes [B, R, R, 3 C]."""
    texels, channels = planes.reshape(-1), np.uint64(planes.shape[3] // 3)
    features = np.empty((*points.shape[:2], planes.shape[3] // 3), np.float32)
    for b in range(points.shape[0]):
        for n in range(points.shape[1]):
            xy, yz, xz = _point_taps(points, b, n, planes.shape[1], channels)
            for c in range(channels):
                features[b, n, c] = _blend(texels, xy, c) + _blend(texels, yz, c) + _blend(texels, xz, c)
    return features


@njit(cache=True, nogil=True, fastmath=True)
def _scatter(planes: np.ndarray, points: np.ndarray, features: np.ndarray) -> None:
    """Add features into planes with the same weights. Most of a mesh's points have no gradient, and are skipped."""
    texels, channels = planes.reshape(-1), np.uint64(planes.shape[3] // 3)
    for b in range(points.shape[0]):
        for n in range(points.shape[1]):
            used = False
            for c in range(channels):
                used |= features[b, n, c] != 0
            if used:
                for at, weights in _point_taps(points, b, n, planes.shape[1], channels):
                    for tap in range(4):
                        for c in range(channels):
                            texels[at[tap] + c] += weights[tap] * features[b, n, c]
