"""A head's outputs at 3D points, from three planes and three lines that span a box. Lines place upright faces finely.

A CPU takes a few points at a time from the lookup through the last layer, so that nothing between leaves its cache.
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from torch import Tensor, nn
from torch.nn import functional as F

CHANNELS = 8  # one machine word of floats
FEATURES = 4 * CHANNELS  # each plane's, and the sum of the lines'
TILE = 128  # points at a time
ONE = np.float32(1)


def head(width: int, outputs: int) -> nn.Sequential:
    first, second, last = nn.Linear(FEATURES, width), nn.Linear(width, width), nn.Linear(width, outputs)
    return nn.Sequential(first, nn.ReLU(True), second, nn.ReLU(True), last)


def decoded(layers: nn.Module, planes: Tensor, lines: Tensor, points: Tensor) -> Tensor:
    """The outputs [B, N, K] of a `head` at points [B, N, 3] in -0.5..0.5, which get no gradient.

    Args:
        planes: [B, 3, R, R, CHANNELS]. Plane a lies across axis a, with its rows along the next axis.
        lines: [B, 3, L, CHANNELS]. The first and last texels of both lie on the box's faces.
    """
    if not planes.is_cpu:
        return layers(features(planes, lines, points.detach()))
    return _Decoded.apply(points.detach().contiguous(), planes.contiguous(), lines.contiguous(), *layers.parameters())


def features(planes: Tensor, lines: Tensor, points: Tensor) -> Tensor:
    """What a head takes [B, N, FEATURES], in plain torch."""

    def sample(images: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
        grid = 2 * torch.stack([columns, rows], 3).transpose(1, 2).flatten(0, 1)[:, None]
        found = F.grid_sample(images.flatten(0, 1).permute(0, 3, 1, 2), grid, "bilinear", "border", True)
        return found[:, :, 0].unflatten(0, (-1, 3)).permute(0, 3, 1, 2)

    across = sample(planes, points.roll(-2, 2), points.roll(-1, 2)).flatten(2)
    return torch.cat([across, sample(lines[:, :, None], points, 0 * points).sum(2)], 2)


class _Decoded(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        points, planes, lines, *weights = ctx.arrays = [tensor.detach().numpy() for tensor in inputs]
        return torch.from_numpy(_forward(points, planes, lines, tuple(weights)))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (points, planes, lines, *weights), found = ctx.arrays, tuple(map(np.zeros_like, ctx.arrays[1:]))
        _backward(points, planes, lines, tuple(weights), grad.contiguous().numpy(), found)
        return None, *map(torch.from_numpy, found)


def _texel_adder(_context: Any, target: Any, to: Any, source: Any, at: Any, share: Any) -> tuple:
    """`target += share * source`, for the CHANNELS numbers from two flat indices on. Numba would take them singly."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        texel = ir.VectorType(ir.FloatType(), CHANNELS)
        starts = (context.make_array(signature.args[n])(context, builder, values[n]).data for n in (0, 2))
        into, out_of = (
            builder.bitcast(builder.gep(start, [index]), texel.as_pointer())
            for start, index in zip(starts, values[1::2], strict=True)
        )
        shares = texel(None)
        for channel in range(CHANNELS):
            shares = builder.insert_element(shares, values[4], ir.IntType(32)(channel))
        change = builder.fmul(shares, builder.load(out_of, align=4))
        builder.store(builder.fadd(builder.load(into, align=4), change), into, align=4)

    return types.none(target, types.intp, source, types.intp, types.float32), build


_add_texel: Any = intrinsic(_texel_adder)


@njit(cache=True, nogil=True, inline="always")
def _texel(position: np.float32, size: int) -> tuple[int, np.float32]:
    """The texel before a position, even for NaN, and the share of the way to the next."""
    x = min(max(position + np.float32(0.5), np.float32(0)), ONE) * np.float32(size - 1)
    before = min(max(int(x), 0), size - 2)
    return before, x - np.float32(before)


@njit(cache=True, nogil=True)
def _look_up(points: np.ndarray, planes: np.ndarray, lines: np.ndarray, rows: np.ndarray, back: bool) -> None:
    """Add one shape's features at the points to `rows` [N, FEATURES], or else add those `back` to its texels."""
    size, length = planes.shape[1], lines.shape[1]
    for n in range(len(points)):
        for a in range(3):
            (i, s), (j, t) = _texel(points[n, (a + 1) % 3], size), _texel(points[n, (a + 2) % 3], size)
            k, u = _texel(points[n, a], length)
            across, along = n * FEATURES + a * CHANNELS, n * FEATURES + 3 * CHANNELS
            for tap in range(4):
                at = ((a * size + i + tap // 2) * size + j + tap % 2) * CHANNELS
                share = (s if tap // 2 else ONE - s) * (t if tap % 2 else ONE - t)
                _add_texel(planes, at, rows, across, share) if back else _add_texel(rows, across, planes, at, share)
            for tap in range(2):
                at, share = (a * length + k + tap) * CHANNELS, u if tap else ONE - u
                _add_texel(lines, at, rows, along, share) if back else _add_texel(rows, along, lines, at, share)


@njit(cache=True, nogil=True)
def _layer(x: np.ndarray, weight: np.ndarray, bias: np.ndarray, least: float) -> np.ndarray:
    """[outputs, N] from [inputs, N], and no lower than `least`. With points last, every loop runs along them."""
    y, floor = weight @ x, np.float32(least)
    for unit in range(len(y)):
        shift = bias[unit]
        for n in range(y.shape[1]):
            y[unit, n] = floor if y[unit, n] + shift < floor else y[unit, n] + shift
    return y


@njit(cache=True, nogil=True)
def _activations(points: np.ndarray, planes: np.ndarray, lines: np.ndarray, weights: tuple) -> tuple:
    """The features [N, FEATURES] of one shape, and both hidden layers [width, N]."""
    rows = np.zeros((len(points), FEATURES), np.float32)
    _look_up(points, planes, lines, rows, False)
    first = _layer(rows.T, weights[0], weights[1], 0.0)
    return rows, first, _layer(first, weights[2], weights[3], 0.0)


@njit(cache=True, nogil=True)
def _forward(points: np.ndarray, planes: np.ndarray, lines: np.ndarray, weights: tuple) -> np.ndarray:
    found = np.empty((*points.shape[:2], len(weights[5])), np.float32)
    for b in range(len(points)):
        for start in range(0, points.shape[1], TILE):
            second = _activations(points[b, start : start + TILE], planes[b], lines[b], weights)[2]
            outputs = _layer(second, weights[4], weights[5], -np.inf)
            for k in range(len(outputs)):
                for n in range(outputs.shape[1]):
                    found[b, start + n, k] = outputs[k, n]
    return found


@njit(cache=True, nogil=True, fastmath=True)
def _learn(grad: np.ndarray, x: np.ndarray, of_weight: np.ndarray, of_bias: np.ndarray) -> None:
    """Add a layer's gradients, given that of its outputs [outputs, N] and its inputs [inputs, N]."""
    change = grad @ x.T
    for unit in range(len(grad)):
        total = np.float32(0)
        for n in range(grad.shape[1]):
            total += grad[unit, n]
        of_bias[unit] += total
        for column in range(len(x)):
            of_weight[unit, column] += change[unit, column]


@njit(cache=True, nogil=True)
def _before_relu(grad: np.ndarray, active: np.ndarray) -> np.ndarray:
    for unit in range(len(grad)):
        for n in range(grad.shape[1]):
            grad[unit, n] *= np.float32(active[unit, n] > 0)
    return grad


@njit(cache=True, nogil=True)
def _backward(
    points: np.ndarray, planes: np.ndarray, lines: np.ndarray, weights: tuple, grad: np.ndarray, found: tuple
) -> None:
    """Add the gradients of the planes, the lines and the weights to `found`."""
    for b in range(len(points)):
        for start in range(0, points.shape[1], TILE):
            tile, of_outputs = points[b, start : start + TILE], grad[b, start : start + TILE].T
            rows, first, second = _activations(tile, planes[b], lines[b], weights)
            of_second = _before_relu(weights[4].T @ of_outputs, second)
            of_first = _before_relu(weights[2].T @ of_second, first)
            _learn(of_outputs, second, found[6], found[7])
            _learn(of_second, first, found[4], found[5])
            _learn(of_first, rows.T, found[2], found[3])
            _look_up(tile, found[0][b], found[1][b], of_first.T @ weights[0], True)
