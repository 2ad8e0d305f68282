"""The last three entries of a boxed generator's geometry code, which give the sides of the shape's box.

The other entries give its form within that box. Forms then fill the planes, and the legs of like shapes line up.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

GAIN = 4  # brings the logarithms of the sides to the scale of the other entries


def box_code(shares: Tensor) -> Tensor:
    """The entries [..., 3] for sides given as shares of the cube's."""
    return GAIN * shares.log()


def sides(codes: Tensor) -> Tensor:
    """The sides [..., 3] that codes [..., D] give, as shares of the cube's. Even a wild code's box stays in view."""
    return (codes[..., -3:] / GAIN).exp().clamp(0.02, 1.25)


def without_box(codes: Tensor) -> Tensor:
    return F.pad(codes[..., :-3], (0, 3))


def stretched(codes: Tensor, amount: float) -> Tensor:
    """Codes [B, D] with each side changed at random by up to twice this share, and the diagonal kept where it fits."""
    old = sides(codes)
    new = old * torch.empty_like(old).uniform_(-2 * amount, 2 * amount).exp()
    scale = torch.minimum(old.norm(dim=1) / new.norm(dim=1), 1 / new.amax(1))
    return torch.cat([codes[:, :-3], box_code(new * scale[:, None])], 1)
