"""glTF, PLY and STL, parsed by trimesh."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from trimesh.visual.material import PBRMaterial

from taps3d_core.geometry.materials import PLAIN, linear_to_srgb, srgb_to_linear, to_bytes
from taps3d_core.geometry.mesh import MATTE, Mesh
from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.textures import texture_pixels, with_opacity

COMPRESSIONS = {
    "KHR_draco_mesh_compression": "Draco",
    "EXT_meshopt_compression": "meshopt",
    "KHR_texture_basisu": "KTX2",
}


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
    images = _check_gltf(path) if is_gltf else 0
    scene = trimesh.load_scene(path, resolver=_Resolver(path, files, warnings), process=False)
    meshes = {name: part for name, part in scene.geometry.items() if len(getattr(part, "faces", []))}
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry if scene.graph[node][1] in meshes]
    if not placed:
        raise ValueError("the file has no triangles")
    check_limit(sum(len(meshes[name].faces) for _, name in placed), "triangles")
    materials = [getattr(part.visual, "material", None) for part in meshes.values()]
    if images > sum(getattr(material, "baseColorTexture", None) is not None for material in materials) and not warnings:
        warnings.append("a texture is not a readable image")
    textures: dict[int, np.ndarray] = {}
    parts = {name: _painted(part, is_gltf, max_texture, textures) for name, part in meshes.items()}
    return Mesh.join(
        [replace(parts[name], vertices=trimesh.transform_points(parts[name].vertices, pose)) for pose, name in placed]
    )


def _check_gltf(path: Path) -> int:
    """Refuse what trimesh would misread or run out of memory on. Returns how many primitives have a colour texture."""
    content = path.read_bytes()
    if path.suffix.lower() == ".glb":
        if content[:4] != b"glTF":
            raise ValueError("it is not a GLB file")
        content = content[20 : 20 + int.from_bytes(content[12:16], "little")]
    header = json.loads(content)
    for extension in COMPRESSIONS.keys() & {*header.get("extensionsUsed", []), *header.get("extensionsRequired", [])}:
        raise ValueError(f"{COMPRESSIONS[extension]} compression is not supported: export the file without it")
    check_limit(max((accessor["count"] for accessor in header.get("accessors", [])), default=0) // 3, "triangles")
    materials = [material.get("pbrMetallicRoughness", {}) for material in header.get("materials", [])]
    used = [
        part.get("material")
        for mesh in header.get("meshes", [])
        for part in mesh["primitives"]
        if part.get("mode", 4) > 3
    ]
    return sum("baseColorTexture" in materials[index] for index in used if index is not None)


def _painted(part: trimesh.Trimesh, is_gltf: bool, max_texture: int, textures: dict[int, np.ndarray]) -> Mesh:
    """One part, with `textures` as a cache. In glTF, factors and vertex colours are linear and only images are sRGB."""

    def tint(colors: np.ndarray) -> np.ndarray:
        scaled = colors[..., :3] / (np.iinfo(colors.dtype).max if colors.dtype.kind == "u" else 1)
        return to_bytes(linear_to_srgb(scaled) if is_gltf else scaled)

    visual: Any = part.visual
    if not 0 <= part.faces.min() <= part.faces.max() < len(part.vertices):
        raise ValueError("a face uses a vertex that the file does not have")
    texture, uv, tints = np.full(4, 255), None, None
    if visual.kind == "vertex":
        tints = tint(visual.vertex_colors)[part.faces]
    elif visual.kind == "face":
        tints = tint(visual.face_colors)[:, None].repeat(3, 1)
    elif visual.kind == "texture":
        if id(visual.material) not in textures:
            textures[id(visual.material)] = _texture(visual.material, max_texture)
        texture, colors = textures[id(visual.material)], visual.vertex_attributes.get("color")
        uv = None if visual.uv is None else visual.uv[part.faces]
        tints = None if colors is None else tint(np.asarray(colors))[part.faces]
    else:
        texture = with_opacity(PLAIN, 1)
    mesh = Mesh.painted(part.vertices, part.faces, texture, uv, tints, _finish(getattr(visual, "material", None), uv))
    return replace(mesh, vertices=np.asarray(part.vertices))


def _finish(material: Any, uv: np.ndarray | None) -> np.ndarray:
    """Roughness and metalness, [2] or at each face's centre [F, 2]. glTF's default for both is 1."""
    if not isinstance(material, PBRMaterial):
        return np.array(MATTE)
    factors = np.array([1 if given is None else given for given in (material.roughnessFactor, material.metallicFactor)])
    if material.metallicRoughnessTexture is None or uv is None:
        return factors
    texels = texture_pixels(material.metallicRoughnessTexture, 256)[::-1, :, 1:3] / 255
    rows, columns = (np.floor(np.nan_to_num(uv.mean(1))[:, ::-1] * texels.shape[:2]).astype(int) % texels.shape[:2]).T
    return factors * texels[rows, columns]


def _texture(material: Any, max_texture: int) -> np.ndarray:
    """A material's RGBA [H, W, 4]. glTF's alpha counts only in the modes BLEND and MASK."""
    if not isinstance(material, PBRMaterial):
        material = PBRMaterial(baseColorTexture=material.image)
    image, factor = material.baseColorTexture, material.baseColorFactor
    rgba = np.ones((1, 1, 4)) if image is None else texture_pixels(image, max_texture) / 255
    factor = np.ones(4) if factor is None else factor / 255
    alpha, cutoff = rgba[..., 3] * factor[3], 0.5 if material.alphaCutoff is None else material.alphaCutoff
    opacity = {"BLEND": alpha, "MASK": alpha >= cutoff}.get(str(material.alphaMode), 1.0)
    return with_opacity(to_bytes(linear_to_srgb(srgb_to_linear(rgba[..., :3]) * factor[:3])), opacity)
