"""A stand-in for a source that DVC cannot hash.

DVC stops at a link to nothing or a name that is not UTF-8, and never looks into a linked folder. So such a source is
reached through a folder that holds a link to it, which DVC passes over, and a fingerprint that a stage keeps fresh.
"""

import hashlib
import os
from pathlib import Path

from taps3d_core.runtime.files import printable
from taps3d_core.sources.walk import on_disk


def obstacle(source: Path) -> str | None:
    """Why DVC could not hash a source, if it could not."""
    if "${" in str(source):
        return "its path holds ${, which DVC takes for a variable"
    for file in on_disk(source):
        if file.fault:
            return f"{file.source} is {file.fault}"
        if file.source != str(file.path):
            return f"the name of {file.source} is not UTF-8"
        if file.name.name == ".dvcignore":
            return f"it holds {file.source}"
        if source.is_dir() and file.home != source:
            return f"it links to the folder {printable(str(file.home))}"
    return None


def fingerprint(source: Path) -> str:
    """Changes when a file is added, removed, renamed or written."""
    if not source.exists():
        raise ValueError(f"{printable(str(source))} does not exist")
    digest = hashlib.sha256()
    for file in on_disk(source):
        state = file.fault or ((status := file.path.stat()).st_size, status.st_mtime_ns)
        digest.update(os.fsencode(f"{file.path}\0{state}\0"))
    return digest.hexdigest()
