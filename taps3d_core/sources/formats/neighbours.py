"""The files that mesh files name."""

import os
import unicodedata
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from taps3d_core.sources.formats.limits import check_limit

CODE_PAGES = ("cp1252", "cp1251", "cp1250", "cp932", "gbk", "cp949", "cp437")  # what old tools write names in


def folded(name: object) -> str:
    """A name without the differences that Windows and macOS ignore: letter case, and how accents are encoded."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def spellings(name: str) -> list[str]:
    """What a name may stand for: itself, then the same without URL escapes, then its bytes in each old code page."""
    names = [name, unquote(name.removeprefix("file://"), errors="surrogateescape")]
    if any("\udc80" <= letter <= "\udcff" for letter in names[1]):
        names += [os.fsencode(names[1]).decode(page, "replace") for page in CODE_PAGES]
    return list(dict.fromkeys(names))


class Neighbours:
    """Finds the files that a mesh names, as its author's machine would have, but only inside `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for path in sorted(self.root.rglob("*")):
            for name in spellings(path.name):
                files.setdefault(folded(name), []).append(path)
        return files

    def find(self, name: str, folder: Path) -> Path | None:
        """The file `name` as seen from `folder`, allowing for backslashes, letter case and paths of another disk.

        A file that is not where its path says is looked for by name below `folder`, and in a "textures" folder beside
        it. Elsewhere the same name is likely to be another model's.
        """
        written = (PureWindowsPath(spelling.strip().strip('"\0')) for spelling in spellings(name))
        return next(filter(None, (self._find(path, folder.resolve()) for path in written)), None)

    def _find(self, written: PureWindowsPath, folder: Path) -> Path | None:
        meant = (folder / written.as_posix()).resolve()
        if self._holds(meant):
            return meant
        namesakes = [path for path in self._by_name.get(folded(written.name), []) if self._holds(path)]
        recased = [path for path in namesakes if folded(path) == folded(meant)]
        below = sorted((path for path in namesakes if path.is_relative_to(folder)), key=lambda path: len(path.parts))
        beside = [path for path in namesakes if folded(path.parent) == folded(folder.parent / "textures")]
        return next(iter(recased + below + beside), None)

    def _holds(self, path: Path) -> bool:
        if held := path.resolve().is_relative_to(self.root) and path.is_file():
            check_limit(path.stat().st_size, "bytes in a file")
        return held
