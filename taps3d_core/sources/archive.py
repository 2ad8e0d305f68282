"""Models inside zip files."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from taps3d_core.sources.formats.limits import MeshError, check_limit


def opened(path: Path) -> zipfile.ZipFile:
    """The archive, kept open: listing one of ShapeNet's takes longer than reading a model."""
    try:
        return _opened(path.resolve(), path.stat().st_mtime_ns)
    except zipfile.BadZipFile as error:
        raise MeshError(f"{path} is damaged, or not a zip file") from error


@lru_cache(maxsize=8)
def _opened(path: Path, _version: int) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(path)
    for member in archive.infolist():
        member.filename = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
    return archive


def members(path: Path) -> dict[str, zipfile.ZipInfo]:
    """An archive's files by name."""
    return {member.filename: member for member in opened(path).infolist() if not member.is_dir()}


@contextmanager
def unpacked(path: Path, prefix: str, wanted: str) -> Iterator[tuple[Path, Path]]:
    """Unpack the members whose names start with `prefix`. Yields where the `wanted` one is, and the folder of all."""
    with TemporaryDirectory() as scratch:
        places = _extract(path, prefix, scratch)
        if wanted not in places:
            raise MeshError(f"the archive has no file {wanted}")
        yield places[wanted], Path(scratch)


def unpacked_whole(path: Path) -> tuple[dict[str, Path], Path]:
    """Where each member is, and the folder of all, which lasts until another archive is unpacked in this way.

    A kit's models may share textures from anywhere in it, and are read one after another.
    """
    places, scratch = _unpacked_whole(path.resolve(), path.stat().st_mtime_ns)
    return places, Path(scratch.name)


@lru_cache(maxsize=1)
def _unpacked_whole(path: Path, _version: int) -> tuple[dict[str, Path], TemporaryDirectory]:
    scratch = TemporaryDirectory()  # it is deleted once the cache lets go of it
    return _extract(path, "", scratch.name), scratch


def _extract(path: Path, prefix: str, folder: str) -> dict[str, Path]:
    archive = opened(path)
    chosen = [member for member in archive.infolist() if member.filename.startswith(prefix)]
    try:
        check_limit(sum(member.file_size for member in chosen), "bytes once unpacked")
        # zipfile keeps names such as "../x" inside the folder, makes no links, and stops at the declared size.
        return {member.filename: Path(archive.extract(member, folder)) for member in chosen}
    except (ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise MeshError(f"its archive cannot be unpacked: {error}") from error
