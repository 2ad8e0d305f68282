"""Writing a textured mesh as GLB or OBJ."""

import re
import zlib
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.obj import export_obj
from trimesh.visual.material import PBRMaterial, SimpleMaterial

from taps3d_core.geometry.mesh import Mesh, vertex_normals
from taps3d_core.geometry.topology import first_alike
from taps3d_core.runtime.files import check_free, write_whole


def to_trimesh(mesh: Mesh) -> trimesh.Trimesh:
    """A mesh of one texture, with its vertices split along UV seams and its normals smooth across them."""
    alike = first_alike(mesh.faces, mesh.uv.reshape(-1, 2), len(mesh.vertices))
    first = alike == np.arange(len(alike))
    source, faces = mesh.faces.ravel()[first], (np.cumsum(first) - 1)[alike]
    # trimesh's default material is dark and metallic.
    material = PBRMaterial("surface", baseColorTexture=_image(mesh), metallicFactor=0, roughnessFactor=0.7)
    return trimesh.Trimesh(
        mesh.vertices[source],
        faces.reshape(-1, 3),
        vertex_normals=vertex_normals(mesh.vertices, mesh.faces)[source],
        visual=trimesh.visual.TextureVisuals(mesh.uv.reshape(-1, 2)[first], material),
        process=False,
    )


def export_paths(path: Path) -> list[Path]:
    """The files that exporting to `path` writes. An OBJ's companions avoid the spaces that split `mtllib` lines."""
    if path.suffix.lower() not in (".glb", ".obj"):
        raise ValueError(f"cannot write {path}: the name must end in .glb or .obj")
    stem = re.sub(r"[\s#]", "_", path.stem)
    return (
        [path] if path.suffix.lower() == ".glb" else [path, *(path.with_name(stem + end) for end in (".mtl", ".png"))]
    )


def glb(mesh: Mesh) -> bytes:
    return trimesh.exchange.gltf.export_glb(to_trimesh(mesh).scene(), include_normals=True)


def export(mesh: Mesh, path: Path, overwrite: bool = False) -> None:
    check_free(paths := export_paths(path), overwrite)
    if len(paths) == 1:
        contents = [glb(mesh)]
    else:
        model, white = to_trimesh(mesh), [255] * 4
        material = SimpleMaterial(_image(mesh), white, white, [0, 0, 0, 255], name=paths[2].stem)
        model.visual = trimesh.visual.TextureVisuals(getattr(model.visual, "uv"), material)  # noqa: B009
        text, files = export_obj(model, include_normals=True, return_texture=True, mtl_name=paths[1].name, header=None)
        contents = [text.encode(), *(files[companion.name] for companion in paths[1:])]
    for target, content in zip(paths, contents, strict=True):
        write_whole(target, content)


def _image(mesh: Mesh) -> Image.Image:
    """The texture, with the settings for trimesh to save it by: the same size as its default, in 40% of the time."""
    image = Image.fromarray(mesh.textures[0])
    image.encoderinfo = {"compress_type": zlib.Z_RLE}
    return image
