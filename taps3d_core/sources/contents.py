"""A source's files sorted into models, and those that are left out."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from taps3d_core.sources.formats.read import READERS
from taps3d_core.sources.names import identity
from taps3d_core.sources.walk import File, walk

# Best first. OBJ's colours need no conversion, which exporters get wrong, and STL has neither colours nor an up axis.
PREFERRED = [".obj", ".glb", ".gltf", ".dae", ".fbx", ".ply", ".stl"]
# What comes with models and is none, besides pictures.
COMPANIONS = {
    *("", ".mtl", ".bin", ".ktx2", ".exr", ".hdr", ".svg", ".mat", ".meta", ".import", ".txt", ".md", ".rtf", ".html"),
    *(".url", ".json", ".jsonl", ".csv", ".parquet", ".yaml", ".xml", ".ini", ".db", ".log", ".mp4"),
}
ARCHIVES = {".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".xz", ".unitypackage"}
AGAIN = "another file of a model that is taken"


@dataclass(frozen=True)
class Contents:
    models: list[list[File]]  # the files of each, best first
    libraries: list[Path]  # Sweet Home 3D's
    unread: list[File]  # each with its fault


def contents(source: Path) -> Contents:
    by_model, libraries, others = defaultdict(list), [], []
    companions = COMPANIONS | set(Image.registered_extensions())
    for file in walk(source):
        if file.fault:
            others.append(file)
        elif any(part.startswith(".") for part in file.name.parts):
            if file.suffix in READERS:
                others.append(replace(file, fault="hidden, since a name on its path starts with a dot"))
        elif file.suffix in READERS:
            by_model[identity(file.name)].append(file)
        elif file.suffix == ".sh3f" and not file.member:
            libraries.append(file.path)
        elif file.suffix in ARCHIVES or file.suffix == ".sh3f":
            others.append(replace(file, fault="an archive that must be unpacked first"))
        elif file.suffix not in companions:
            others.append(replace(file, fault=f"taps3d does not read {file.suffix} files"))
    models = [model for group in by_model.values() for model in _apart(group)]
    return Contents(sorted(models, key=lambda model: model[0].name), libraries, others)


def _apart(files: list[File]) -> list[list[File]]:
    """Files of one name are one model, except that those of its best format that differ are one each."""
    files = sorted(files, key=lambda file: (PREFERRED.index(file.suffix), bool(file.member), len(file.name.parts)))
    best = [file for file in files if file.suffix == files[0].suffix]
    if len(best) == 1:
        return [files]
    copies = defaultdict(list)
    for file in best:
        copies[file.checksum()].append(file)
    first, *rest = copies.values()
    return [first + files[len(best) :], *rest]
