"""The Stanford polygon format, with MeshLab's textures."""

from collections.abc import Iterator

import numpy as np

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.sources.formats.materials import UNPAINTED, classic_material
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.parts import Part
from taps3d_core.sources.formats.ply_data import Element, parsed
from taps3d_core.sources.formats.polygons import check_indices, strips, triangulated
from taps3d_core.sources.formats.textures import Texture

COLORS = (("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b"))
UVS = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))


def read_ply(file: ModelFile) -> Iterator[Part]:
    elements, images = parsed(file.path.read_bytes(), file.warnings)
    vertex = elements.get("vertex", {})
    if (vertices := _columns(vertex, (("x", "y", "z"),))) is None:
        return
    for kind, cut in (("face", triangulated), ("tristrips", _from_strips)):
        face = elements.get(kind, {})
        if not (key := next((key for key in ("vertex_indices", "vertex_index") if key in face), None)):
            continue
        corners, sizes = face[key].astype(int), face[f"{key} sizes"]
        triangles, polygon = cut(vertices.astype(float), corners, sizes)
        faces, tint = corners[triangles], _tint(elements, face, corners[triangles], polygon)
        if "texcoord" in face:
            has_uv, pairs = face["texcoord sizes"] == 2 * sizes, np.full((len(corners), 2), np.nan)
            pairs[has_uv.repeat(sizes)] = face["texcoord"][has_uv.repeat(face["texcoord sizes"])].reshape(-1, 2)
            uv = pairs[triangles]
        elif images and (at_vertices := _columns(vertex, UVS)) is not None:
            uv = at_vertices[faces]
        else:
            yield Part(vertices, faces, tint=tint)
            continue
        pictures = [*map(file.image, images), None]
        materials = [UNPAINTED if pixels is None else classic_material(None, Texture(pixels)) for pixels in pictures]
        material = face.get("texnumber", np.zeros(len(sizes)))[polygon].astype(int).clip(-1, len(images))
        material[~np.isfinite(uv).all((1, 2))] = -1
        if tint is not None:  # a scan's vertex colours repeat its texture, so the two are not multiplied
            tint[np.array([pixels is not None for pixels in pictures])[material]] = 255
        yield Part(vertices, faces, materials, material, {0: uv}, tint)


def _from_strips(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `triangulated`, for lists of strips, in which -1 ends a strip."""
    check_indices(corners[corners != -1], len(vertices))
    ends = np.union1d(np.flatnonzero(corners < 0) + 1, sizes.cumsum())
    triangles = strips(np.diff(ends, prepend=0))[0]
    triangles = triangles[corners[triangles].min(1) >= 0]
    return triangles, np.searchsorted(sizes.cumsum(), triangles[:, 0], "right")


def _tint(elements: dict[str, Element], face: Element, faces: np.ndarray, polygon: np.ndarray) -> np.ndarray | None:
    """The colours [F, 3, 3] of the vertices, faces or materials: the first of these that vary, or else the darkest."""
    choices = [(elements["vertex"], faces), (face, polygon[:, None])]
    if "material_index" in face or "material_index" in elements["vertex"]:
        rows = (
            face["material_index"][polygon, None]
            if "material_index" in face
            else elements["vertex"]["material_index"][faces]
        )
        choices.append((elements.get("material", {}), rows))
    found = []
    for element, rows in choices:
        if (colors := _columns(element, COLORS)) is not None and len(colors):
            is_fraction = colors.dtype.kind == "f" and colors.max() <= 1.5
            full = 1 if is_fraction else 65535 if colors.dtype == np.uint16 and colors.max() > 255 else 255
            found.append(to_bytes(colors / full).take(np.broadcast_to(rows, faces.shape), 0, mode="clip"))
    varied = (tint for tint in found if (tint != tint[:1, :1]).any())
    return next(varied, min(found, key=lambda tint: tint[:1].sum(), default=None))


def _columns(element: Element, choices: tuple[tuple[str, ...], ...]) -> np.ndarray | None:
    names = next((names for names in choices if element.keys() >= set(names)), None)
    return None if names is None else np.stack([element[name] for name in names], 1)
