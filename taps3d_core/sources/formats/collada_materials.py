"""The materials of COLLADA's common profile."""

from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from taps3d_core.sources.formats.collada_data import Document, values
from taps3d_core.sources.formats.materials import UNPAINTED, Material, classic_material, phong_roughness, rgba
from taps3d_core.sources.formats.textures import Texture, Wrap, uv_transform

WRAPS: dict[str, Wrap] = {"MIRROR": "mirror", "CLAMP": "clamp"}


def collada_material(document: Document, material: Element, uv_sets: dict[str | None, str | None]) -> Material:
    """`uv_sets` gives the mesh's set for each name that the material's textures use."""
    effect = document.target(material.findall("instance_effect")[0], "effect")
    shaders = (
        item
        for item in effect.findall("profile_COMMON/technique/*")
        if item.tag in ("phong", "blinn", "lambert", "constant")
    )
    if (shader := next(shaders, None)) is None:
        document.file.warnings.append(f"material {material.get('id')} is a shader program, which is not read")
        return UNPAINTED
    params = {item.get("sid"): item for item in effect.iter("newparam")} | {
        item.get("ref"): item for item in material.iter("setparam")
    }

    def given(slot: str) -> np.ndarray | None:
        owner = shader.find(slot) if (link := shader.find(f"{slot}/param")) is None else params.get(link.get("ref"))
        holders = [] if owner is None else [item for item in owner if item.tag.startswith(("color", "float"))]
        try:
            return (
                np.append(np.resize(found, 3), [*found[3:], 1][0])
                if holders and len(found := values(holders[0]))
                else None
            )
        except ValueError:
            document.file.warnings.append(f"the {slot} of material {material.get('id')} is not a number")
            return None

    def texture(slot: str) -> Texture | None:
        use = shader.find(f"{slot}/texture")
        return None if use is None else _texture(document, use, params, uv_sets)

    color, emitted, specular, exponent, clear, amount = map(
        given, ("diffuse", "emission", "specular", "shininess", "transparent", "transparency")
    )
    mode = next((item.get("opaque", "A_ONE") for item in shader.findall("transparent")), "A_ONE")
    image = texture("diffuse")
    return classic_material(
        None if color is None else color[:3],
        image,
        texture("emission") or (None if emitted is None else rgba(emitted[:3])),
        _opacity(clear, 1 if amount is None else amount[0], mode),
        _mask(texture("transparent"), image, mode),
        phong_roughness(None if exponent is None else exponent[0], 0 if specular is None else specular[:3]),
    )


def _opacity(clear: np.ndarray | None, amount: float, mode: str) -> float:
    """An amount of 0 makes a surface invisible in the default mode, but the exporters that write it mean solid."""
    if clear is None or not amount:
        return 1
    share = amount * (clear[:3].mean() if mode.startswith("RGB") else clear[3])
    return 1 - share if mode.endswith("ZERO") else share


def _mask(given: Texture | None, image: Texture | None, mode: str) -> Texture | None:
    """An image of transparency as one in which 255 is solid."""
    if given is None or mode.endswith("ONE") or (image and image.pixels is given.pixels):
        return given
    inverted = [255, 255, 255, 0] if mode == "RGB_ZERO" else [0, 0, 0, 255]
    return replace(given, pixels=given.pixels ^ np.array(inverted, np.uint8))


def _texture(
    document: Document, use: Element, params: dict[str | None, Element], uv_sets: dict[str | None, str | None]
) -> Texture | None:
    """A texture names a sampler, which names a surface, which names an image. Exporters skip any of these steps."""
    name, nothing = use.get("texture", ""), Element("")
    sampler = params.get(name, nothing)
    name = (
        next((item.get("url") for item in sampler.iter("instance_image")), None)
        or sampler.findtext(".//source")
        or name
    )
    name = params.get(name.strip(), nothing).findtext(".//init_from") or name
    if (image := document.find(name, "image")) is None:
        document.file.warnings.append(f"texture {name} not found")
        return None
    if held := image.findtext("data") or image.findtext("init_from/hex"):
        pixels = document.file.decoded(bytes.fromhex("".join(held.split())))
    else:
        pixels = document.file.image((image.findtext("init_from/ref") or image.findtext("init_from") or name).strip())
    along_u, along_v = (WRAPS.get(sampler.findtext(f".//wrap_{axis}", "").strip(), "repeat") for axis in "st")
    offset, scale = (  # Maya's, which other exporters write too
        [np.append(values(use.find(f".//{key}{axis}")), default)[0] for axis in "UV"]
        for key, default in (("offset", 0), ("repeat", 1))
    )
    nearest = sampler.findtext(".//magfilter", "").strip() == "NEAREST"
    uv_set = uv_sets.get(use.get("texcoord"))
    return None if pixels is None else Texture(pixels, uv_set, uv_transform(offset, scale), (along_u, along_v), nearest)
