"""nvdiffrast in the three roles that it has in GET3D, when `TAPS3D_USE` names it."""

from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor


@cache
def _context(device: torch.device) -> Any:
    return import_module("nvdiffrast.torch").RasterizeCudaContext(device)


class Nvdiffrast:
    """The twin of `differentiable.Raster`."""

    def __init__(self, clip: Tensor, faces: Tensor, size: int) -> None:
        self._library = import_module("nvdiffrast.torch")
        self._clip, self._faces = clip.flatten(0, 1).float().contiguous(), faces.contiguous()
        counts = torch.bincount(faces[:, 0] // clip.shape[1], minlength=len(clip)).cpu()
        ranges = torch.stack([counts.cumsum(0) - counts, counts], 1).int()
        self._seen, _ = self._library.rasterize(
            _context(clip.device), self._clip.detach(), self._faces, [size, size], ranges=ranges, grad_db=False
        )
        self.covered = self._seen[..., 3] > 0

    def interpolate(self, values: Tensor, pixel: Tensor) -> Tensor:
        image, _ = self._library.interpolate(values.float().contiguous(), self._seen, self._faces)
        return image.flatten(0, 2).index_select(0, pixel)

    def antialias(self, image: Tensor) -> Tensor:
        pictures = image.view(*self.covered.shape, -1)
        return self._library.antialias(pictures, self._seen, self._clip, self._faces).flatten(0, 2)
