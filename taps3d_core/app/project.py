"""Making DVC projects, and running their ablations."""

import os
import shutil
import subprocess
import sys
import timeit
from collections.abc import MutableMapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from taps3d_core.app.base import release_base, release_files
from taps3d_core.app.params import as_text, plain, preset_params
from taps3d_core.runtime.config import validated
from taps3d_core.runtime.files import LINK, behind_link, write_whole
from taps3d_core.sources.collection import require_trainable
from taps3d_core.sources.listing import Listing, PrepareConfig, list_source
from taps3d_core.sources.names import prefix_rules
from taps3d_core.sources.rendered import is_rendered
from taps3d_core.sources.shapenet import one_synset
from taps3d_core.sources.watch import obstacle

ABLATION_STAGES, ABLATIONS_IN_USE = "pipeline/ablations/stages.yaml", "pipeline/ablations/dvc.yaml"
REFERENCE_SPEED = 1.4e11  # operations a second
STAND_IN = "watched"
WATCH = f"""# DVC cannot hash the folder that {LINK} leads to, so this stage tells it of changes there.
stages:
  watch:
    wdir: ..
    cmd: python -m pipeline.watch
    always_changed: true
    outs:
      - {STAND_IN}/fingerprint: {{cache: false}}
"""


class Made(NamedTuple):
    listing: Listing
    minutes: float | None  # see `minutes_to_run`
    note: str | None  # on a source that DVC cannot hash


def slowness() -> float:
    """How many times longer this machine takes than the one of docs/speed.md, going by its matrix products."""
    matrix = np.ones((768, 768), np.float32)
    speed = 2 * len(matrix) ** 3 / min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=15))
    return 0.25 + 0.75 * REFERENCE_SPEED / speed  # a quarter of a run gains nothing from faster products


def minutes_to_run(params: dict, objects: int) -> float | None:
    """A rough time on this machine's processor. None with a published backbone."""
    backbone, train, sample = params["backbone"], params["train"], params["sample"]
    if backbone["published"]["category"]:
        return None
    generator = backbone["generator"]
    texels = (generator["hidden"] or min(max(0.7 * objects, 64), 192)) * generator["planes"] ** 2 / (192 * 40**2)
    view = 0.4 if params["render"]["engine"] == "blender" else 0.0025
    clip_steps = train["align"]["steps"] + 0.6 * train["looks"]["steps"] * (train["mapper"] == "flow")
    shapes = min(4 * (sample["per_category"] + 3 * sample["probes"]), sample["most"] or np.inf) + 32 * sample["names"]
    seconds = [
        150,
        objects * (0.45 + view * params["render"]["views"] + 0.37 * params["embed"]["views"]),
        backbone["steps"] * backbone["batch"] * 0.0018 * (1 + texels),
        train["warm_steps"] * 0.27 * (train["flow"]["width"] / 256) ** 2 + 0.45 * clip_steps * train["align"]["batch"],
        shapes * (0.5 + 0.5 * (generator["lattice"] / 152) ** 2),
    ]
    return slowness() * sum(seconds) / 60


def dvc(folder: Path, *arguments: str) -> None:
    """Run DVC as if this environment were active."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = os.environ | {"DVC_NO_ANALYTICS": "1", "PATH": path}
    if subprocess.run([sys.executable, "-m", "dvc", *arguments], cwd=folder, env=environment).returncode:
        raise ValueError(f"`dvc {' '.join(arguments)}` failed")


def run_ablations(folder: Path) -> None:
    if not (folder / ABLATION_STAGES).is_file():
        raise ValueError(f"{folder} is not a project with ablations: run this in one that `taps3d init` has made")
    shutil.copyfile(folder / ABLATION_STAGES, folder / ABLATIONS_IN_USE)
    dvc(folder, "repro", ABLATIONS_IN_USE)


def stand_in_for(source: Path, prepare: MutableMapping) -> str | None:
    """If DVC cannot hash the source, make the params name its stand-in, and say why. `link_source` makes that."""
    if behind_link(source) != source or not (cause := obstacle(source)):
        return None
    prepare.update({key: STAND_IN for key in ("source", "renders") if prepare[key] == prepare["source"]})
    return f"DVC cannot hash the source, since {cause}. The stage in {STAND_IN}/ watches it instead, on every run."


def link_source(folder: Path, source: Path) -> None:
    write_whole(folder / STAND_IN / "dvc.yaml", WATCH.encode())
    (folder / STAND_IN / LINK).unlink(missing_ok=True)
    (folder / STAND_IN / LINK).symlink_to(source.resolve(), source.is_dir())


def init_project(
    folder: Path,
    meshes: Path | None = None,
    preset: str | None = None,
    category: str | None = None,
    checkpoint: Path | None = None,
    by_name: bool = False,
) -> Made:
    """Make a project that holds its own copy of the code, so that DVC hashes exactly what runs.

    Args:
        by_name: take the categories from the first words of the models' names.
    """
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty")
    if meshes is not None and folder.resolve().is_relative_to(meshes.resolve()):
        raise ValueError(f"{folder} is inside {meshes}: a project's outputs cannot be part of its source")
    params = _chosen_params(meshes, preset, category, checkpoint)
    prepare = params["prepare"]
    meshes = meshes and Path(prepare["source"])
    config = validated(PrepareConfig, plain(prepare), "prepare")
    listing = list_source(config)
    if by_name:
        prepare["categories"] = prefix_rules([entry.names for entry in listing.entries])
        if not prepare["categories"]:
            raise ValueError("no first word is shared by enough of the models' names to make a category")
        listing = list_source(config := validated(PrepareConfig, plain(prepare), "prepare"))
    if not params["backbone"]["published"]["category"]:  # its split lists are yet to be set, so that is left to `check`
        require_trainable(listing, config)

    note = stand_in_for(meshes.resolve(), prepare) if meshes else None
    if meshes and note:
        link_source(folder, meshes)
    files = release_files()
    for name, content in files.items():
        write_whole(folder / name, content)
    release_base(files, preset, category).save(folder)
    write_whole(folder / "params.yaml", as_text(params).encode())
    write_whole(folder / ".gitignore", b"__pycache__/\n/data/\n/reports/timings.json\n")
    git = shutil.which("git")
    if git:
        subprocess.run([git, "init", "--quiet"], cwd=folder, check=True)
    dvc(folder, "init", "--quiet", *([] if git else ["--no-scm"]))
    dvc(folder, "config", "core.analytics", "false")
    return Made(listing, minutes_to_run(params, len(listing.entries)), note)


def _chosen_params(meshes: Path | None, preset: str | None, category: str | None, checkpoint: Path | None) -> dict:
    params = preset_params(preset, category)
    published = params["backbone"]["published"]
    if published["category"] is None:
        if category or checkpoint:
            raise ValueError("a category and a checkpoint are for the paper preset")
    elif meshes is None:
        raise ValueError(f"the {preset} preset needs the path of ShapeNet, or of GET3D's renders, as its meshes")
    if checkpoint is not None:
        if not checkpoint.is_file():
            raise ValueError(f"there is no file {checkpoint}")
        if cause := obstacle(checkpoint.resolve()):
            raise ValueError(f"DVC cannot depend on {checkpoint}, since {cause}")
        published["checkpoint"] = str(checkpoint.resolve())
    if meshes is not None:
        params["prepare"]["source"] = str(one_synset(meshes.resolve(), params["prepare"]["categories"]))
        if is_rendered(meshes):
            params["prepare"]["renders"] = params["prepare"]["source"]
    return params
