"""Any supported mesh file as a `Mesh`, or an error that names the cause."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from taps3d_core.geometry.materials import Neighbours
from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.geometry.obj import read_obj
from taps3d_core.geometry.scene import read_scene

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
        mesh = READERS[path.suffix.lower()](path, files, max_texture, warnings)
    except Exception as error:  # parsers raise nearly anything on a damaged file
        raise MeshError(str(error) or type(error).__name__) from error
    used, faces = np.unique(mesh.faces, return_inverse=True)
    materials, material = np.unique(mesh.material, return_inverse=True)
    mesh = replace(
        mesh,
        vertices=mesh.vertices[used],
        faces=faces.astype(np.int32),
        uv=np.nan_to_num(mesh.uv, posinf=0, neginf=0),
        material=material.astype(np.int32),
        textures=tuple(mesh.textures[index] for index in materials),
    )
    if not np.isfinite(mesh.vertices).all():
        raise MeshError("a vertex is not a finite number")
    if not area_vectors(mesh.vertices, mesh.faces).any():
        raise MeshError("the file has no triangles with any area")
    return mesh, list(dict.fromkeys(warnings))
