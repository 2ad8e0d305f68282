"""Writing a textured mesh as GLB or OBJ."""

import io
import re
import zlib
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.gltf import export_glb
from trimesh.visual.material import PBRMaterial

from taps3d_core.export.atlas import draw_faces, spread
from taps3d_core.geometry.materials import png, to_bytes
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.geometry.topology import first_alike
from taps3d_core.render.shading import corner_normals
from taps3d_core.runtime.files import check_free, write_whole

UNLIT = "KHR_materials_unlit"


def finish_image(mesh: Mesh) -> np.ndarray:
    """glTF's metallic-roughness texture [S, S, 3] for a mesh's UVs, with roughness in green and metalness in blue."""
    size = len(mesh.textures[0])
    texels, _, face, _ = draw_faces((mesh.uv * [1, -1] + [0, 1]) * size, size)
    return to_bytes(np.pad(mesh.finish, ((0, 0), (1, 0))))[face][spread(texels.reshape(size, size))]


def to_trimesh(mesh: Mesh) -> trimesh.Trimesh:
    """A mesh of one texture, with the normals that our pictures show. Vertices are split at creases and UV seams."""
    corners = np.dstack([mesh.uv, corner_normals(mesh)]).reshape(-1, 5)
    alike = first_alike(mesh.faces, corners, len(mesh.vertices))
    first = alike == np.arange(len(alike))
    material = PBRMaterial("surface", baseColorTexture=_image(mesh.textures[0]), roughnessFactor=1, metallicFactor=1)
    if (mesh.finish == mesh.finish[0]).all():
        material.roughnessFactor, material.metallicFactor = mesh.finish[0].astype(float).round(3)
    else:
        material.metallicRoughnessTexture = _image(finish_image(mesh))
    return trimesh.Trimesh(
        mesh.vertices[mesh.faces.ravel()[first]],
        (np.cumsum(first) - 1)[alike].reshape(-1, 3),
        vertex_normals=corners[first, 2:],
        visual=trimesh.visual.TextureVisuals(corners[first, :2], material),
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


def glb(mesh: Mesh, unlit: bool = False) -> bytes:
    """With `unlit`, for a texture that already holds its light, viewers add none."""

    def mark_unlit(tree: dict) -> None:
        tree["materials"][0]["extensions"], tree["extensionsUsed"] = {UNLIT: {}}, [UNLIT]

    scene = to_trimesh(mesh).scene()
    return export_glb(scene, include_normals=True, tree_postprocessor=mark_unlit if unlit else None)


def obj(mesh: Mesh, library: str, image: str, unlit: bool) -> tuple[str, str]:
    """The texts of an OBJ file and of its material `library`, which has a material for each finish."""
    model, (finishes, which) = to_trimesh(mesh), np.unique(mesh.finish, axis=0, return_inverse=True)
    text, materials = io.StringIO(), []
    text.write(f"mtllib {library}\n")
    np.savetxt(text, model.vertices, "v %.8g %.8g %.8g")
    np.savetxt(text, getattr(model.visual, "uv"), "vt %.6f %.6f")  # noqa: B009
    np.savetxt(text, model.vertex_normals, "vn %.5f %.5f %.5f")
    for number, (roughness, metalness) in enumerate(finishes):
        text.write(f"usemtl surface{number}\n")
        np.savetxt(text, 1 + model.faces[which == number].repeat(3, 1), "f" + " %d/%d/%d" * 3)
        light = ["illum 0"] if unlit else [f"Pr {roughness:.3g}", f"Pm {metalness:.3g}"]
        materials += [f"newmtl surface{number}", "Kd 1 1 1", *light, f"map_Kd {image}", ""]
    return text.getvalue(), "\n".join(materials)


def export(mesh: Mesh, path: Path, overwrite: bool = False, unlit: bool = False) -> None:
    check_free(paths := export_paths(path), overwrite)
    if len(paths) == 1:
        contents = [glb(mesh, unlit)]
    else:
        contents = [*map(str.encode, obj(mesh, paths[1].name, paths[2].name, unlit)), png(mesh.textures[0])]
    for target, content in zip(paths, contents, strict=True):
        write_whole(target, content)


def _image(texture: np.ndarray) -> Image.Image:
    """With the settings for trimesh to save it by: the same size as its default, in 40% of the time."""
    image = Image.fromarray(texture)
    image.encoderinfo = {"compress_type": zlib.Z_RLE}
    return image
