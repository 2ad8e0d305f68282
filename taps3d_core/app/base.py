"""What a release puts into a project. From the project's record of it, an upgrade tells what the user changed."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel, ValidationError

from taps3d_core.app.comments import Key, comments_of
from taps3d_core.app.params import TABLES, as_text, default_params, editor, overlay, plain, preset_params
from taps3d_core.runtime.files import write_whole

PACKAGE = Path(__file__).parents[1]
# A wheel carries the pipeline inside the package. In a checkout, it lies beside it.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
LITTER = {"__pycache__", "template", "shipped", "dvc.yaml", "dvc.lock", ".gitignore", ".DS_Store"}
CODE = (PACKAGE.name, "pipeline")
RECORD, STAGES, ABLATIONS = ".taps3d.json", "dvc.yaml", "pipeline/ablations/params.yaml"
UNRECORDED = Path(__file__).with_name("base-0.4.0.json")  # that release kept no record in its projects


class Base(BaseModel):
    version: str
    preset: str | None
    category: str | None
    defaults: dict
    params: dict  # under the preset, and before the user's choices such as the source
    ablations: dict
    comments: list[str]  # of both params files
    stages: list[str]
    files: dict[str, str]  # each one's `checksum`

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD, self.model_dump_json(indent=1).encode() + b"\n")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]  # git may change line ends


def code_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.rglob("*") if path.is_file() and LITTER.isdisjoint(path.relative_to(folder).parts)
    )


def release_files() -> dict[str, bytes]:
    """The code and stages that this release gives a project, by their paths there."""
    paths = {path.relative_to(PACKAGE.parent): path for path in code_files(PACKAGE)}
    for path in [*code_files(TEMPLATE / "pipeline"), TEMPLATE / STAGES, TEMPLATE / ".dvcignore"]:
        paths[path.relative_to(TEMPLATE)] = path
    return {name.as_posix(): path.read_bytes() for name, path in paths.items()}


def release_base(files: dict[str, bytes], preset: str | None, category: str | None) -> Base:
    params, ablations = preset_params(preset, category), files[ABLATIONS].decode()
    return Base(
        version=version("taps3d"),
        preset=preset,
        category=category,
        defaults=plain(default_params()),
        params=plain(params),
        ablations=plain(editor().load(ablations)),
        comments=sorted({comment for text in (as_text(params), ablations) for _, comment in comments_of(text)}),
        stages=list(editor().load(files[STAGES])["stages"]),
        files={name: checksum(content) for name, content in files.items()},
    )


def project_base(folder: Path, params: dict) -> Base:
    """The project's record. For one of 0.4.0, the way of calling `init` that best explains its `params`."""
    if (folder / RECORD).exists():
        try:
            return Base.model_validate_json((folder / RECORD).read_bytes())
        except ValidationError as error:
            raise ValueError(f"{folder / RECORD} is damaged: bring it back from version control") from error
    release, bases = json.loads(UNRECORDED.read_bytes()), []
    known = [(folder / name, found) for name, found in release["files"].items()]
    if 2 * sum(path.is_file() and checksum(path.read_bytes()) == found for path, found in known) < len(known):
        raise ValueError(
            f"{folder} has no {RECORD}, and its code is not that of 0.4.0: "
            "make a project with `taps3d init`, and carry your changes over"
        )
    for start in release["starts"]:
        for with_meshes in (False, True):
            defaults = plain(release["defaults"])
            overlay(defaults, release["own_meshes"] if with_meshes else {})
            values = plain(defaults)
            for layer in start["layers"]:
                overlay(values, layer)
            bases.append(Base(**release | start | {"defaults": defaults, "params": values}))
    return min(bases, key=lambda base: len(changed(base.params, params)))


def leaves(params: dict, above: Key = ()) -> dict[Key, object]:
    """Each value by its key."""
    found: dict[Key, object] = {}
    for name, value in params.items():
        if isinstance(value, dict) and value and name not in TABLES:
            found |= leaves(value, (*above, name))
        else:
            found[*above, name] = value
    return found


def changed(before: dict, after: dict) -> dict[Key, object]:
    """The values that were changed or added."""
    old = leaves(before)
    return {key: value for key, value in leaves(after).items() if key not in old or old[key] != value}
