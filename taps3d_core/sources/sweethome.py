"""Sweet Home 3D furniture libraries (.sh3f): a zip of OBJ models with a catalogue."""

import re
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import javaproperties
import numpy as np

from taps3d_core.geometry.materials import Neighbours
from taps3d_core.geometry.read import MeshError, read_mesh
from taps3d_core.sources.entry import Entry, Loaded, pose


def library_entries(library: Path, categories: dict[str, str], max_texture: int) -> list[Entry]:
    """The models whose name matches a category's regular expression; with none, all, under the catalogue's headings."""
    try:
        with zipfile.ZipFile(library) as archive:
            catalogue = javaproperties.loads(archive.read("PluginFurnitureCatalog.properties"))
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"{library} is not a Sweet Home 3D furniture library: {error}") from error
    items: dict[str, dict[str, str]] = {}
    for key, value in catalogue.items():
        name, _, number = key.partition("#")
        items.setdefault(number, {})[name] = value
    entries = []
    for item in (item for item in items.values() if "model" in item):
        matches = [category for category, rule in categories.items() if re.search(rule, item["name"], re.IGNORECASE)]
        if matches or not categories:
            entries.append(
                Entry(
                    item.get("id", f"{library.stem}#{item['model']}"),
                    matches[0] if matches else item["category"].lower(),
                    f"{library}{item['model']}",
                    partial(_load, library, item, max_texture),
                    item.get("license", catalogue.get("license")),
                    item.get("creator"),
                )
            )
    return entries


def _load(library: Path, item: dict[str, str], max_texture: int) -> Loaded:
    model = PurePosixPath(item["model"].lstrip("/"))
    with zipfile.ZipFile(library) as archive, TemporaryDirectory() as scratch:
        if str(model) not in archive.namelist():
            raise MeshError(f"the library has no file {model}")
        beside = [name for name in archive.namelist() if PurePosixPath(name).is_relative_to(model.parent)]
        extracted = {name: archive.extract(name, scratch) for name in beside}
        mesh, warnings = read_mesh(Path(extracted[str(model)]), Neighbours(Path(scratch)), max_texture)
    mesh = mesh.transformed(np.array(item.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3))
    # The program stretches each model to its catalogue size, so that size is the true one.
    size, extent = np.array([item[side] for side in ("width", "height", "depth")], float), np.ptp(mesh.bounds, axis=0)
    stretch = np.diag(size / np.where(extent > 0, extent, 1))
    return Loaded(mesh.transformed(pose("+y", "+z") @ stretch), warnings, {"name": item["name"]})
