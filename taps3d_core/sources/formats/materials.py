"""What a surface looks like, whichever format says so."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from taps3d_core.geometry.materials import PLAIN, to_bytes
from taps3d_core.geometry.mesh import MATTE
from taps3d_core.sources.formats.textures import Texture, combined

DARK = 40  # of 255: a surface that is nowhere brighter takes its colour from its glow


@dataclass(frozen=True, eq=False)
class Material:
    plain: Texture  # 1 x 1 sRGB and alpha bytes, for the faces that have no UVs
    color: Texture  # the same at any size, for the others
    finish: Texture = field(default_factory=lambda: Texture.plain(MATTE))  # roughness and metalness, 0..1


def rgba(color: ArrayLike) -> Texture:
    """An sRGB colour [3] in 0..1 as an opaque texture."""
    return Texture.plain(to_bytes(np.append(color, 1)))


UNPAINTED = Material(*[rgba(PLAIN / 255)] * 2)
WHITE = Material(*[rgba([1, 1, 1])] * 2)  # under colours that the mesh itself holds


def is_only_glow(color: Texture | None, glow: Texture) -> bool:
    """Whether a material's colour is in what it emits, its own being black or not given."""
    own = 0 if color is None else color.pixels[..., :3].max()
    return bool(own <= DARK and glow.pixels[..., :3].max() > own)


def phong_roughness(exponent: float | None, specular: ArrayLike) -> float:
    """The roughness whose highlight is as wide as a Blinn-Phong one. With no specular colour there is no highlight."""
    return (2 / (max(exponent, 0) + 2)) ** 0.25 if exponent is not None and np.any(specular) else MATTE[0]


def classic_material(
    color: np.ndarray | None,
    image: Texture | None = None,
    glow: Texture | None = None,
    opacity: float = 1,
    mask: Texture | None = None,
    roughness: float | Texture = MATTE[0],
    metalness: float | Texture = MATTE[1],
) -> Material:
    """A material of OBJ, FBX or COLLADA, where colours [3] are sRGB and an image stands in for the colour."""
    plain = UNPAINTED.plain if color is None else rgba(color)
    shown = image or plain
    if glow and is_only_glow(None if color is None and not image else shown, glow):
        plain, shown = glow if glow.is_plain else plain, glow
    # A mask's alpha channel counts if it uses one, and else its brightness, unless it is the colour image again.
    if mask and mask.pixels is not shown.pixels:
        channel = 3 if (mask.pixels[..., 3] < 255).any() else 1
        shown = combined(lambda colors, holes: np.dstack([colors[..., :3], holes[..., channel]]), shown, mask)
    finishes = (
        replace(given, pixels=given.pixels[..., 1:2] / np.float32(255))
        if isinstance(given, Texture)
        else Texture.plain(np.clip(given, 0, 1))
        for given in (roughness, metalness)
    )
    return Material(_faded(plain, opacity), _faded(shown, opacity), combined(lambda *both: np.dstack(both), *finishes))


def _faded(texture: Texture, opacity: float) -> Texture:
    if opacity >= 1:
        return texture
    return replace(
        texture, pixels=np.dstack([texture.pixels[..., :3], to_bytes(texture.pixels[..., 3] / 255 * opacity)])
    )
