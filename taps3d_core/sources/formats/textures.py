"""Textures as files describe them, and in the one form that `Mesh` has: smooth, repeating and untransformed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

Wrap = Literal["repeat", "clamp", "mirror"]
SHARPNESS = 16  # the most that an unfiltered texture is enlarged, to keep the edges of its texels
MOST_TEXELS = 4096  # along a side, once a clamped texture's rim is drawn out
# Where a face's finish is sampled, as weights of its corners: the centres of its quarters.
SAMPLES = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6


@dataclass(frozen=True, eq=False)
class Texture:
    pixels: np.ndarray  # [H, W, C], top row first
    uv_set: object = None  # a key of `Part.uv`. Any other value means the first set
    transform: np.ndarray = field(default_factory=lambda: np.eye(3))  # from the file's (u, v, 1) to ours
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")  # along u and v
    nearest: bool = False

    @staticmethod
    def plain(values: ArrayLike) -> Texture:
        return Texture(np.array(values, ndmin=3))

    @property
    def is_plain(self) -> bool:
        return self.pixels.shape[:2] == (1, 1)

    def baked(self, uv: np.ndarray, max_size: int) -> tuple[np.ndarray, np.ndarray]:
        """Pixels and UVs [F, 3, 2] that look, smoothed and repeated, as this texture does at the file's `uv`."""
        if not np.array_equal(self.transform, np.eye(3)):
            uv = (uv.reshape(-1, 2) @ self.transform[:2, :2].T + self.transform[:2, 2]).reshape(uv.shape)
        if self.wrap == ("repeat", "repeat") and not self.nearest:
            return self.pixels, uv
        pixels, size = self.pixels, np.array(self.pixels.shape[:2])
        texels = np.stack([1 - uv[..., 1], uv[..., 0]], -1) * size  # rows and columns
        if self.nearest:
            cells = np.floor(texels)
            in_one_cell = (cells == cells[:, :1]).all(1, keepdims=True)
            times = 1 if in_one_cell.all() else int(np.clip(max_size // size.max(), 1, SHARPNESS))
            pixels, texels = (
                pixels.repeat(times, 0).repeat(times, 1),
                np.where(in_one_cell, cells + 0.5, texels) * times,
            )
        for axis, wrap in enumerate(self.wrap[::-1]):
            lines, texels[..., axis] = _repeating(pixels.shape[axis], texels[..., axis], wrap)
            pixels = pixels.take(lines, axis)
        return pixels, np.stack([texels[..., 1], 1 - texels[..., 0]], -1)

    def on_faces(self, uv: np.ndarray) -> np.ndarray:
        """The mean value [F, C] on each face."""
        pixels, uv = self.baked(uv, 1)
        points, (height, width) = (SAMPLES @ uv) % 1, pixels.shape[:2]
        return pixels[
            ((1 - points[..., 1]) * height).astype(int) % height, (points[..., 0] * width).astype(int) % width
        ].mean(1)


def _repeating(size: int, texels: np.ndarray, wrap: Wrap) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis, the lines of pixels that make a repeating texture, and where in it (0..1) `texels` [F, 3] lie."""
    lines = np.arange(size)
    if wrap == "repeat" or (texels.min() >= 0.5 and texels.max() <= size - 0.5):
        return lines, texels / size
    if wrap == "mirror":
        return np.concatenate([lines, lines[::-1]]), texels / (2 * size)
    beyond = (texels.max(1, keepdims=True) <= 0.5) | (texels.min(1, keepdims=True) >= size - 0.5)
    texels = np.where(beyond, texels.clip(0.5, size - 0.5), texels)
    low, high = min(np.floor(texels.min()), 0) - 1, max(np.ceil(texels.max()), size) + 1
    centres = np.linspace(low + 0.5, high - 0.5, int(min(high - low, max(MOST_TEXELS, size + 2))))
    return centres.clip(0, size - 1).astype(int), ((texels - centres[0]) / (centres[1] - centres[0]) + 0.5) / len(
        centres
    )


def combined(function: Callable[..., np.ndarray], *textures: Texture) -> Texture:
    """`function` of the textures' pixels at one size. The result lies on the surface as the first image does."""
    height, width = np.max([texture.pixels.shape[:2] for texture in textures], 0)

    def enlarged(pixels: np.ndarray) -> np.ndarray:
        if pixels.shape[:2] in ((1, 1), (height, width)):
            return np.broadcast_to(pixels, (height, width, pixels.shape[2]))
        return pixels[np.arange(height) * pixels.shape[0] // height][:, np.arange(width) * pixels.shape[1] // width]

    first = next((texture for texture in textures if not texture.is_plain), textures[0])
    return replace(first, pixels=function(*(enlarged(texture.pixels) for texture in textures)))


def uv_transform(offset: ArrayLike = (0, 0), scale: ArrayLike = (1, 1), radians: float = 0) -> np.ndarray:
    """The matrix [3, 3] that scales, then turns from u towards v, then moves."""
    matrix, cos, sin = np.eye(3), np.cos(radians), np.sin(radians)
    matrix[:2, :2], matrix[:2, 2] = np.array([[cos, -sin], [sin, cos]]) * scale, offset
    return matrix
