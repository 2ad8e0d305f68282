"""What the reader sees in mesh files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from taps3d_core.geometry.mesh import area_vectors
from taps3d_core.render.shading import Albedo
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import READERS, MeshError, mesh_files, read_mesh

COLOR_SAMPLES = 20_000


def inspect_path(path: Path) -> Iterator[dict[str, Any]]:
    """The facts of a mesh file, or of each in a folder, in the file's own units."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    paths = mesh_files(path) if path.is_dir() else [path]
    if not paths or paths[0].suffix.lower() not in READERS:
        raise ValueError(f"{path} is not a mesh, or a folder with any ({', '.join(READERS)})")
    files = Neighbours(path if path.is_dir() else path.parent)
    for file in paths:
        try:
            mesh, warnings = read_mesh(file, files)
        except MeshError as error:
            yield {"path": str(file), "error": str(error)}
            continue
        rng, areas = (
            np.random.default_rng(0),
            np.linalg.norm(area_vectors(mesh.vertices.astype(float), mesh.faces), axis=1),
        )
        face = rng.choice(len(areas), COLOR_SAMPLES, p=areas / areas.sum()).astype(np.int32)
        colors = Albedo(mesh)(face, rng.dirichlet([1, 1, 1], COLOR_SAMPLES).astype(np.float32))
        yield {
            "path": str(file),
            "triangles": len(areas),
            "area": float(areas.sum()),
            "bounds": mesh.bounds.tolist(),
            "mean_color": (255 * colors.mean(0, dtype=float)).round(1).tolist(),
            "warnings": warnings,
        }


def describe(facts: dict[str, Any]) -> str:
    if "error" in facts:
        return f"{facts['path']}: error: {facts['error']}"
    size = " x ".join(f"{side:.4g}" for side in np.ptp(facts["bounds"], axis=0))
    color = bytes(map(round, facts["mean_color"])).hex()
    lines = [f"{facts['path']}: {facts['triangles']} triangles, {size}, mean colour #{color}"]
    return "\n  warning: ".join(lines + facts["warnings"])
