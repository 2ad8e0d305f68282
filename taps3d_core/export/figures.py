"""Pictures of generated shapes: stills, turntables (Fig. 12, 13) and strips (Fig. 14)."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from taps3d_core.render.contact_sheet import contact_sheet
from taps3d_core.runtime.files import check_free, write_whole

PICTURES = (".png", ".jpg", ".jpeg", ".gif")
TURN = [(15.0 * step - 90, 15.0) for step in range(24)]  # GET3D's turntable
SIDES = [*TURN[::4], (-90.0, 90.0), (-90.0, -90.0)]  # and from above and below


def check_picture(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in PICTURES:
        raise ValueError(f"cannot write {path}: a picture's name must end in .png, .jpg or .gif")
    check_free([path], overwrite)


def is_animation(path: Path) -> bool:
    return path.suffix.lower() == ".gif"


def save_views(views: Sequence[np.ndarray], labels: Sequence[str], path: Path, overwrite: bool = False) -> None:
    """Write RGBA views side by side, or as the frames of a .gif."""
    check_picture(path, overwrite)
    file = io.BytesIO()
    if is_animation(path):
        first, *rest = (contact_sheet([view], [""], 1) for view in views)
        first.save(file, "gif", save_all=True, append_images=rest, duration=max(2400 // len(views), 40), loop=0)
    else:
        contact_sheet(views, labels, len(views)).save(file, Image.registered_extensions()[path.suffix.lower()])
    write_whole(path, file.getvalue())
