"""ShapeNetCore v1 and v2, as folders or as a zip a synset."""

import json
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from taps3d_core.runtime.files import printable
from taps3d_core.sources.archive import opened, unpacked
from taps3d_core.sources.entry import Entry, Loaded, pose
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import read_mesh

SYNSET = re.compile(r"0\d{7}")
GET3D_NAMES = {"02958343": "car", "03001627": "chair", "03790512": "motorbike", "04379243": "table"}
V1, V2 = "model.obj", "models/model_normalized.obj"
FRONTS = {V1: "+x", V2: "-z"}
MEMBER = re.compile(rf"((?:.*/)?([^/.][^/]*)/)({re.escape(V1)}|{re.escape(V2)})")
LICENSE = "ShapeNet Terms of Use"


def synsets_in(root: Path) -> dict[str, Path]:
    """The synsets' folders or zips, if `root` holds any or is one. A folder wins over its zip."""
    paths = [root] if SYNSET.fullmatch(root.name.removesuffix(".zip")) else sorted(root.glob("0*"), reverse=True)
    return dict(sorted({path.stem: path for path in paths if SYNSET.fullmatch(path.name.removesuffix(".zip"))}.items()))


def is_shapenet(root: Path) -> bool:
    paths = synsets_in(root).values()
    return any(path.suffix == ".zip" or any(path.glob(f"*/{layout}")) for path in paths for layout in FRONTS)


def taxonomy(root: Path) -> dict[str, dict]:
    """The records of the taxonomy.json beside the synsets, by id."""
    path = (root.parent if SYNSET.fullmatch(root.stem) else root) / "taxonomy.json"
    try:
        return {record["synsetId"]: record for record in json.loads(path.read_bytes())} if path.is_file() else {}
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not ShapeNet's taxonomy: {error!r}") from error


def nouns_of(synset: str, records: dict[str, dict]) -> list[str]:
    """The names of a synset and of all its descendants."""
    family = [synset]
    for member in family:
        family += [child for child in records.get(member, {}).get("children", []) if child not in family]
    names = (name.strip() for member in family if member in records for name in records[member]["name"].split(","))
    return list(dict.fromkeys(filter(None, names)))


def category_names(root: Path, present: Collection[str], categories: dict[str, str]) -> dict[str, str]:
    """The category of each synset to take: those that `categories` lists by id, or else all that are `present`."""
    if missing := [f"{synset} ({name})" for name, synset in categories.items() if synset not in present]:
        raise ValueError(f"prepare.categories: {root} has no synset {', '.join(missing)}")
    if categories:
        return {synset: name for name, synset in categories.items()}
    known = {synset: record["name"].split(",")[0] for synset, record in taxonomy(root).items()} | GET3D_NAMES
    if nameless := [synset for synset in present if synset not in known]:
        raise ValueError(f"synset {nameless[0]} has no name: put taxonomy.json in {root}, or set prepare.categories")
    return {synset: known[synset] for synset in present}


def shapenet_entries(root: Path, categories: dict[str, str], max_texture: int) -> Iterator[Entry]:
    """One entry a model, with the id "synset/model"."""
    synsets = synsets_in(root)
    for synset, category in category_names(root, synsets, categories).items():
        if (path := synsets[synset]).is_dir():
            folders = sorted(folder for folder in path.glob("[!.]*") if folder.is_dir())
            loaders = {folder.name: partial(_load_folder, folder, max_texture) for folder in folders}
        else:
            found = filter(None, map(MEMBER.fullmatch, sorted(opened(path).namelist())))
            loaders = {match[2]: partial(_load_zipped, path, match[1], match[3], max_texture) for match in found}
        for name, load in loaders.items():
            yield Entry(printable(f"{synset}/{name}"), category, printable(str(path / name)), load, LICENSE)


def one_synset(root: Path, categories: dict[str, str]) -> Path:
    """The folder or zip of the one synset wanted, if it is that, so that DVC does not hash all of ShapeNet."""
    wanted = [path for synset, path in synsets_in(root).items() if synset in categories.values()]
    return wanted[0] if len(categories) == len(wanted) == 1 and not wanted[0].is_symlink() else root


def _load_folder(folder: Path, max_texture: int) -> Loaded:
    layout = V2 if (folder / V2).exists() else V1
    return _load(folder / layout, folder, (str(folder), "", layout), max_texture)


def _load_zipped(archive: Path, prefix: str, layout: str, max_texture: int) -> Loaded:
    with unpacked(archive, prefix, prefix + layout) as (path, root):
        return _load(path, root, (str(archive), prefix, layout), max_texture)


def _load(path: Path, root: Path, original: tuple[str, str, str], max_texture: int) -> Loaded:
    mesh, warnings = read_mesh(path, Neighbours(root), max_texture)
    turn = pose("+y", FRONTS[original[2]])
    return Loaded(mesh.transformed(turn), warnings, turn=turn, original=original)
