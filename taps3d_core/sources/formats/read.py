"""Any supported mesh file as a `Mesh`, or an error that names the cause."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.sources.formats.collada import read_collada
from taps3d_core.sources.formats.fbx import read_fbx
from taps3d_core.sources.formats.gltf import read_gltf
from taps3d_core.sources.formats.limits import MeshError, check_limit
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.obj import read_obj
from taps3d_core.sources.formats.parts import assembled, compacted
from taps3d_core.sources.formats.ply import read_ply
from taps3d_core.sources.formats.stl import read_stl
from taps3d_core.sources.formats.strays import ground_ratio, without_strays
from taps3d_core.sources.formats.transparency import cut_out

READERS = {
    ".obj": read_obj,
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".fbx": read_fbx,
    ".dae": read_collada,
    ".ply": read_ply,
    ".stl": read_stl,
}


def read_mesh(path: Path, files: Neighbours, max_texture: int = 1024) -> tuple[Mesh, list[str]]:
    """The mesh, and warnings about what could not be found or read.

    It is in the file's own units and axes. Where a file declares them, they become metres and Y up.
    """
    file = ModelFile(path, files, max_texture)
    try:
        with np.errstate(all="ignore"):  # what is not finite is dealt with afterwards
            mesh = _read(file)
    except MemoryError as error:
        raise MeshError("there is not enough memory for the file and its textures") from error
    except (ValueError, OSError) as error:
        raise MeshError(_printable(str(error))) from error
    except Exception as error:  # a damaged file can have anything in any place
        raise MeshError(_printable(f"the file is damaged ({type(error).__name__}: {error})")) from error
    return mesh, [_printable(warning) for warning in dict.fromkeys(file.warnings)]


def _read(file: ModelFile) -> Mesh:
    if not file.path.is_file():
        raise ValueError(f"there is no file {file.path.name}")
    check_limit(file.path.stat().st_size, "bytes in a file")
    mesh = assembled(READERS[file.path.suffix.lower()](file), file.max_texture)
    if not np.isfinite(_areas(mesh)[1].sum()):
        raise ValueError("a vertex is not a finite number")
    mesh = _without_unused(replace(mesh, uv=np.where(np.isfinite(mesh.uv), mesh.uv, 0)))
    solid = cut_out(mesh)
    if not (measured := _areas(solid))[1].any():  # some exporters write opacity where transparency belongs
        file.warnings.append("every surface is transparent, so all are taken as solid")
        measured = _areas(solid := replace(mesh, textures=solid.textures))
    if not measured[1].any():
        raise ValueError("the file has no triangles with any area")
    if len((mesh := without_strays(solid, measured[1])).faces) < len(solid.faces):
        measured = _areas(mesh)
    if ratio := ground_ratio(mesh, *measured):
        file.warnings.append(f"a ground plane {ratio:.0f} times as wide dwarfs the model: remove it from the file")
    return _without_unused(mesh)


def _areas(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Each face's area as a vector [F, 3] and as a number [F]."""
    vectors = area_vectors(mesh.vertices, mesh.faces)
    return vectors, np.sqrt(np.einsum("fi,fi->f", vectors, vectors))


def _without_unused(mesh: Mesh) -> Mesh:
    vertices, faces = compacted(mesh.vertices, mesh.faces)
    numbers, material = compacted(np.arange(len(mesh.textures)), mesh.material)
    return replace(
        mesh, vertices=vertices, faces=faces, material=material, textures=tuple(mesh.textures[n] for n in numbers)
    )


def _printable(text: str) -> str:
    """The text with the bytes of names that are not UTF-8 spelled out."""
    return text.encode(errors="backslashreplace").decode()
