"""Sweet Home 3D furniture libraries (.sh3f): a zip of OBJ models with a catalogue."""

from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import javaproperties
import numpy as np

from taps3d_core.runtime.files import printable
from taps3d_core.runtime.tables import UNSORTED
from taps3d_core.sources.archive import unpacked
from taps3d_core.sources.entry import Entry, Loaded, pose
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import read_mesh

CATALOGUE = "PluginFurnitureCatalog.properties"


def library_entries(library: Path, max_texture: int) -> list[Entry]:
    """Every model, under the catalogue's heading for it."""
    with unpacked(library, CATALOGUE, CATALOGUE) as (path, _):
        catalogue = javaproperties.loads(path.read_bytes())
    items: dict[str, dict[str, str]] = {}
    for key, value in catalogue.items():
        name, _, number = key.partition("#")
        items.setdefault(number, {})[name] = value
    models = ({"name": "", "category": UNSORTED} | item for item in items.values() if "model" in item)
    return [
        Entry(
            item.get("id", printable(f"{library.stem}#{item['model']}")),
            item["category"].lower(),
            printable(f"{library}{item['model']}"),
            partial(_load, library, item, max_texture),
            item.get("license", catalogue.get("license")),
            item.get("creator"),
            names=(item["name"],),
        )
        for item in models
    ]


def _load(library: Path, item: dict[str, str], max_texture: int) -> Loaded:
    if missing := {"width", "height", "depth"} - set(item):
        raise ValueError(f"the catalogue gives it no {min(missing)}")
    model = PurePosixPath(item["model"].lstrip("/"))
    with unpacked(library, str(model).removesuffix(model.name), str(model)) as (path, root):
        mesh, warnings = read_mesh(path, Neighbours(root), max_texture)
    mesh = mesh.transformed(np.array(item.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3))
    # The program stretches each model to its catalogue size, so that size is the true one.
    size, extent = np.array([item[side] for side in ("width", "height", "depth")], float), np.ptp(mesh.bounds, axis=0)
    stretch = np.diag(size / np.where(extent > 0, extent, 1))
    if (misfit := np.abs(extent / extent.max() - size / size.max()).max()) > 0.05:
        warnings.append(f"stretched to the catalogue's proportions: a side was off by {misfit:.0%} of the longest")
    mesh = mesh.transformed(pose("+y", "+z") @ stretch)
    (_, floor, _), (x, _, z) = mesh.bounds[0], mesh.bounds.mean(0)  # and it stands each on the floor, centred
    return Loaded(replace(mesh, vertices=mesh.vertices - [x, floor, z]), warnings, {"name": item["name"]})
