"""The files that mesh files name."""

import unicodedata
from functools import cached_property
from pathlib import Path, PureWindowsPath

from taps3d_core.sources.formats.limits import check_limit


def folded(name: object) -> str:
    """A name without the differences that Windows and macOS ignore: letter case, and how accents are encoded."""
    return unicodedata.normalize("NFC", str(name)).casefold()


class Neighbours:
    """Finds the files that a mesh names, as its author's machine would have, but only inside `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for path in sorted(self.root.rglob("*")):
            files.setdefault(folded(path.name), []).append(path)
        return files

    def find(self, name: str, folder: Path) -> Path | None:
        """The file `name` as seen from `folder`, allowing for backslashes, letter case and paths of another disk.

        A file that is not where its path says is looked for by name below `folder` only, since elsewhere the same
        name is likely to be another model's.
        """
        written, folder = PureWindowsPath(name.strip().strip('"')), folder.resolve()
        meant = (folder / written.as_posix()).resolve()
        if self._holds(meant):
            return meant
        namesakes = [path for path in self._by_name.get(folded(written.name), []) if self._holds(path)]
        recased = [path for path in namesakes if folded(path) == folded(meant)]
        below = sorted((path for path in namesakes if path.is_relative_to(folder)), key=lambda path: len(path.parts))
        return next(iter(recased + below), None)

    def _holds(self, path: Path) -> bool:
        if held := path.resolve().is_relative_to(self.root) and path.is_file():
            check_limit(path.stat().st_size, "bytes in a file")
        return held
