"""glTF, PLY and STL, parsed by trimesh."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from trimesh.visual.material import PBRMaterial

from taps3d_core.geometry.materials import PLAIN, Neighbours, linear_to_srgb, srgb_to_linear, texture_pixels, to_bytes
from taps3d_core.geometry.mesh import Mesh


class _Resolver(trimesh.resolvers.FilePathResolver):
    """Serves the files beside a mesh, and records those missing, which trimesh passes over in silence."""

    def __init__(self, path: Path, files: Neighbours, warnings: list[str]) -> None:
        super().__init__(str(path))
        self.folder, self.files, self.warnings = path.parent, files, warnings

    def get(self, name: str) -> bytes:
        if (path := self.files.find(name, self.folder) or self.files.find(unquote(name), self.folder)) is None:
            self.warnings.append(f"{name} not found")
            raise FileNotFoundError(f"{name} not found")
        return path.read_bytes()


def read_scene(path: Path, files: Neighbours, max_texture: int, warnings: list[str]) -> Mesh:
    is_gltf = path.suffix.lower() in (".glb", ".gltf")
    if is_gltf and b"KHR_draco_mesh_compression" in path.read_bytes():
        raise ValueError("Draco compression is not supported: export the file without it")
    scene = trimesh.load_scene(path, resolver=_Resolver(path, files, warnings), process=False)
    parts = []
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        if isinstance(part := scene.geometry[name], trimesh.Trimesh) and len(part.faces):
            if not 0 <= part.faces.min() <= part.faces.max() < len(part.vertices):
                raise ValueError("a face uses a vertex that the file does not have")
            vertices = trimesh.transform_points(part.vertices, transform)
            parts.append(Mesh.painted(vertices, part.faces, *_paint(part.visual, part.faces, is_gltf, max_texture)))
    if not parts:
        raise ValueError("the file has no triangles")
    return Mesh.join(parts)


def _paint(
    visual: Any, faces: np.ndarray, is_gltf: bool, max_texture: int
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Texture, UVs and tint. In glTF, factors and vertex colours are linear and only textures are sRGB."""

    def tint(colors: np.ndarray) -> np.ndarray:
        scaled = colors[..., :3] / (np.iinfo(colors.dtype).max if colors.dtype.kind == "u" else 1)
        return to_bytes(linear_to_srgb(scaled) if is_gltf else scaled)

    white = np.full(3, 255)
    if visual.kind == "vertex":
        return white, None, tint(visual.vertex_colors)[faces]
    if visual.kind == "face":
        return white, None, tint(visual.face_colors)[:, None].repeat(3, 1)
    if visual.kind != "texture":
        return PLAIN, None, None
    material, colors = visual.material, visual.vertex_attributes.get("color")
    if isinstance(material, PBRMaterial):
        image, factor = (
            material.baseColorTexture,
            white if material.baseColorFactor is None else material.baseColorFactor,
        )
    else:
        image, factor = material.image, white
    uv = None if visual.uv is None else visual.uv[faces]
    texture = white if image is None or uv is None else texture_pixels(image, max_texture)
    texture = to_bytes(linear_to_srgb(srgb_to_linear(texture / 255) * factor[:3] / 255))
    return texture, uv, None if colors is None else tint(np.asarray(colors))[faces]
