"""The last entries of a geometry code, its frame: the shape's size and pivot in its collection, and its box's sides.

The other entries give its form within that box. Forms then fill the planes, and the legs of like shapes line up.
Models of format 4 have only the three sides.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

FRAME_DIM = 7
GAIN = 4  # brings the frame to the scale of the other entries
SNAP = 0.04  # a pivot this near to a side of the bounds, or to their middle, lies exactly there


def frame_code(scale: Tensor, pivot: Tensor, shares: Tensor) -> Tensor:
    """The entries [..., FRAME_DIM].

    Args:
        scale: [..., 1], over the collection's usual one.
        pivot: [..., 3], as shares of the shape's bounds.
        shares: [..., 3], the box's sides over the cube's.
    """
    return torch.cat([scale.log(), GAIN * (pivot - 0.5), GAIN * shares.log()], -1)


def scale_of(codes: Tensor) -> Tensor:
    return codes[..., -7].exp()


def pivot_of(codes: Tensor) -> Tensor:
    pivot = codes[..., -6:-3] / GAIN + 0.5
    exact = (2 * pivot).round() / 2
    return exact.where((pivot - exact).abs() < SNAP, pivot)


def sides(codes: Tensor) -> Tensor:
    """The sides [..., 3] that codes [..., D] give, as shares of the cube's. Even a wild code's box stays in view."""
    return (codes[..., -3:] / GAIN).exp().clamp(0.02, 1.25)


def without_box(codes: Tensor) -> Tensor:
    return F.pad(codes[..., :-3], (0, 3))


def resized(codes: Tensor, factor: Tensor) -> Tensor:
    """Codes [B, D] whose boxes are larger by a factor [B], with the same size in their collection's units."""
    return codes + F.pad(
        factor.log()[:, None] * codes.new_tensor([-1, 0, 0, 0, GAIN, GAIN, GAIN]), (codes.shape[1] - FRAME_DIM, 0)
    )


def reshaped(codes: Tensor, factors: Tensor) -> Tensor:
    """Codes [B, D] of shapes that are longer in their collection's units by a factor [B, 3] along each axis."""
    old = sides(codes)
    new = old * factors
    fit = torch.minimum(old.norm(dim=1) / new.norm(dim=1), old.amax(1).clamp(min=0.96) / new.amax(1))
    return resized(codes + F.pad(GAIN * factors.log(), (codes.shape[1] - 3, 0)), fit)


def stretched(codes: Tensor, amount: float | Tensor) -> Tensor:
    """Codes [B, D] with each side changed at random by up to twice this share, and the diagonal kept where it fits."""
    old = sides(codes)
    new = old * (amount * torch.empty_like(old).uniform_(-2, 2)).exp()
    scale = torch.minimum(old.norm(dim=1) / new.norm(dim=1), 0.96 / new.amax(1))
    return torch.cat([codes[:, :-3], GAIN * (new * scale[:, None]).log()], 1)
