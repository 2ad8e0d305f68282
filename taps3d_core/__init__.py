"""Text to textured 3D meshes, learned from meshes with no text labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from taps3d_core.inference import Shape, TextTo3D

__all__ = ["Shape", "TextTo3D"]


def __getattr__(name: str) -> Any:
    """Import torch on first use, so that `--help` and the mesh workers start without it."""
    if name in __all__:
        return getattr(import_module("taps3d_core.inference"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
