"""Wavefront OBJ, parsed by tinyobjloader. trimesh misreads concave polygons, negative indices and mixed corners."""

import re
from functools import cache
from itertools import chain
from operator import attrgetter, methodcaller
from pathlib import Path

import numpy as np
import tinyobjloader
from PIL import Image

from taps3d_core.geometry.materials import PLAIN, to_bytes
from taps3d_core.geometry.mesh import MATTE, Mesh
from taps3d_core.sources.formats.finish import phong_roughness
from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.textures import texture_pixels, with_opacity


def read_obj(path: Path, files: Neighbours, max_texture: int, warnings: list[str]) -> Mesh:
    text = _text(path)
    check_limit(text.count("\nf "), "triangles")
    if re.search(r"^[ \t]*v[ \t][^#\n]*(?:nan|inf)", text, re.MULTILINE | re.IGNORECASE):  # the parser reads them as 0
        raise ValueError("a vertex is not a finite number")
    libraries = _material_libraries(text, path.parent, files, warnings)
    reader = tinyobjloader.ObjReader()
    if not reader.ParseFromString(text, "\n".join(libraries.values()), tinyobjloader.ObjReaderConfig()):
        raise ValueError(reader.Error().strip())
    if "Vertex indices out of bounds" in reader.Warning() or "invalid vertex index" in reader.Warning():
        raise ValueError("a face uses a vertex that the file does not have")
    attributes, shapes = reader.GetAttrib(), [shape.mesh for shape in reader.GetShapes()]
    # Its numpy_* accessors repeat their first element under NumPy 2, so the lists are read instead.
    faces, texcoords, material_ids = (
        np.fromiter(chain.from_iterable(map(field, shapes)), int)
        for field in (methodcaller("vertex_indices"), methodcaller("texcoord_indices"), attrgetter("material_ids"))
    )
    faces, texcoords = faces.reshape(-1, 3), texcoords.reshape(-1, 3)
    uv = np.append(attributes.texcoords, [0, 0]).reshape(-1, 2)
    has_uv = (texcoords.min(1) >= 0) & (texcoords.max(1) < len(uv) - 1)
    colors = np.reshape(attributes.colors, (-1, 3))
    tint = to_bytes(colors / (255 if colors.max(initial=0) > 1.5 else 1))

    # Each material gives two textures: its plain colour, and its image for the faces that have UVs.
    textures = [with_opacity(np.full(3, 255) if (tint < 255).any() else PLAIN, 1)] * 2

    @cache
    def image(name: str) -> np.ndarray | None:
        folder = next((library.parent for library, content in libraries.items() if name in content), path.parent)
        return _image(name, folder, files, max_texture, warnings) if name else None

    finishes = [MATTE]
    for material in reader.GetMaterials():
        roughness = material.roughness or phong_roughness(material.shininess, np.array(material.specular))
        finishes.append((roughness, material.metallic))
        color, texture = to_bytes(np.array(material.diffuse)), image(material.diffuse_texname)
        texture = color if texture is None else texture
        if (mask := image(material.alpha_texname)) is not None:
            texture = _masked(texture, mask)
        textures += [with_opacity(color, material.dissolve), with_opacity(texture, material.dissolve)]
    return Mesh(
        np.reshape(attributes.vertices, (-1, 3)),
        faces.astype(np.int32),
        uv[np.where(has_uv[:, None], texcoords, -1)].astype(np.float32),
        tint[faces],
        (2 * (material_ids + 1) + has_uv).astype(np.int32),
        tuple(textures),
        np.array(finishes, np.float32).clip(0, 1)[material_ids + 1],
    )


def _masked(texture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A colour or an image under a `map_d`, whose alpha channel counts if it uses one, and else its brightness."""
    colors, alpha = np.array(texture, ndmin=3)[..., :3], mask[..., 3 if (mask[..., 3] < 255).any() else 1]
    size = tuple(np.maximum(colors.shape[:2], alpha.shape)[::-1])
    return np.dstack([np.asarray(Image.fromarray(layer).resize(size)) for layer in (colors, alpha)])


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def _material_libraries(text: str, folder: Path, files: Neighbours, warnings: list[str]) -> dict[Path, str]:
    libraries = {}
    for line in re.findall(r"^[ \t]*mtllib[ \t]+(.+)", text, re.MULTILINE):
        for name in [line] if files.find(line, folder) else re.findall(r"\S.*?\.mtl|\S+", line, re.IGNORECASE):
            if path := files.find(name, folder):
                libraries[path] = _text(path)
            else:
                warnings.append(f"material file {name} not found")
    return libraries


def _image(name: str, folder: Path, files: Neighbours, max_texture: int, warnings: list[str]) -> np.ndarray | None:
    if (path := files.find(name, folder)) is None:
        warnings.append(f"texture {name} not found")
        return None
    try:
        with Image.open(path) as image:
            return texture_pixels(image, max_texture)
    except OSError:
        warnings.append(f"texture {name} is not a readable image")
        return None
