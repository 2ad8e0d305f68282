"""glTF's materials. Their factors are linear, and only colour images are sRGB."""

from dataclasses import replace

import numpy as np

from taps3d_core.geometry.materials import linear_to_srgb, srgb_to_linear, to_bytes
from taps3d_core.geometry.mesh import MATTE
from taps3d_core.sources.formats.gltf_data import IMAGE_EXTENSIONS, Document, Json, extension
from taps3d_core.sources.formats.materials import DARK, WHITE, Material, is_only_glow
from taps3d_core.sources.formats.textures import Texture, Wrap, combined, uv_transform

NEAREST = 9728
WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
V_UP = uv_transform((0, 1), (1, -1))  # glTF's v runs down an image
LEVELS = np.arange(256) / 255
LINEAR = srgb_to_linear(LEVELS).astype(np.float32)
DIELECTRIC = 0.04  # what a surface that is not a metal reflects, head on


def gltf_material(document: Document, given: Json) -> tuple[Material, bool]:
    """A material, and whether vertex colours tint it."""

    def colored(owner: Json, name: str, default: float = 1, strength: float = 1) -> Texture:
        factor = np.append(np.multiply(owner.get(f"{name}Factor", [default] * 3), strength), 1)[:4]
        return _scaled(_texture(document, owner.get(f"{name}Texture")) or WHITE.color, factor, given)

    owner, name = given.get("pbrMetallicRoughness", {}), "baseColor"
    if "KHR_materials_pbrSpecularGlossiness" in given.get("extensions", {}):
        owner, name = extension(given, "KHR_materials_pbrSpecularGlossiness"), "diffuse"
        color, finish = _from_specular(
            colored(owner, name), owner, _texture(document, owner.get("specularGlossinessTexture"))
        )
    else:
        color = colored(owner, name)
        packed = _texture(document, owner.get("metallicRoughnessTexture")) or WHITE.color
        factors = np.clip([owner.get("roughnessFactor", 1), owner.get("metallicFactor", 1)], 0, 1)
        finish = replace(packed, pixels=packed.pixels[..., 1:3] * (factors / 255).astype(np.float32))
    plain = color if color.is_plain else _scaled(WHITE.color, np.array(owner.get(f"{name}Factor", [1] * 4)), given)
    if "KHR_materials_unlit" in given.get("extensions", {}):  # its other values are only a fallback
        return Material(plain, color), True
    if any(given.get("emissiveFactor", [])):
        glow = colored(
            given, "emissive", 0, extension(given, "KHR_materials_emissive_strength").get("emissiveStrength", 1)
        )
        is_stated = f"{name}Texture" in owner or owner.get(f"{name}Factor", [1] * 3)[:3] != [1] * 3
        if is_only_glow(color if is_stated else None, glow):
            glow = combined(lambda light, base: np.dstack([light[..., :3], base[..., 3]]), glow, color)
            return Material(glow if glow.is_plain else plain, glow, Texture.plain(MATTE)), False
    return Material(plain, color, finish), True


def opacity(alpha: np.ndarray, material: Json) -> np.ndarray:
    """Alpha in 0..1 counts only in the modes BLEND and MASK."""
    masked = (alpha >= material.get("alphaCutoff", 0.5)).astype(float)
    return {"BLEND": alpha, "MASK": masked}.get(material.get("alphaMode", ""), np.ones_like(alpha))


def _scaled(texture: Texture, factor: np.ndarray, material: Json) -> Texture:
    """sRGB and alpha bytes times a linear factor [4]."""
    table = to_bytes(
        np.column_stack([linear_to_srgb(LINEAR[:, None] * factor[:3]), opacity(LEVELS * factor[3], material)])
    )
    if (factor == 1).all() and texture.pixels[..., 3].min() == table[255, 3] == 255:
        return texture  # many materials may share one image
    return replace(texture, pixels=np.dstack([table[:, n].take(texture.pixels[..., n]) for n in range(4)]))


def _from_specular(diffuse: Texture, given: Json, packed: Texture | None) -> tuple[Texture, Texture]:
    """Specular-glossiness as base colour and finish. The colour is the diffuse one, but a metal's is its specular."""
    factor = np.array(given.get("specularFactor", [1, 1, 1]), np.float32)

    def finish(specular: np.ndarray, color: np.ndarray) -> np.ndarray:
        """Solves the two models for the metalness at which they reflect alike."""
        strength, scattered = (LINEAR[specular[..., :3]] * factor).max(-1), LINEAR[color[..., :3].max(-1)]
        b = scattered * (1 - strength) / (1 - DIELECTRIC) + strength - 2 * DIELECTRIC
        root = np.sqrt(np.maximum(b**2 - 4 * DIELECTRIC * (DIELECTRIC - strength), 0))
        metalness = np.where(strength > DIELECTRIC, (root - b) / (2 * DIELECTRIC), 0)
        return np.dstack([1 - specular[..., 3] / 255 * given.get("glossinessFactor", 1), metalness]).clip(0, 1)

    def base(color: np.ndarray, specular: np.ndarray) -> np.ndarray:
        dark = color[..., :3].max(-1) <= DARK
        is_metal = (dark if packed else dark.all()) & (finish(specular, color)[..., 1] > 0.5)
        color = color.copy()
        color[is_metal, :3] = to_bytes(linear_to_srgb(LINEAR[specular[is_metal, :3]] * factor))
        return color

    return combined(base, diffuse, packed or WHITE.color), combined(finish, packed or WHITE.color, diffuse)


def _texture(document: Document, use: Json | None) -> Texture | None:
    if not use:
        return None
    texture = document.item("textures", use["index"])
    choices = [texture, *(extension(texture, name) for name in IMAGE_EXTENSIONS)]
    if (source := next((choice["source"] for choice in choices if "source" in choice), None)) is None:
        document.file.warnings.append(
            f"a texture has no image that can be read: {', '.join(texture.get('extensions', ['none']))}"
        )
    if source is None or (pixels := document.image(source)) is None:
        return None
    sampler = document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
    moved = extension(use, "KHR_texture_transform")
    return Texture(
        pixels,
        f"TEXCOORD_{moved.get('texCoord', use.get('texCoord', 0))}",
        V_UP @ uv_transform(moved.get("offset", (0, 0)), moved.get("scale", (1, 1)), -moved.get("rotation", 0)),
        (WRAPS.get(sampler.get("wrapS", 0), "repeat"), WRAPS.get(sampler.get("wrapT", 0), "repeat")),
        sampler.get("magFilter") == NEAREST,
    )
