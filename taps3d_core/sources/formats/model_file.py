"""A mesh file while it is read, with the images that it names or holds."""

from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.neighbours import Neighbours

Image.MAX_IMAGE_PIXELS = None  # our own limit is checked instead


@dataclass
class ModelFile:
    path: Path
    files: Neighbours
    max_texture: int
    warnings: list[str] = field(default_factory=list)
    _images: dict[Path | bytes, np.ndarray | None] = field(default_factory=dict)

    def image(self, name: str, folder: Path | None = None) -> np.ndarray | None:
        """The image file `name` as [H, W, 4], or None with a warning."""
        if path := self.files.find(name, folder or self.path.parent):
            return self.decoded(path, f"texture {name}")
        self.warnings.append(f"texture {name} not found")
        return None

    def decoded(self, source: Path | bytes, label: str = "a texture") -> np.ndarray | None:
        if source not in self._images:
            try:
                with Image.open(BytesIO(source) if isinstance(source, bytes) else source) as image:
                    self._images[source] = _pixels(image, self.max_texture)
            except OSError, SyntaxError, NotImplementedError:
                self.warnings.append(f"{label} is not a readable image")
                self._images[source] = None
        return self._images[source]


def _pixels(image: Image.Image, max_size: int) -> np.ndarray:
    """An image of any mode as sRGB and alpha bytes [H, W, 4], at most `max_size` a side."""
    check_limit(image.width * image.height, "pixels in a texture")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits to 8 instead of scaling them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    layers = [image.convert("RGB"), *([image.getchannel("A")] if image.mode == "RGBA" else [])]
    for layer in layers:  # apart, since Pillow would blacken the colours under an alpha of zero
        layer.thumbnail((max_size, max_size))
    alpha = np.asarray(layers[1]) if len(layers) > 1 else np.full(layers[0].size[::-1], 255, np.uint8)
    return np.dstack([np.asarray(layers[0]), alpha])
