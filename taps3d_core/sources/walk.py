"""Every file of a source: in its folders, behind its links and inside its zip archives."""

import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from taps3d_core.runtime.files import printable
from taps3d_core.sources.archive import members


@dataclass(frozen=True)
class File:
    name: PurePosixPath  # from the top of the source, in which an archive counts as a folder
    path: Path  # on the disk: the file, or its archive
    home: Path  # the folder that the files it names must lie in
    member: str = ""  # its name in the archive
    fault: str = ""  # why it cannot be opened

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    @property
    def source(self) -> str:
        return printable(f"{self.path}/{self.member}" if self.member else str(self.path))

    def checksum(self) -> int:
        return members(self.path)[self.member].CRC if self.member else zlib.crc32(self.path.read_bytes())


def on_disk(source: Path) -> list[File]:
    """The files of a folder, or the one file. Links are followed, but no folder is entered twice."""
    if not source.is_dir():
        return [_file(PurePosixPath(source.name), source, source.parent)]
    files, entered, waiting = [], {source.resolve()}, deque([File(PurePosixPath(), source, source)])
    while waiting:
        folder = waiting.popleft()
        try:
            paths = sorted(folder.path.iterdir())
            found = [_file(folder.name / path.name, path, folder.home) for path in paths]
        except OSError as error:
            files.append(replace(folder, fault=f"a folder that cannot be opened: {error.strerror}"))
            continue
        for file in found:
            if file.fault or not file.path.is_dir():
                files.append(file)
            elif not file.path.is_symlink():
                waiting.append(file)
            elif _is_new(target := file.path.resolve(), entered):
                entered.add(target)
                waiting.append(replace(file, home=target))
            else:
                files.append(replace(file, fault="a link to a folder that is in the source already, or holds it"))
    return sorted(files, key=lambda file: file.name)


def walk(source: Path) -> Iterator[File]:
    """As `on_disk`, with the members of each zip archive in its place, and without archivers' litter."""
    for file in filter(_is_wanted, on_disk(source)):
        if file.suffix != ".zip" or file.fault:
            yield file
            continue
        top = file.name if source.is_dir() else PurePosixPath()
        try:
            inside = [replace(file, name=top / name.lstrip("/"), member=name) for name in sorted(members(file.path))]
        except (ValueError, OSError) as error:
            inside = [replace(file, fault=str(error))]
        yield from filter(_is_wanted, inside)


def _file(name: PurePosixPath, path: Path, home: Path) -> File:
    if path.is_file() or path.is_dir():
        return File(name, path, home)
    return File(name, path, home, fault="a link to nothing" if path.is_symlink() else "not an ordinary file")


def _is_new(folder: Path, entered: set[Path]) -> bool:
    return not any(folder.is_relative_to(other) or other.is_relative_to(folder) for other in entered)


def _is_wanted(file: File) -> bool:
    return not any(part.startswith("._") or part in ("__MACOSX", ".git") for part in file.name.parts)
