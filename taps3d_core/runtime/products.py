"""A frozen linear layer, by the fastest library that torch holds."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F


class _OneDnnLinear(torch.autograd.Function):
    """A frozen layer. torch gives float32 products to MKL, which on AMD processors runs at half of oneDNN's speed."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.weight = weight
        return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, bias, "none", [], "")

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _OneDnnLinear.apply(grad, ctx.weight.T, None), None, None


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    large = x.numel() >= 32 * x.shape[-1]
    if large and x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        return _OneDnnLinear.apply(x, weight, bias)
    return F.linear(x, weight, bias)
