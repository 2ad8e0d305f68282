"""Making DVC projects, and running their ablations."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import MutableMapping
from pathlib import Path

from ruamel.yaml import YAML

PACKAGE = Path(__file__).parents[1]
# A wheel carries the pipeline inside the package. In a checkout, it lies beside it.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
DEFAULTS = PACKAGE / "app/defaults.yaml"  # a checkout's params.yaml starts as this, and is then the user's
PRESETS = {path.stem: path for path in sorted((PACKAGE / "app/presets").glob("*.yaml"))}
# The defaults suit the built-in collection, whose shapes are many, alike enough to blend, and evenly spread over nouns.
OWN_MESHES = {
    "vocab": {"nouns": {}},
    "retrieve": {"balance": 0.5},
    "backbone": {"stretch": 0.13},
    "train": {"borrow": 0.5, "blend": 0.0},
    "report": {"prompts": []},
}
LITTER = shutil.ignore_patterns("__pycache__", "template", "dvc.yaml", "dvc.lock")


def overlay(params: MutableMapping, changes: MutableMapping) -> None:
    """Change values in place, which keeps the comments beside them. Tables keyed by category are replaced whole."""
    for key, value in changes.items():
        if isinstance(value, MutableMapping) and key not in ("nouns", "parts", "categories"):
            overlay(params[key], value)
        else:
            params[key] = value


def editor() -> YAML:
    """Reads and writes params with their comments."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 120, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def default_params() -> dict:
    return editor().load(DEFAULTS)


def plain(params: dict) -> dict:
    """In Python's own types, which the editor's are not."""
    return json.loads(json.dumps(params))


def minutes_to_run(params: dict, objects: int) -> float | None:
    """A rough time on two cores with bfloat16, from those in docs/speed.md. None with a published backbone."""
    backbone, train, sample = params["backbone"], params["train"], params["sample"]
    if backbone["published"]["category"]:
        return None
    texels, cells = 4 ** (len(backbone["generator"]["widths"]) - 5), (backbone["generator"]["lattice"] / 96) ** 2
    view = 0.4 if params["render"]["engine"] == "blender" else 0.0012
    seconds = [
        75,
        objects * (0.06 + view * params["render"]["views"] + 0.012 * params["embed"]["views"]),
        backbone["steps"] * backbone["batch"] * 0.0063 * texels,
        train["warm_steps"] * 0.055 + train["align"]["steps"] * train["align"]["batch"] * 0.08,
        4 * (sample["per_category"] * 0.39 + (3 * sample["per_category"] + 2 * sample["probes"]) * 0.04 * cells),
    ]
    return sum(seconds) / 60


def dvc(folder: Path, *arguments: str) -> None:
    """Run DVC as if this environment were active."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = os.environ | {"DVC_NO_ANALYTICS": "1", "PATH": path}
    if subprocess.run([sys.executable, "-m", "dvc", *arguments], cwd=folder, env=environment).returncode:
        raise ValueError(f"`dvc {' '.join(arguments)}` failed")


def run_ablations(folder: Path) -> None:
    if not (stages := folder / "pipeline/ablations/stages.yaml").is_file():
        raise ValueError(f"{folder} is not a project with ablations: run this in one that `taps3d init` has made")
    shutil.copyfile(stages, stages.with_stem("dvc"))
    dvc(folder, "repro", "pipeline/ablations/dvc.yaml")


def init_project(
    folder: Path,
    meshes: Path | None = None,
    preset: str | None = None,
    category: str | None = None,
    checkpoint: Path | None = None,
) -> tuple[Counter[str], float | None]:
    """Make a project that holds its own copy of the code, so that DVC hashes exactly what runs.

    Returns how many meshes the source has in each category, and `minutes_to_run`.
    """
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty")
    if preset is not None and preset not in PRESETS:
        raise ValueError(f"there is no preset {preset!r}: choose from {', '.join(PRESETS)}")
    yaml, params = editor(), default_params()
    if meshes is not None:
        overlay(params, OWN_MESHES)
    if preset is not None:
        changes = yaml.load(PRESETS[preset])
        classes = changes.pop("by_category", {})
        overlay(params, changes)
        if classes:
            if (category := category or next(iter(classes))) not in classes:
                raise ValueError(f"the {preset} preset has no category {category!r}: choose from {', '.join(classes)}")
            overlay(params, classes[category])
    if params["backbone"]["published"]["category"] is None:
        if category or checkpoint:
            raise ValueError("a category and a checkpoint are for the paper preset")
    elif meshes is None:
        raise ValueError(f"the {preset} preset needs the path of ShapeNet, or of GET3D's renders, as its meshes")
    if checkpoint is not None:
        if not checkpoint.is_file():
            raise ValueError(f"there is no file {checkpoint}")
        params["backbone"]["published"]["checkpoint"] = str(checkpoint.resolve())
    if meshes is not None:
        if folder.resolve().is_relative_to(meshes.resolve()):
            raise ValueError(f"{folder} is inside {meshes}: a project's outputs cannot be part of its source")
        params["prepare"]["source"] = str(meshes.resolve())

    # These are slow to import.
    from taps3d_core.runtime.config import validated
    from taps3d_core.sources.listing import PrepareConfig, list_source
    from taps3d_core.sources.rendered import is_rendered

    if meshes is not None and is_rendered(meshes):
        params["prepare"]["renders"] = params["prepare"]["source"]
    listing = list_source(validated(PrepareConfig, plain(params["prepare"]), "prepare"))
    shutil.copytree(PACKAGE, folder / PACKAGE.name, ignore=LITTER)
    shutil.copytree(TEMPLATE / "pipeline", folder / "pipeline", ignore=LITTER)
    for name in ("dvc.yaml", ".dvcignore"):
        shutil.copyfile(TEMPLATE / name, folder / name)
    yaml.dump(params, folder / "params.yaml")
    (folder / ".gitignore").write_text("__pycache__/\n/data/\n/reports/timings.json\n")
    git = shutil.which("git")
    if git:
        subprocess.run([git, "init", "--quiet"], cwd=folder, check=True)
    for arguments in (["init", "--quiet", *([] if git else ["--no-scm"])], ["config", "core.analytics", "false"]):
        dvc(folder, *arguments)
    return Counter(entry.category for entry in listing.entries), minutes_to_run(params, len(listing.entries))
