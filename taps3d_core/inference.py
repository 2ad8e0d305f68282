"""A prompt in, a textured mesh out."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import torch
import trimesh

from taps3d_core.device import default_device
from taps3d_core.geometry.export import export, to_trimesh
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.models.generator import Codes
from taps3d_core.models.meshing import textured_mesh
from taps3d_core.models.store import Model
from taps3d_core.text.clip import Clip, ClipConfig


@dataclass(frozen=True)
class Shape:
    """A generated object: +Y up, facing +X, centred, and at most about 0.9 long."""

    mesh: Mesh

    def export(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .glb, or an .obj with its .mtl and .png."""
        export(self.mesh, Path(path), overwrite)

    def to_trimesh(self) -> trimesh.Trimesh:
        return to_trimesh(self.mesh)


class TextTo3D:
    def __init__(self, model: Model, clip: Clip) -> None:
        self.model, self.clip = model, clip

    @staticmethod
    def load(folder: str | PathLike[str], device: str | torch.device | None = None) -> "TextTo3D":
        """Open a model folder, such as a project's `data/model`."""
        device = default_device() if device is None else torch.device(device)
        model = Model.load(Path(folder), device)
        if model.card.clip is None:
            raise ValueError(f"{folder} is a backbone, which takes no text: use the model that `train` writes")
        # In float32, a prompt and a seed give the same shape on machines with and without bfloat16.
        return TextTo3D(model, Clip(ClipConfig(**model.card.clip), device, torch.float32))

    @property
    def categories(self) -> list[str]:
        return self.model.card.categories

    def generate(self, prompt: str, seed: int = 0, *, texture_size: int = 1024, force: bool = False) -> Shape:
        """Make one shape. A prompt for something that the model never learned raises ValueError, unless `force`."""
        if not 128 <= texture_size <= 8192:
            raise ValueError(f"the texture size must be between 128 and 8192, not {texture_size}")
        if not prompt.strip():
            raise ValueError("the prompt is empty")
        if not force and not self.knows([prompt])[0]:
            raise ValueError(
                f"{prompt!r} does not read as anything that this model has learned ({', '.join(self.categories)}): "
                "name one of those in English, or force it"
            )
        return Shape(textured_mesh(self.model.generator, self.codes([prompt], [seed]), texture_size))

    @torch.no_grad()
    def codes(self, prompts: Sequence[str], seeds: Sequence[int]) -> Codes:
        return self.model.mappers(self.model.mappers.noise(seeds), self.clip.texts(prompts))

    @torch.no_grad()
    def knows(self, prompts: Sequence[str]) -> list[bool]:
        """Whether each prompt is about one of the model's categories."""
        assert self.model.gate is not None
        return (self.model.gate(self.clip.texts(prompts))[:, 0] > 0).tolist()
