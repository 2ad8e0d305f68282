"""Views as GET3D has them: from a folder that its scripts rendered, or by Blender from ShapeNet's own files.

The folder holds img/SYNSET/ID/000.png and camera/SYNSET/ID/{rotation,elevation}.npy.
"""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import ConfigDict

from taps3d_core.render.blender import Original
from taps3d_core.render.dataset import RenderConfig, render_record
from taps3d_core.render.views import view_record
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import Arrays, behind_link
from taps3d_core.sources.archive import unpacked


class RendersConfig(Config):
    """The one key of `prepare` that rendering reads, so that it does not depend on the mesh readers' code."""

    model_config = ConfigDict(extra="ignore")
    renders: str | None


def is_rendered(root: Path) -> bool:
    return any(root.glob(f"img/0{'[0-9]' * 7}/*/*.png"))


def pictures(root: Path, object_id: str) -> list[Path]:
    return sorted(path for path in (behind_link(root) / "img" / object_id).glob("*.png") if path.stem.isdecimal())


def cameras(root: Path, object_id: str) -> np.ndarray:
    """Rotation and elevation [N, 2] of each of an object's pictures."""
    folder = behind_link(root) / "camera" / object_id
    numbers = [int(path.stem) for path in pictures(root, object_id)]
    try:
        angles = np.stack([np.load(folder / f"{name}.npy")[numbers] for name in ("rotation", "elevation")], 1)
        return np.asarray_chkfinite(angles, float).reshape(len(numbers), 2)
    except (OSError, ValueError, IndexError, EOFError) as error:
        raise ValueError(f"{folder} lacks the cameras of its {len(numbers)} pictures: {error}") from error


def check_pictures(root: Path, object_id: str) -> None:
    for path in pictures(root, object_id):
        try:
            with Image.open(path) as image:
                image.verify()
        except (OSError, SyntaxError) as error:
            raise ValueError(f"{path} is not a readable picture") from error
        if image.mode != "RGBA" or image.width != image.height:
            raise ValueError(f"{path} is not a square picture with an alpha channel")


def rendered_record(object_id: str, _mesh: Arrays, root: Path) -> Arrays:
    """An object's views as they are."""
    return view_record((path.read_bytes() for path in pictures(root, object_id)), cameras(root, object_id))


def new_record(object_id: str, arrays: Arrays, config: RenderConfig) -> Arrays:
    """An object's views, rendered now. Blender gets a ShapeNet model's own file, whose materials we only part keep."""
    if config.engine != "blender" or "original" not in arrays:
        return render_record(object_id, arrays, config)
    place, prefix, name = json.loads(arrays["original"].tobytes())
    if not (source := Path(place)).exists():
        raise ValueError(f"{source} is gone, and Blender renders ShapeNet's own files")
    with unpacked(source, prefix, prefix + name) if prefix else nullcontext((source / name, source)) as (path, root):
        return render_record(object_id, arrays, config, Original(path, root, arrays["placement"]))
