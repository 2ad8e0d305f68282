"""Colour that is finer than a paint: each shape's own pattern, the collection's tileable grains, and three motifs.

All are pictures laid on a surface along the axis that it most faces.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.models.palette import GRAINS
from taps3d_core.render.shading import LUMA, TILE, TILE_SIDE
from taps3d_core.runtime.device import constant

PICTURES = 12
REPEAT, DOT = 0.14, 0.26  # the length over which a motif repeats, and a dot's radius as a share of that
ACROSS = ((2, 1), (2, 0), (0, 1))  # the axes along the columns and the rows of a picture that lies across each


def facing(normals: Tensor) -> Tensor:
    """The side [...] of a box that normals [..., 3] most face: +X, +Y, +Z, -X, -Y or -Z."""
    return torch.cat([normals, -normals], -1).argmax(-1)


def towards(vectors: Tensor, side: Tensor) -> Tensor:
    """The components [...] of vectors [..., 3] towards their sides [...]."""
    return torch.cat([vectors, -vectors], -1).gather(-1, side[..., None])[..., 0]


def flattened(points: Tensor, side: Tensor) -> Tensor:
    """Points [..., 3] as seen from their sides [...], as columns and rows [..., 2]."""
    return points.gather(-1, constant(ACROSS * 2, side)[side])


def on_sides(pictures: Tensor, points: Tensor, side: Tensor, far: Tensor) -> Tensor:
    """Values [B, N, 3] of pictures, one above another [B, 3, PICTURES * P, P], at points [B, N, 3] in -0.5..0.5.

    Each side has a second picture for the `far` half of the box, so that a cup's inside is not painted as its outside.
    """
    edge = 0.5 - 0.5 / pictures.shape[3]
    column, row = flattened(points, side).clamp(-edge, edge).unbind(2)
    grid = 2 * torch.stack([column, (row + 0.5 + side + 6 * far) / PICTURES - 0.5], 2)
    return F.grid_sample(pictures, grid[:, None], align_corners=False)[:, :, 0].mT


def with_motifs(colors: Tensor, points: Tensor, side: Tensor, strengths: Tensor) -> Tensor:
    """Colours [B, N, 3] under as much [B, N, 3] of each of `MOTIFS`, in white or, on a pale colour, in dark gray."""
    cell = (flattened(points, side) / REPEAT + 0.5) % 1 - 0.5
    marks = torch.stack([cell[..., 0].abs() < 0.2, (cell > 0).sum(2) == 1, cell.norm(dim=2) < DOT], 2)
    ink = torch.where(colors @ constant(LUMA, colors) > 0.72, 0.2, 0.94)[..., None].expand_as(colors)
    return colors.lerp(ink, (strengths * marks).sum(2, True).clamp(0, 1))


class Patterns(nn.Module):
    """Fitted in closed form, so its weights are buffers."""

    mixing: Tensor  # [H, rank], from a shape's hidden units
    basis: Tensor  # [rank, 3, PICTURES * P, P], offsets from a paint's colour
    grains: Tensor  # [2, GRAINS, TILE, TILE]: what is too fine for a pattern to hold, and the rest

    def __init__(self, hidden: int, rank: int, size: int) -> None:
        super().__init__()
        self.register_buffer("mixing", torch.zeros(hidden, rank))
        self.register_buffer("basis", torch.zeros(rank, 3, PICTURES * size, size, dtype=torch.float16))
        self.register_buffer("grains", torch.zeros(2, GRAINS, TILE, TILE))

    def pictures(self, hidden: Tensor) -> Tensor:
        """The patterns [B, 3, PICTURES * P, P] of shapes with these hidden units [B, H]."""
        mixed = (hidden.detach() @ self.mixing).half() @ self.basis.flatten(1)
        return mixed.float().unflatten(1, self.basis.shape[1:])

    def grain(self, points: Tensor, side: Tensor, strengths: Tensor, coarse: Tensor) -> Tensor:
        """The change in brightness [B, N, 1], given each grain's strength [B, N, GRAINS] and its coarse share."""
        wrapped = F.pad(self.grains.flatten(0, 1)[None], (0, 1, 0, 1), "circular")
        grid = 2 * (flattened(points, side) / TILE_SIDE % 1) - 1
        fine, rest = F.grid_sample(wrapped, grid[None], align_corners=True)[0].permute(1, 2, 0).chunk(2, 2)
        return (strengths * fine.addcmul(rest, coarse)).sum(2, keepdim=True)
