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
    if planes.device.type != "cpu":
        return lookup_reference(planes.float(), points)
    return _Lookup.apply(planes.permute(0, 2, 3, 1).float().contiguous(), points.contiguous())


def lookup_reference(planes: Tensor, points: Tensor) -> Tensor:
    """The same in plain torch, which is what GPUs run."""
    grids = torch.stack([points[..., list(axes)] for axes in PLANE_AXES], 1).flatten(0, 1)[:, None]
    features = F.grid_sample(planes.unflatten(1, (3, -1)).flatten(0, 1), grids, align_corners=False)
    return features[:, :, 0].unflatten(0, (-1, 3)).sum(1).transpose(1, 2)


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, planes: Tensor, points: Tensor) -> Tensor:
        ctx.points, ctx.shape = points.numpy(), planes.shape
        features = torch.zeros(*points.shape[:2], planes.shape[3] // 3)
        _transfer(planes.detach().numpy(), ctx.points, features.numpy(), False)
        return features

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        planes = torch.zeros(ctx.shape)
        _transfer(planes.numpy(), ctx.points, grad.contiguous().numpy(), True)
        return planes, None


@njit(cache=True, nogil=True, fastmath=True)
def _transfer(planes: np.ndarray, points: np.ndarray, features: np.ndarray, backward: bool) -> None:
    """Add planes [B, R, R, 3 C] into features [B, N, C], or the other way with the same weights."""
    size, channels = planes.shape[1], np.uint64(features.shape[2])
    texels, values = planes.reshape(-1), features.reshape(-1)
    for b in range(points.shape[0]):
        for n in range(points.shape[1]):
            value = np.uint64(b * points.shape[1] + n) * channels  # unsigned indices let the loops vectorise
            for plane in range(3):
                x = ((points[b, n, PLANE_AXES[plane][0]] + 1) * size - 1) / 2
                y = ((points[b, n, PLANE_AXES[plane][1]] + 1) * size - 1) / 2
                left, top = int(x + 1) - 1, int(y + 1) - 1
                for row in range(max(top, 0), min(top + 2, size)):
                    for column in range(max(left, 0), min(left + 2, size)):
                        weight = np.float32((1 - abs(x - column)) * (1 - abs(y - row)))
                        texel = np.uint64(((b * size + row) * size + column) * 3 + plane) * channels
                        if backward:
                            for c in range(channels):
                                texels[texel + c] += weight * values[value + c]
                        else:
                            for c in range(channels):
                                values[value + c] += weight * texels[texel + c]
