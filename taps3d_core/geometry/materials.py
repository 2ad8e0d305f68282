"""Colour spaces and PNG."""

import numpy as np
from imagecodecs import PNG, png_encode

PLAIN = np.array([204, 204, 204])  # of a surface that has no material


def srgb_to_linear(color: np.ndarray) -> np.ndarray:
    return np.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(color: np.ndarray) -> np.ndarray:
    return np.where(color <= 0.0031308, color * 12.92, 1.055 * np.maximum(color, 0) ** (1 / 2.4) - 0.055)


def to_bytes(color: np.ndarray) -> np.ndarray:
    """Colours in 0..1 as uint8."""
    return np.clip(np.rint(color * 255), 0, 255).astype(np.uint8)


def png(image: np.ndarray) -> bytes:
    """An RGB or RGBA picture as a file. These settings are twice as fast as Pillow's fastest, and as small."""
    return bytes(png_encode(np.ascontiguousarray(image), level=1, filter=PNG.FILTER.UP, strategy=PNG.STRATEGY.RLE))
