"""The moving average of weights that GET3D and TAPS3D's authors sample from."""

from collections.abc import Sequence

import torch
from torch import Tensor

RAMP = 0.05  # the half-life is at most this share of the images seen, so that a short run is not held back


class MovingAverage:
    def __init__(self, weights: Sequence[Tensor], half_life: int, batch: int) -> None:
        """`half_life` counts images, of which a step sees `batch`. With 0, the average is the latest weights."""
        self._weights, self._half_life, self._batch = list(weights), half_life, batch
        self.means = [weight.detach().clone() for weight in weights]

    @torch.no_grad()
    def update(self, step: int) -> None:
        half_life = min(self._half_life, RAMP * step * self._batch)
        torch._foreach_lerp_(self.means, self._weights, 1 - 0.5 ** (self._batch / max(half_life, 1e-8)))

    @torch.no_grad()
    def adopt(self) -> None:
        torch._foreach_copy_(self._weights, self.means)
