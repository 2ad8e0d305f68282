"""StyleGAN2's layers, with the names and maths that GET3D's checkpoints assume."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.runtime.device import constant

BLUR = np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 16
CLAMP = 256
GAIN, SLOPE = math.sqrt(2), 0.2  # of the leaky ReLU


def activate(x: Tensor) -> Tensor:
    return F.leaky_relu(x, SLOPE) * GAIN


def clamped(x: Tensor) -> Tensor:
    """Within StyleGAN2's limit. Few networks ever reach it, and on a CPU looking costs less than clamping."""
    if x.is_cpu and max(abs(end) for end in x.detach().as_strided([x.numel()], [1]).aminmax()) < CLAMP:
        return x
    return F.hardtanh(x, -CLAMP, CLAMP)


def rms_normalize(x: Tensor) -> Tensor:
    return x * (x.square().mean(-1, keepdim=True) + 1e-8).rsqrt()


def upsample(x: Tensor) -> Tensor:
    """Double [B, C, H, W] bilinearly, with zeros beyond the border."""
    with torch.autocast(x.device.type, enabled=False):  # CPUs have a fast kernel for this in float32 alone
        x = x.float()
        return F.conv_transpose2d(x, _blur_kernel(x), stride=2, padding=1, groups=x.shape[1])


def _blur_kernel(x: Tensor) -> Tensor:
    return constant(BLUR, x).repeat(x.shape[1], 1, 1, 1)


def waves(channels: int, size: int) -> Tensor:
    """Plane waves [1, size, size, channels] of the frequencies that this size adds, mostly along rows or columns."""
    texels = torch.stack(torch.meshgrid([torch.arange(size)] * 2, indexing="ij"), -1).float()
    angle = torch.arange(channels) % 2 * math.pi / 2 + (torch.rand(channels) < 0.25) * torch.rand(channels) * math.pi
    frequency = (0.4 + 1.2 * torch.rand(channels)) * torch.stack([angle.cos(), angle.sin()])
    return 0.5 * torch.sin(texels @ frequency + 2 * math.pi * torch.rand(channels))[None]


class _ScaleShift(torch.autograd.Function):
    """x [B, N, C] times a scale [B, 1, C], plus any shift [1, N, C]. A CPU sums the gradients faster as products."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, scale: Tensor, shift: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, scale)
        return x * scale if shift is None else torch.addcmul(shift, x, scale)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        (x, scale), (batch, texels, _), grad = ctx.saved_tensors, grad.shape, grad.contiguous()
        of_shift = (grad.new_ones(1, batch) @ grad.flatten(1)).view(1, texels, -1) if ctx.needs_input_grad[2] else None
        return grad * scale, grad.new_ones(batch, 1, texels) @ (grad * x), of_shift


def scale_shift(x: Tensor, scale: Tensor, shift: Tensor | None = None) -> Tensor:
    """Images [B, C, H, W] times a scale [B, C], plus any shift [1, H, W, C]."""
    terms = scale.to(x.dtype)[:, None], None if shift is None else shift.to(x.dtype).flatten(1, 2)
    return _ScaleShift.apply(x.permute(0, 2, 3, 1).flatten(1, 2), *terms).unflatten(1, x.shape[2:]).permute(0, 3, 1, 2)


class Dense(nn.Module):
    """A linear layer with an equalised learning rate."""

    def __init__(self, inputs: int, outputs: int, multiplier: float = 1, bias: float = 0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) / multiplier)
        self.bias = nn.Parameter(torch.full([outputs], float(bias)))
        self.multiplier = multiplier

    def forward(self, x: Tensor) -> Tensor:
        scale = self.multiplier / math.sqrt(self.weight.shape[1])
        return torch.addmm(self.bias, x, self.weight.T, beta=self.multiplier, alpha=scale)


class Modulated(nn.Module):
    """A layer whose input channels are scaled by a style, itself an affine map of w."""

    def __init__(self, inputs: int, outputs: int, w_dim: int, *kernel: int) -> None:
        super().__init__()
        self.affine = Dense(w_dim, inputs, bias=1)
        self.weight = nn.Parameter(torch.randn(outputs, inputs, *kernel))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def style(self, w: Tensor) -> Tensor:
        """[B, inputs], in float32 even under autocast, since small moves in w must show."""
        with torch.autocast(w.device.type, enabled=False):
            return self.affine(w)

    def demodulation(self, style: Tensor) -> Tensor:
        """The factors [B, outputs] that give each output's modulated weights unit length."""
        with torch.autocast(style.device.type, enabled=False):
            energy = self.weight.square().flatten(1)
            return (style.square().repeat_interleave(energy.shape[1] // style.shape[1], 1) @ energy.T + 1e-8).rsqrt()


class ModulatedDense(Modulated):
    def matrix(self, w: Tensor) -> Tensor:
        """[B, inputs, outputs]."""
        style = self.style(w)
        return style[:, :, None] * self.weight.T * self.demodulation(style)[:, None]


class Projection(Modulated):
    """A 1 x 1 output layer: no demodulation, noise or activation."""

    def __init__(self, inputs: int, outputs: int, w_dim: int) -> None:
        super().__init__(inputs, outputs, w_dim, 1, 1)

    def matrix(self, w: Tensor) -> Tensor:
        """[B, inputs, outputs]."""
        return self.style(w)[:, :, None] * (self.weight.flatten(1).T / math.sqrt(self.weight.shape[1]))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        """[B, N, inputs] to [B, N, outputs]."""
        return clamped(torch.baddbmm(self.bias, x, self.matrix(w)))


class ModulatedConv(Modulated):
    """A 3 x 3 layer at `resolution`, which it reaches by doubling its input if `up`.

    With `positions`, which GET3D lacks, it adds a learned image: a small network then places thin parts much sooner.
    """

    noise_const: Tensor

    def __init__(
        self, inputs: int, outputs: int, w_dim: int, resolution: int, up: bool = False, positions: bool = False
    ) -> None:
        super().__init__(inputs, outputs, w_dim, 3, 3)
        self.up = up
        self.position = nn.Parameter(waves(outputs, resolution)) if positions else None
        self.noise_strength = nn.Parameter(torch.zeros([]))
        self.register_buffer("noise_const", torch.randn(resolution, resolution))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        style = self.style(w)
        x = scale_shift(x, style)  # scaling the input lets the batch share one weight
        if self.up:
            x = F.conv_transpose2d(x, self.weight.transpose(0, 1), stride=2)
            x = F.conv2d(x, _blur_kernel(x), padding=1, groups=x.shape[1])
        else:
            x = F.conv2d(x, self.weight, padding=1)
        shift = self.noise_strength * self.noise_const[None, :, :, None] + self.bias
        if self.position is not None:
            shift = shift + self.position
        return clamped(F.leaky_relu(scale_shift(x, GAIN * self.demodulation(style), GAIN * shift), SLOPE))
