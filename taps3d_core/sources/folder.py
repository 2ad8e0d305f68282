"""A folder of mesh files."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from taps3d_core.sources.entry import Entry, Loaded
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import mesh_files, read_mesh

UNSORTED = "object"


def folder_entries(root: Path, rotation: np.ndarray, max_texture: int, only: Path | None = None) -> list[Entry]:
    """One entry a file. Its category is its top sub-folder, unless that folder is just the one model's own."""
    paths, files = [path.relative_to(root) for path in ([only] if only else mesh_files(root))], Neighbours(root)
    tops = [path.parts[0] for path in paths]
    one_each = len(set(tops)) == len(tops)
    return [
        Entry(
            path.as_posix(),
            UNSORTED if one_each or len(path.parts) == 1 else re.sub(r"[\s_-]+", " ", path.parts[0]).strip().lower(),
            str(root / path),
            partial(_load, root / path, files, rotation, max_texture),
        )
        for path in paths
    ]


def _load(path: Path, files: Neighbours, rotation: np.ndarray, max_texture: int) -> Loaded:
    mesh, warnings = read_mesh(path, files, max_texture)
    return Loaded(mesh.transformed(rotation), warnings, turn=rotation)
