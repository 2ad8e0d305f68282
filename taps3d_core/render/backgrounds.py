"""Views as tensors, and what goes behind them (Sec. 3.5)."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch import Tensor

STUDIO = 0.8  # the plain gray behind views that are captioned or scored, which suits white objects and black


def premultiplied(views: np.ndarray) -> Tensor:
    """Stored views [N, H, W, 4] uint8 as premultiplied RGBA [N, 4, H, W] in 0..1."""
    rgba = torch.tensor(views).permute(0, 3, 1, 2) / 255
    return torch.cat([rgba[:, :3] * rgba[:, 3:], rgba[:, 3:]], 1)


def straight(images: Tensor) -> np.ndarray:
    """The inverse of `premultiplied`."""
    rgba = torch.cat([images[:, :3] / images[:, 3:].clamp(min=1e-6), images[:, 3:]], 1)
    return (255 * rgba.clamp(0, 1)).round().byte().permute(0, 2, 3, 1).cpu().numpy()


def composite(images: Tensor, background: Tensor | float = STUDIO) -> Tensor:
    """Premultiplied RGBA [N, 4, H, W] over a background, as RGB."""
    return images[:, :3] + (1 - images[:, 3:]) * background


def fourier_texture(size: int, rng: np.random.Generator) -> np.ndarray:
    """Coloured clouds: a random spectrum that falls off with frequency."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    real, imaginary = rng.standard_normal((2, 3, *frequency.shape))
    waves = np.fft.irfft2((real + 1j * imaginary) / np.maximum(frequency, 1 / size) ** 1.5, (size, size))
    waves = (waves + waves.mean(0)) / waves.std()  # channels move together, as in photographs
    return 1 / (1 + np.exp(-waves))


def gaussian_noise(size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(0.5, 0.25, (3, size, size)).clip(0, 1)


def checkerboard(size: int, rng: np.random.Generator) -> np.ndarray:
    """Eight squares a side, in two random colours."""
    square = np.arange(size) * 8 // size
    return rng.random((3, 2))[:, (square[:, None] + square) % 2]


def random_backgrounds(count: int, size: int, rng: np.random.Generator) -> Tensor:
    """[count, 3, size, size] in 0..1: the three kinds with equal odds, each blurred by a random amount."""
    kinds = (fourier_texture, gaussian_noise, checkerboard)
    drawn = [kinds[kind](size, rng) for kind in rng.integers(len(kinds), size=count)]
    blurred = [gaussian_filter(image, rng.uniform(0.1, 4), radius=4, axes=(1, 2)) for image in drawn]
    return torch.tensor(np.stack(blurred), dtype=torch.float32)
