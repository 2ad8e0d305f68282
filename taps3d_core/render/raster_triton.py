"""The twins, for CUDA, of `nearest_faces` and `outline_edges`. A lane takes a triangle, since ours are pixel-sized."""

import torch
import triton
import triton.language as tl
from torch import Tensor

BLOCK = 128


def nearest_faces(clip: Tensor, faces: Tensor, size: int) -> Tensor:
    # Depth lies above face in a key, so the least is the nearest.
    keys, grid = torch.full([len(clip), size, size], 2**63 - 1, device=clip.device), (triton.cdiv(len(faces), BLOCK),)
    _draw[grid](clip.contiguous(), faces.contiguous(), keys, len(faces), clip.shape[1], size, BLOCK)
    return keys.view(torch.int32)[..., ::2]


def outline_edges(x: Tensor, y: Tensor, faces: Tensor, covered: Tensor) -> Tensor:
    keys, grid = torch.full(covered.shape, -1, device=x.device), (triton.cdiv(faces.numel(), BLOCK),)
    _reach[grid](x, y, faces.contiguous(), covered.byte(), keys, faces.numel(), x.shape[1], covered.shape[1], BLOCK)
    return keys.view(torch.int32)[..., ::2]


@triton.jit
def _corner(clip: tl.tensor, at: tl.tensor, real: tl.tensor, size: tl.tensor) -> tuple:
    """Column and row in 256ths of a pixel, depth, and whether it lies before the camera."""
    vertex = clip + 4 * tl.load(at, real, 0)
    w = tl.load(vertex + 3)
    x = tl.floor((tl.load(vertex) / w + 1) * size * 128 - 127.5).to(tl.int64)
    y = tl.floor((tl.load(vertex + 1) / w + 1) * size * 128 - 127.5).to(tl.int64)
    return x, y, tl.load(vertex + 2) / w, w > 0


@triton.jit(do_not_specialize=["count", "vertices"])
def _draw(
    clip: tl.tensor,
    faces: tl.tensor,
    keys: tl.tensor,
    count: tl.tensor,
    vertices: tl.tensor,
    size: tl.tensor,
    block: tl.constexpr,
) -> None:
    face = tl.program_id(0) * block + tl.arange(0, block)
    picture = keys + (tl.load(faces + 3 * face, face < count, 0) // vertices).to(tl.int64) * size * size
    xa, ya, za, a_ahead = _corner(clip, faces + 3 * face, face < count, size)
    xb, yb, zb, b_ahead = _corner(clip, faces + 3 * face + 1, face < count, size)
    xc, yc, zc, c_ahead = _corner(clip, faces + 3 * face + 2, face < count, size)
    left = tl.maximum((tl.minimum(tl.minimum(xa, xb), xc) + 255) >> 8, 0)
    top = tl.maximum((tl.minimum(tl.minimum(ya, yb), yc) + 255) >> 8, 0)
    right = tl.minimum(tl.maximum(tl.maximum(xa, xb), xc) >> 8, size - 1)
    bottom = tl.minimum(tl.maximum(tl.maximum(ya, yb), yc) >> 8, size - 1)
    area = (xb - xa) * (yc - ya) - (xc - xa) * (yb - ya)
    drawn = (face < count) & a_ahead & b_ahead & c_ahead & (area != 0) & (left <= right)
    sign, column, row = tl.where(area > 0, 1, -1), left, tl.where(drawn, top, bottom + 1)
    scale = 1 / tl.maximum(tl.abs(area), 1).to(tl.float32)
    while tl.max((row <= bottom).to(tl.int32), 0) > 0:
        x, y = column * 256, row * 256
        wa = sign * ((xb - x) * (yc - y) - (xc - x) * (yb - y))
        wb = sign * ((xc - x) * (ya - y) - (xa - x) * (yc - y))
        wc = tl.abs(area) - wa - wb
        inside = (row <= bottom) & (wa >= 0) & (wb >= 0) & (wc >= 0)
        depth = tl.where(inside, zc + (wa.to(tl.float32) * (za - zc) + wb.to(tl.float32) * (zb - zc)) * scale, 0.0)
        key = ((tl.clamp(depth, -1.0, 1.0) * 1073741824.0).to(tl.int64) << 32) + face
        tl.atomic_min(picture + row * size + column, key, inside, sem="relaxed")
        row = tl.where(column < right, row, row + 1)
        column = tl.where(column < right, column + 1, left)


@triton.jit(do_not_specialize=["count", "vertices"])
def _reach(
    x: tl.tensor,
    y: tl.tensor,
    faces: tl.tensor,
    covered: tl.tensor,
    keys: tl.tensor,
    count: tl.tensor,
    vertices: tl.tensor,
    size: tl.tensor,
    block: tl.constexpr,
) -> None:
    edge = tl.program_id(0) * block + tl.arange(0, block)
    a, b = tl.load(faces + edge, edge < count, 0), tl.load(faces + edge - edge % 3 + (edge + 1) % 3, edge < count, 0)
    xa, xb, ya, yb = tl.load(x + a), tl.load(x + b), tl.load(y + a), tl.load(y + b)
    start = (a // vertices).to(tl.int64) * size * size
    row = tl.maximum(tl.ceil(tl.minimum(ya, yb)).to(tl.int32), 0)
    end = tl.minimum(tl.ceil(tl.maximum(ya, yb)).to(tl.int32), size)
    slope = (xb - xa) / tl.where(row < end, yb - ya, 1.0)
    while tl.max(end - row, 0) > 0:
        crossing = xa + (row - ya) * slope
        left = tl.floor(crossing).to(tl.int32)
        within, at = (row < end) & (left >= 0) & (left < size - 1), start + row * size + left
        here, after = tl.load(covered + at, within, 0), tl.load(covered + at + 1, within, 0)
        distance = tl.where(here != 0, crossing - left, left + 1 - crossing)
        key = ((distance * 1073741824.0).to(tl.int64) << 32) + edge
        tl.atomic_max(keys + at, key, within & (here != after), sem="relaxed")
        row += 1
