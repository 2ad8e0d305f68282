"""The compact backbone's texture code: a row of numbers for each of a shape's paints.

A paint has a colour and a finish, and shows some share of the pattern that belongs to its shape. It may have a grain,
and a motif.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.runtime.device import constant

GRAINS = 6  # tiles that a model learns
MOTIFS = ("striped", "checked", "dotted")
COLOR, FINISH, PATTERN = slice(0, 3), slice(3, 5), slice(5, 6)
GRAIN, MOTIF = slice(6, 6 + GRAINS), slice(6 + GRAINS, 6 + GRAINS + len(MOTIFS))
CENTRE = np.array([0.5, 0.5, 0.5, 0.7, 0, 0, *[0] * (GRAINS + len(MOTIFS))], np.float32)
SPREAD = np.array([0.3, 0.3, 0.3, 0.5, 0.7, 0.7, *[0.04] * GRAINS, *[0.5] * len(MOTIFS)], np.float32)
PAINT_DIM = len(CENTRE)
NEAR_OWN = 0.1  # a colour this near to one of the collection's becomes that
SAME_COLOR = 0.06  # and two of a shape's that are this near become one
LEAST_GRAIN = 0.008  # of the brightness
METAL = (0.35, 1.0)  # a finish that any collection's shapes can be asked for


def texture_code(paints: np.ndarray) -> np.ndarray:
    """Paints [..., K, PAINT_DIM] as codes [..., K * PAINT_DIM] of about unit scale."""
    return ((paints - CENTRE) / SPREAD).reshape(*paints.shape[:-2], -1).astype(np.float32)


def paints_of(codes: Tensor) -> Tensor:
    """The inverse of `texture_code`."""
    return codes.unflatten(-1, (-1, PAINT_DIM)) * constant(SPREAD, codes) + constant(CENTRE, codes)


def settled_paints(codes: Tensor, palette: Tensor, own_colors: bool) -> Tensor:
    """Texture codes [B, D] drawn to the collection's colours and finishes [P, 5], with faint patterns taken away."""
    paints = paints_of(codes)
    distance, nearest = torch.cdist(paints[..., COLOR], palette[:, COLOR]).min(2)
    color = palette[nearest, COLOR].where((distance < NEAR_OWN)[..., None] | own_colors, paints[..., COLOR])
    color = color.take_along_dim((torch.cdist(color, color) < SAME_COLOR).byte().argmax(2)[..., None], 1)
    finishes = torch.cat([palette[:, FINISH], palette.new_tensor([METAL])])
    finish = finishes[torch.cdist(paints[..., FINISH], finishes).argmin(2)]
    pattern = (4 * paints[..., PATTERN]).round().clamp(0, 4) / 4
    strength, tile = paints[..., GRAIN].max(2)
    grain = F.one_hot(tile, GRAINS) * F.threshold(strength, LEAST_GRAIN, 0)[..., None]
    strength, motif = paints[..., MOTIF].max(2)
    motifs = F.one_hot(motif, len(MOTIFS)) * (strength > 0.5)[..., None]
    return codes.new_tensor(texture_code(torch.cat([color, finish, pattern, grain, motifs], 2).cpu().numpy()))
