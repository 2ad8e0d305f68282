"""What a source tells about one object."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from taps3d_core.geometry.mesh import Mesh


def pose(up: str, front: str) -> np.ndarray:
    """The rotation [3, 3] that turns axes such as "+z" and "-y" into +Y and +X."""
    y, x = (np.eye(3)["xyz".index(axis[1])] * (-1 if axis[0] == "-" else 1) for axis in (up, front))
    if x @ y:
        raise ValueError(f"up ({up}) and front ({front}) must be different axes")
    return np.stack([x, y, np.cross(x, y)])


@dataclass(frozen=True)
class Loaded:
    mesh: Mesh | None  # +Y up, facing +X, in the source's own units and about its own pivot; None for pictures alone
    warnings: list[str] = field(default_factory=list)
    truth: dict[str, str] = field(default_factory=dict)  # for evaluation only
    turn: np.ndarray = field(default_factory=lambda: pose("+y", "+z"))  # [3, 3], from the source's axes to ours
    original: tuple[
        str, ...
    ] = ()  # an OBJ for Blender to import itself: its folder or zip, the folder within, its name


@dataclass(frozen=True)
class Entry:
    object_id: str
    category: str
    source: str
    load: Callable[[], Loaded]  # raises ValueError
    license: str | None = None
    author: str | None = None
    split: str | None = None  # where the user has given it
    names: tuple[str, ...] = ()  # what `prepare.categories` is matched against

    @property
    def name(self) -> str | None:
        """What its file or its catalogue calls it."""
        return next(iter(self.names), None)
