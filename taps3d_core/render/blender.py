"""Views from Blender's Cycles. BlenderProc is GPL and needs NumPy 1, so it runs in an environment of its own."""

import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from taps3d_core.geometry.materials import png, srgb_to_linear
from taps3d_core.geometry.mesh import Mesh, area_vectors, unit
from taps3d_core.render.camera import FOCAL, world_to_view
from taps3d_core.render.shading import corner_normals

SCRIPT = Path(__file__).with_name("blender_script.py")


def blender_command(script: Path) -> list[str]:
    """How to run a script that names Blender among its own dependencies, which uv installs on first use."""
    if find_spec("uv") is None:
        raise ValueError("rendering with Blender needs uv: install taps3d with its `blender` extra")
    return [sys.executable, "-m", "uv", "run", "--quiet", "--script", str(script)]


def lifted(mesh: Mesh) -> np.ndarray:
    """Corners [F, 3, 3], each face raised by its own tiny height: coincident faces would shade each other black."""
    heights = 5e-6 * (1 + 2 * (np.arange(len(mesh.faces)) * 0.618 % 1))
    return mesh.vertices[mesh.faces] + (heights[:, None] * unit(area_vectors(mesh.vertices, mesh.faces)))[:, None]


def blender_views(mesh: Mesh, cameras: Iterable, size: int) -> np.ndarray:
    """As `render_views`, with the lights and settings of GET3D's data."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for index, texture in enumerate(mesh.textures):
            (folder / f"texture{index}.png").write_bytes(png(texture))
        np.savez(
            folder / "scene.npz",
            corners=lifted(mesh),
            uv=mesh.uv,
            tint=srgb_to_linear(mesh.tint / 255),
            normals=corner_normals(mesh),
            material=mesh.material,
            poses=[np.linalg.inv(world_to_view(*camera)) for camera in cameras],
            field_of_view=2 * np.arctan(1 / FOCAL),
            size=size,
        )
        done = subprocess.run([*blender_command(SCRIPT), scratch], capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise ValueError(f"Blender failed with status {done.returncode}: {done.stderr.strip()[-500:]}")
        return np.stack([np.asarray(Image.open(path)) for path in sorted(folder.glob("view*.png"))])
