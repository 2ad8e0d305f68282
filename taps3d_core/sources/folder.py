"""The models of a folder or a zip archive, each taken once."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.runtime.files import printable
from taps3d_core.runtime.tables import UNSORTED
from taps3d_core.sources.archive import unpacked_whole
from taps3d_core.sources.entry import Entry, Loaded
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import MeshError, read_mesh
from taps3d_core.sources.names import folder_categories, spellings
from taps3d_core.sources.walk import File


def folder_entries(
    models: Sequence[list[File]], in_archive: bool, rotation: np.ndarray, max_texture: int
) -> Iterator[Entry]:
    """One entry a model, named by the best of its files."""
    reader, categories = Reader(max_texture), folder_categories([files[0].name for files in models], in_archive)
    for files, category in zip(models, categories, strict=True):
        name, load = files[0].name, partial(_load, files, reader, rotation)
        names = spellings(name) if category == UNSORTED else (*spellings(name), category)
        yield Entry(printable(str(name)), category, files[0].source, load, names=names)


class Reader:
    """Reads the files of one source, and lists each of its folders only once in search of textures."""

    def __init__(self, max_texture: int) -> None:
        self.max_texture = max_texture
        self._neighbours: dict[Path, Neighbours] = {}

    def __call__(self, file: File) -> tuple[Mesh, list[str]]:
        path, home = file.path, file.home
        if file.member:
            places, home = unpacked_whole(path)
            path = places[file.member]
        elif not (target := path.resolve()).is_relative_to(home.resolve()) and target.suffix == path.suffix:
            path, home = target, target.parent  # a linked model's materials lie beside its target
        return read_mesh(path, self._neighbours.setdefault(home, Neighbours(home)), self.max_texture)


def _load(files: list[File], reader: Reader, rotation: np.ndarray) -> Loaded:
    """From the first file that has colour and no warning, or else the first with colour, or else the first."""
    read, faults = [], {}
    for file in files:
        try:
            mesh, warnings = reader(file)
        except MeshError as error:
            faults[file] = str(error)
            continue
        plain = _is_gray(mesh)
        faults[file] = warnings[0] if warnings else "it has no colour"
        read.append(((plain, bool(warnings) and not plain), file, mesh, warnings))
        if not plain and not warnings:
            break
    if not read:
        raise MeshError(faults[files[0]])
    _, file, mesh, warnings = min(read, key=lambda result: result[0])
    if file is not files[0]:
        warnings = [f"{faults[files[0]]}, so {printable(str(file.name))} was read in its place", *warnings]
    return Loaded(mesh.transformed(rotation), warnings, turn=rotation)


def _is_gray(mesh: Mesh) -> bool:
    """Whether it is all one gray, as a file without its materials is."""
    return not any(np.ptp(colors) for colors in (mesh.tint, *mesh.textures))
