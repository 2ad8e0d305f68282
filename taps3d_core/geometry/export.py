"""Writing a textured mesh as GLB or OBJ."""

import re
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.obj import export_obj
from trimesh.visual.material import PBRMaterial, SimpleMaterial

from taps3d_core.files import write_whole
from taps3d_core.geometry.mesh import Mesh, vertex_normals


def to_trimesh(mesh: Mesh) -> trimesh.Trimesh:
    """A mesh of one texture, with its vertices split along UV seams and its normals smooth across them."""
    keys = np.column_stack([mesh.faces.ravel(), mesh.uv.reshape(-1, 2).view(np.int32)])
    _, first, faces = np.unique(keys.view("V12").ravel(), return_index=True, return_inverse=True)
    source = mesh.faces.ravel()[first]
    # trimesh's default material is dark and metallic.
    material = PBRMaterial(
        "surface", baseColorTexture=Image.fromarray(mesh.textures[0]), metallicFactor=0, roughnessFactor=0.7
    )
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


def check_free(path: Path) -> None:
    for target in export_paths(path):
        if target.exists():
            raise FileExistsError(f"{target} exists: choose another name, or ask to overwrite it")


def export(mesh: Mesh, path: Path, overwrite: bool = False) -> None:
    paths, model = export_paths(path), to_trimesh(mesh)
    if not overwrite:
        check_free(path)
    if len(paths) == 1:
        contents = [trimesh.exchange.gltf.export_glb(model.scene(), include_normals=True)]
    else:
        image, white = Image.fromarray(mesh.textures[0]), [255] * 4
        material = SimpleMaterial(image, white, white, [0, 0, 0, 255], name=paths[2].stem)
        model.visual = trimesh.visual.TextureVisuals(getattr(model.visual, "uv"), material)  # noqa: B009
        text, files = export_obj(model, include_normals=True, return_texture=True, mtl_name=paths[1].name, header=None)
        contents = [text.encode(), *(files[companion.name] for companion in paths[1:])]
    for target, content in zip(paths, contents, strict=True):
        write_whole(target, content)
