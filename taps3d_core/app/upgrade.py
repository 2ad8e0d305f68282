"""Bringing a project up to the installed release.

Everything is worked out before anything is written, each file is written whole, and the project's record is renewed
last. So a file is always the old release's, the new one's or the user's, and an interrupted upgrade can be run again.
"""

import re
import shutil
from itertools import count
from pathlib import Path

from taps3d_core.app.base import (
    ABLATIONS,
    CODE,
    PACKAGE,
    RECORD,
    STAGES,
    Base,
    checksum,
    code_files,
    project_base,
    release_base,
    release_files,
)
from taps3d_core.app.merging import merged_ablations, merged_params, merged_stages
from taps3d_core.app.params import PRESETS, as_text, editor
from taps3d_core.app.project import ABLATION_STAGES, ABLATIONS_IN_USE, link_source, stand_in_for
from taps3d_core.runtime.config import parsed
from taps3d_core.runtime.files import read_text, write_whole

PARAMS = "params.yaml"
NEXT = "Models and tables are untouched. `dvc repro` makes them anew, so copy data/model first if you want to keep it."


def upgrade_project(folder: Path) -> list[str]:
    """Returns what the user should know."""
    _require_project(folder)
    old, release = project_base(folder, parsed(read_text(folder / PARAMS), PARAMS)), release_files()
    new = release_base(release, old.preset if old.preset in PRESETS else None, old.category)
    if _numbers(old.version) > _numbers(new.version):
        raise ValueError(f"{folder} is from taps3d {old.version}, and this is only {new.version}: upgrade taps3d")
    params, notes, source = _params(folder, old, new)
    wanted = _wanted(folder, release, old, new) | {PARAMS: params.encode()}
    present = {name: (folder / name).read_bytes() for name in wanted if (folder / name).is_file()}
    changes = {name: content for name, content in wanted.items() if content != present.get(name)}

    if not (folder / RECORD).exists():
        old.save(folder)  # the params that it was inferred from are about to change
    kept = folder / f"kept-from-{old.version}"
    for name in changes.keys() & present.keys():
        if checksum(present[name]) not in {*old.files.values(), *new.files.values()}:
            _keep(present[name], kept / name)
    if source:
        link_source(folder, source)
    for name, content in changes.items():
        if content is None:
            (folder / name).unlink()
        else:
            write_whole(folder / name, content)
    _remove_emptied(folder, old)
    new.save(folder)

    if not changes and old == new:
        return [f"{folder} is up to date with taps3d {new.version}."]
    notes += [f"yours, and left as it is: {name}" for name in _users_files(folder, new)]
    for path in sorted(kept.rglob("*.old")):
        is_merged = path.name.startswith(PARAMS)
        notes.append(f"{'as it was before the merge' if is_merged else 'your edits, to make again'}: {path}")
    return [f"Upgraded {folder} from taps3d {old.version} to {new.version}.", *(f"  {note}" for note in notes), NEXT]


def _require_project(folder: Path) -> None:
    if not all((folder / name).exists() for name in (PARAMS, ".dvc", *CODE)):
        raise ValueError(f"{folder} is not a project: run this in one that `taps3d init` has made")
    packaging = folder / "pyproject.toml"
    is_checkout = packaging.is_file() and re.search(r'^name = "taps3d"', read_text(packaging), re.MULTILINE)
    if is_checkout or PACKAGE.resolve().is_relative_to(folder.resolve() / PACKAGE.name):
        raise ValueError(f"{folder} is taps3d itself, and not a project that it made: upgrade it with git")
    if links := [name for name in CODE if (folder / name).is_symlink()]:
        raise ValueError(f"{folder / links[0]} is a link: upgrade the code that it leads to, or copy that here")


def _params(folder: Path, old: Base, new: Base) -> tuple[str, list[str], Path | None]:
    """The text of params.yaml, notes on it, and a source that needs a stand-in."""
    notes: list[str] = []
    text = (folder / PARAMS).read_bytes().decode()
    if (old.params, old.comments) != (new.params, new.comments):
        text, notes = merged_params(read_text(folder / PARAMS), old, new)
    if old.preset != new.preset:
        notes.append(f"the {old.preset} preset is gone, so its values are now your own")
    params = editor().load(text)
    source = folder / str(params["prepare"]["source"])
    if source.exists() and (note := stand_in_for(source, params["prepare"])):
        return as_text(params), [*notes, note], source
    return text, notes, None


def _wanted(folder: Path, release: dict[str, bytes], old: Base, new: Base) -> dict[str, bytes | None]:
    """The content that each file should have, or None for one that should go. A file that is not named stays."""
    wanted: dict[str, bytes | None] = dict.fromkeys(sorted(old.files.keys() - release.keys()))
    for name, content in release.items():
        path = folder / name
        if not path.is_file() or checksum(path.read_bytes()) in (old.files.get(name), new.files[name]):
            wanted[name] = content
        elif old.files.get(name) == new.files[name]:
            continue  # only the user has changed it
        elif name == ABLATIONS:
            wanted[name] = merged_ablations(read_text(path), content.decode(), old, new).encode()
        elif name == STAGES:
            wanted[name] = merged_stages(read_text(path), content.decode(), old).encode()
        else:
            wanted[name] = content
    if ABLATION_STAGES in wanted and (folder / ABLATIONS_IN_USE).exists():
        wanted[ABLATIONS_IN_USE] = wanted[ABLATION_STAGES]
    return wanted


def _keep(content: bytes, place: Path) -> None:
    """Under a name that neither DVC nor Python takes for its own, and never over another copy."""
    for number in count():
        path = place.with_name(f"{place.name}.{number}.old" if number else f"{place.name}.old")
        if not path.exists() or path.read_bytes() == content:
            return write_whole(path, content)


def _remove_emptied(folder: Path, old: Base) -> None:
    """The old release's folders that hold only compiled files now."""
    for inner in sorted({(folder / name).parent for name in old.files}, reverse=True):
        if inner.is_dir() and {path.name for path in inner.iterdir()} <= {"__pycache__"}:
            shutil.rmtree(inner)


def _users_files(folder: Path, new: Base) -> list[str]:
    paths = [*(path for name in CODE for path in code_files(folder / name)), folder / ".dvcignore"]
    names = {path.relative_to(folder).as_posix(): checksum(path.read_bytes()) for path in paths}
    return [name for name, found in names.items() if found != new.files.get(name) and name != ABLATIONS]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
