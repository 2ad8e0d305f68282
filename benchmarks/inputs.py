"""Models and meshes that need no training."""

import runpy
from pathlib import Path

import torch

from benchmarks.timing import SEED
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.models.get3d import PublishedConfig, load_published
from taps3d_core.models.store import Model
from taps3d_core.sources.builtin.catalog import BUILDERS, build


def meshes(count: int) -> dict[str, Mesh]:
    """Built-in objects that no run has seen, named by category and number."""
    names = [(category, index) for index in range(count // len(BUILDERS)) for category in BUILDERS]
    return {f"{category}-{index}": build(category, index, SEED)[0].normalized() for category, index in names}


def full_size(folder: Path, device: torch.device) -> Model:
    """GET3D's published architecture with the paper's mappers. Its weights are random, and make balls."""
    made = runpy.run_path(str(Path(__file__).parents[1] / "tests/published.py"))
    path = made["save_checkpoint"](made["ball_state"](made["SNAPSHOT_SHAPES"]), folder / "full.pt")
    return load_published(PublishedConfig(category="car", checkpoint=str(path), cube=None, truncation=1.0)).to(device)
