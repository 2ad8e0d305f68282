"""Files that are whole or absent, and a stage's memory of finished work."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
import safetensors.numpy

from taps3d_core.runtime.seeds import stable_hash

Arrays = dict[str, np.ndarray]
LINK = "linked-meshes"


@contextmanager
def replacing(path: Path, shared: bool = False) -> Iterator[Path]:
    """Yields a hidden path to write, which takes the name `path` only if the writing succeeds.

    Args:
        shared: whether other processes may be writing the same file. If not, a killed writer's remains are reused.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}{uuid4().hex if shared else ''}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, shared: bool = False) -> None:
    with replacing(path, shared) as partial:
        partial.write_bytes(content)


def write_json(path: Path, values: object) -> None:
    write_whole(path, json.dumps(values, indent=2, allow_nan=False).encode() + b"\n")


def read_text(path: Path) -> str:
    """A file that a user wrote."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text: save it with that encoding") from error


def read_lines(path: Path) -> dict[int, str]:
    """The lines that are not blank, by their numbers."""
    return {number: line.strip() for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()}


def behind_link(source: Path) -> Path:
    """The real source, if this is its stand-in: see sources/watch.py."""
    return (source / LINK).resolve() if (source / LINK).is_symlink() else source


def check_free(paths: Iterable[Path], overwrite: bool = False) -> None:
    for path in paths:
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists: choose another name, or ask to overwrite it")


def slug(text: str) -> str:
    """The words of a text, as part of a file's name."""
    return "-".join(re.findall(r"\w+", text.lower()))[:48].strip("-") or "shape"


def printable(text: str) -> str:
    r"""Text that may hold a file's name, with any bytes that are not UTF-8 written as in "caf\xe9"."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def pack(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


@dataclass(frozen=True)
class Memo:
    """Results kept in a folder, so that an interrupted run can go on. Without a folder, nothing is kept.

    The folder must belong to one version of the code, the params, and whatever data the keys do not name.
    """

    folder: Path | None = None
    writes: bool = True  # of several processes that do the same work, only one does

    def path(self, key: object) -> Path | None:
        return self.folder and self.folder / f"{stable_hash(key):016x}"

    def __call__(self, key: object, compute: Callable[[], Arrays]) -> Arrays:
        if (path := self.path(key)) and path.exists():
            return safetensors.numpy.load(path.read_bytes())
        arrays = compute()
        if path and self.writes:
            write_whole(path, pack(arrays))
        return arrays

    def keep_only(self, keys: Iterable[object]) -> None:
        for path in set(self.folder.glob("*") if self.folder else []) - {self.path(key) for key in keys}:
            path.unlink()


NO_MEMO = Memo()
