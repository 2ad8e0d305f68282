"""What the reader sees in mesh files."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.render.shading import Albedo
from taps3d_core.runtime.files import printable
from taps3d_core.sources.contents import contents
from taps3d_core.sources.entry import Entry
from taps3d_core.sources.folder import Reader
from taps3d_core.sources.formats.read import READERS
from taps3d_core.sources.sweethome import library_entries

COLOR_SAMPLES, MAX_TEXTURE = 20_000, 1024


def inspect_path(path: Path) -> Iterator[dict[str, Any]]:
    """The facts of a mesh file, or of each in a folder or archive, in the file's own units."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    found, reader = contents(path), Reader(MAX_TEXTURE)
    if not (found.models or found.libraries or found.unread):
        raise ValueError(f"{path} is not a mesh, or a folder or zip archive with any ({', '.join(READERS)})")
    for best, *others in found.models:
        yield _facts(best.source, partial(reader, best))
        for file in others:
            yield _facts(file.source, partial(reader, file)) | {"same_as": best.source}
    for library in found.libraries:
        try:
            for entry in library_entries(library, MAX_TEXTURE):
                yield _facts(entry.source, partial(_loaded, entry))
        except ValueError as error:
            yield {"path": printable(str(library)), "error": printable(str(error))}
    for file in found.unread:
        yield {"path": file.source, "error": printable(file.fault)}


def _loaded(entry: Entry) -> tuple[Mesh, list[str]]:
    loaded = entry.load()
    assert loaded.mesh is not None
    return loaded.mesh.transformed(loaded.turn.T), loaded.warnings


def _facts(source: str, read: Callable[[], tuple[Mesh, list[str]]]) -> dict[str, Any]:
    try:
        mesh, warnings = read()
    except ValueError as error:
        return {"path": source, "error": printable(str(error))}
    rng = np.random.default_rng(0)
    areas = np.linalg.norm(area_vectors(mesh.vertices.astype(float), mesh.faces), axis=1)
    face = rng.choice(len(areas), COLOR_SAMPLES, p=areas / areas.sum()).astype(np.int32)
    colors = Albedo(mesh)(face, rng.dirichlet([1, 1, 1], COLOR_SAMPLES).astype(np.float32))
    return {
        "path": source,
        "triangles": len(areas),
        "area": float(areas.sum()),
        "bounds": mesh.bounds.tolist(),
        "mean_color": (255 * colors.mean(0, dtype=float)).round(1).tolist(),
        "warnings": list(map(printable, warnings)),
    }


def describe(facts: dict[str, Any]) -> str:
    if "error" in facts:
        return f"{facts['path']}: error: {facts['error']}"
    size = " x ".join(f"{side:.4g}" for side in np.ptp(facts["bounds"], axis=0))
    color = bytes(map(round, facts["mean_color"])).hex()
    lines = [f"{facts['path']}: {facts['triangles']} triangles, {size}, mean colour #{color}"]
    if "same_as" in facts:
        lines[0] += f"\n  the same model as {facts['same_as']}"
    return "\n  warning: ".join(lines + facts["warnings"])


def tally(files: list[dict[str, Any]]) -> str:
    read = [facts for facts in files if "error" not in facts]
    models = len({facts.get("same_as", facts["path"]) for facts in read})
    return f"{models} models, {len(read) - models} more files of the same models, and {len(files) - len(read)} not read"
