"""Any supported mesh file as a `Mesh`, or an error that names the cause."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.obj import read_obj
from taps3d_core.sources.formats.scene import read_scene
from taps3d_core.sources.formats.textures import cut_out

READERS = {".obj": read_obj, ".glb": read_scene, ".gltf": read_scene, ".ply": read_scene, ".stl": read_scene}


class MeshError(ValueError):
    """A file that cannot be used. Other files can go on."""


def mesh_files(root: Path) -> list[Path]:
    """The meshes below a folder, without hidden files and archivers' litter."""
    return [
        path
        for path in sorted(root.rglob("*"))
        if path.suffix.lower() in READERS
        and path.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
    ]


def read_mesh(path: Path, files: Neighbours, max_texture: int = 1024) -> tuple[Mesh, list[str]]:
    """The mesh in the file's own units and axes, and warnings about what could not be found."""
    warnings: list[str] = []
    try:
        if not path.is_file():
            raise ValueError(f"there is no file {path.name}")
        check_limit(path.stat().st_size, "bytes in a file")
        mesh = READERS[path.suffix.lower()](path, files, max_texture, warnings)
        check_limit(len(mesh.faces), "triangles")
    except Exception as error:  # parsers raise nearly anything on a damaged file
        raise MeshError(str(error) or type(error).__name__) from error
    mesh = _without_unused(replace(mesh, uv=np.nan_to_num(mesh.uv, posinf=0, neginf=0)))
    if not np.isfinite(mesh.vertices).all():
        raise MeshError("a vertex is not a finite number")
    if not area_vectors(mesh.vertices, mesh.faces).any():
        raise MeshError("the file has no triangles with any area")
    if not len((solid := cut_out(mesh)).faces):  # some exporters write opacity where transparency belongs
        warnings.append("every surface is transparent, so all are taken as solid")
        solid = replace(mesh, textures=solid.textures)
    return _without_unused(solid), list(dict.fromkeys(warnings))


def _without_unused(mesh: Mesh) -> Mesh:
    used, faces = np.unique(mesh.faces, return_inverse=True)
    materials, material = np.unique(mesh.material, return_inverse=True)
    return replace(
        mesh,
        vertices=mesh.vertices[used],
        faces=faces.astype(np.int32),
        material=material.astype(np.int32),
        textures=tuple(mesh.textures[index] for index in materials),
    )
