"""The rasteriser for vertices that live on a device: nvdiffrast on CUDA where it is installed, else our own."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from taps3d_core.render.raster import Fragments, rasterize


def rasterize_tensor(clip: Tensor, faces: np.ndarray, size: int) -> Fragments:
    """As `rasterize`, for float32 clip-space positions [V, 4] on any device."""
    if not (clip.is_cuda and len(faces) and find_spec("nvdiffrast")):
        return rasterize(clip.cpu().numpy(), faces, size)
    triangles = torch.from_numpy(faces).to(clip.device)
    image, _ = import_module("nvdiffrast.torch").rasterize(
        _context(clip.device), clip[None].contiguous(), triangles, [size, size], grad_db=False
    )
    return fragments_of(image[0], clip, triangles)


def fragments_of(image: Tensor, clip: Tensor, faces: Tensor) -> Fragments:
    """Read nvdiffrast's output [H, W, 4]: the weights of corners 0 and 1, depth, and the face's number from 1."""
    pixel = image[..., 3].flatten().nonzero()[:, 0]
    u, v, _, number = image.flatten(0, 1)[pixel].T
    face = number.int() - 1
    front = clip[:, [0, 1, 3]][faces].det()[face] < 0  # rows run downwards, which mirrors the winding
    return Fragments(*(x.cpu().numpy() for x in (pixel.int(), face, torch.stack([u, v, 1 - u - v], 1), front)))


@cache
def _context(device: torch.device) -> Any:
    return import_module("nvdiffrast.torch").RasterizeCudaContext(device)
