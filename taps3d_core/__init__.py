"""Text to textured 3D meshes, learned from meshes with no text labels."""

# Lazy, so that `--help` and the mesh workers start without torch.
lazy from taps3d_core.inference import Shape, TextTo3D

__all__ = ["Shape", "TextTo3D"]
