"""Models inside zip files."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.read import MeshError


def opened(path: Path) -> zipfile.ZipFile:
    """The archive, kept open: listing one of ShapeNet's takes longer than reading a model."""
    try:
        return _opened(path.resolve(), path.stat().st_mtime_ns)
    except zipfile.BadZipFile as error:
        raise MeshError(f"{path} is damaged, or not a zip file") from error


@lru_cache(maxsize=8)
def _opened(path: Path, _version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


@contextmanager
def unpacked(path: Path, prefix: str, wanted: str) -> Iterator[tuple[Path, Path]]:
    """Unpack the members whose names start with `prefix`. Yields where the `wanted` one is, and the folder of all."""
    archive = opened(path)
    members = [member for member in archive.infolist() if member.filename.startswith(prefix)]
    with TemporaryDirectory() as scratch:
        try:
            check_limit(sum(member.file_size for member in members), "bytes once unpacked")
            # zipfile keeps names such as "../x" inside the folder, makes no links, and stops at the declared size.
            places = {member.filename: archive.extract(member, scratch) for member in members}
        except (ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise MeshError(str(error)) from error
        if wanted not in places:
            raise MeshError(f"the archive has no file {wanted}")
        yield Path(places[wanted]), Path(scratch)
