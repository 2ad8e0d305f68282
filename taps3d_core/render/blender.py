"""Views from Blender's Cycles. BlenderProc is GPL and needs NumPy 1, so it runs in an environment of its own."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

import numpy as np
from PIL import Image

from taps3d_core.geometry.materials import png, srgb_to_linear
from taps3d_core.geometry.mesh import Mesh, area_vectors, unit
from taps3d_core.render.camera import FOCAL, world_to_view
from taps3d_core.render.shading import corner_normals

SCRIPT = Path(__file__).with_name("blender_script.py")
CPU_SEATS = (
    2  # Cycles fills every core by itself, so a second Blender only hides the time that the first takes to start
)
_FIRST = Lock()


class Original(NamedTuple):
    """An OBJ for Blender's own importer, which made GET3D's pictures: it takes Kd as linear, and uses Ks, Ns and d."""

    path: Path
    root: Path  # no texture is read from outside this folder
    placement: np.ndarray  # [3, 4], from our frame to the file's


def blender_command(script: Path) -> list[str]:
    """How to run a script that names Blender among its own dependencies, which uv installs on first use."""
    if find_spec("uv") is None:
        raise ValueError("rendering with Blender needs uv: install taps3d with its `blender` extra")
    return [sys.executable, "-m", "uv", "run", "--quiet", "--script", str(script)]


def lifted(mesh: Mesh) -> np.ndarray:
    """Corners [F, 3, 3], each face raised by its own tiny height: coincident faces would shade each other black."""
    heights = 5e-6 * (1 + 2 * (np.arange(len(mesh.faces)) * 0.618 % 1))
    return mesh.vertices[mesh.faces] + (heights[:, None] * unit(area_vectors(mesh.vertices, mesh.faces)))[:, None]


@cache
def _seats() -> SimpleQueue[dict[str, str]]:
    """The environment of each Blender that may run at once: one for each GPU, which it has to itself."""
    cards = list(map(str, range(import_module("torch").cuda.device_count())))
    if visible := os.environ.get("CUDA_VISIBLE_DEVICES"):
        cards = visible.split(",")[: len(cards)]
    seats = SimpleQueue[dict[str, str]]()
    for environment in [{"CUDA_VISIBLE_DEVICES": card} for card in cards] or [{}] * CPU_SEATS:
        seats.put(environment)
    return seats


@contextmanager
def seat() -> Iterator[dict[str, str]]:
    """Waits until this thread may start a Blender, and yields the environment for it."""
    with _FIRST:
        seats = _seats()
    own = seats.get()
    try:
        yield os.environ | own
    finally:
        seats.put(own)


def _described(thing: Mesh | Original, folder: Path) -> dict:
    if isinstance(thing, Original):
        to_ours = np.linalg.inv(np.vstack([thing.placement, [0, 0, 0, 1]]))
        return {"path": str(thing.path.absolute()), "root": str(thing.root.resolve()), "to_ours": to_ours}
    for index, texture in enumerate(thing.textures):
        (folder / f"texture{index}.png").write_bytes(png(texture))
    paint = {"uv": thing.uv, "tint": srgb_to_linear(thing.tint / 255), "material": thing.material}
    return paint | {"corners": lifted(thing), "normals": corner_normals(thing)}


def blender_views(thing: Mesh | Original, cameras: Iterable, size: int) -> np.ndarray:
    """As `render_views`, with the lights and settings of GET3D's data."""
    with seat() as environment, TemporaryDirectory() as scratch:
        folder, poses = Path(scratch), [np.linalg.inv(world_to_view(*camera)) for camera in cameras]
        lens = 2 * np.arctan(1 / FOCAL)
        np.savez(folder / "scene.npz", poses=poses, field_of_view=lens, size=size, **_described(thing, folder))
        command = [*blender_command(SCRIPT), scratch]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment)
        if done.returncode:
            raise ValueError(f"Blender failed with status {done.returncode}: {done.stderr.strip()[-500:]}")
        return np.stack([np.asarray(Image.open(path)) for path in sorted(folder.glob("view*.png"))])
