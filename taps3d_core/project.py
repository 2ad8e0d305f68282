"""New DVC projects."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import MutableMapping
from pathlib import Path

from ruamel.yaml import YAML

PACKAGE = Path(__file__).parent
# A wheel carries the pipeline inside the package. In a checkout, it lies beside it.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
PRESETS = {path.stem: path for path in sorted((PACKAGE / "presets").glob("*.yaml"))}
# The defaults suit the built-in collection, whose shapes are many, alike enough to blend, and evenly spread over nouns.
OWN_MESHES = {
    "vocab": {"nouns": {}},
    "retrieve": {"balance": 0.5},
    "caption": {"noun_weight": 2.0},
    "backbone": {"stretch": 0.09},
    "train": {"blend": 0.0},
    "report": {"prompts": []},
}
LITTER = shutil.ignore_patterns("__pycache__", "template")


def overlay(params: MutableMapping, changes: MutableMapping) -> None:
    """Change values in place, which keeps the comments beside them. Tables keyed by category are replaced whole."""
    for key, value in changes.items():
        if isinstance(value, MutableMapping) and key not in ("nouns", "parts", "categories"):
            overlay(params[key], value)
        else:
            params[key] = value


def init_project(folder: Path, meshes: Path | None = None, preset: str | None = None) -> Counter[str]:
    """Make a project that holds its own copy of the code, so that DVC hashes exactly what runs.

    Returns how many meshes the source has in each category.
    """
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty")
    if preset is not None and preset not in PRESETS:
        raise ValueError(f"there is no preset {preset!r}: choose from {', '.join(PRESETS)}")
    yaml = YAML()
    yaml.width = 120
    yaml.indent(mapping=2, sequence=4, offset=2)
    params = yaml.load(TEMPLATE / "params.yaml")
    if meshes is not None:
        overlay(params, OWN_MESHES)
    if preset is not None:
        overlay(params, yaml.load(PRESETS[preset]))
    if meshes is not None:
        if folder.resolve().is_relative_to(meshes.resolve()):
            raise ValueError(f"{folder} is inside {meshes}: a project's outputs cannot be part of its source")
        params["prepare"]["source"] = str(meshes.resolve())

    from taps3d_core.sources.collection import PrepareConfig, list_entries  # slow to import

    found = [
        entry.category
        for entry in list_entries(PrepareConfig.model_validate(json.loads(json.dumps(params["prepare"]))))
    ]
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
        subprocess.run(
            [sys.executable, "-m", "dvc", *arguments],
            cwd=folder,
            check=True,
            env=os.environ | {"DVC_NO_ANALYTICS": "1"},
        )
    return Counter(found)
