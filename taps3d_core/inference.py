"""A prompt in, a textured mesh out."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import torch
import trimesh

from taps3d_core.device import default_device
from taps3d_core.figures import SIDES, TURN, is_animation, save_views
from taps3d_core.geometry.export import export, to_trimesh
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.models.generator import Codes
from taps3d_core.models.meshing import textured_mesh
from taps3d_core.models.store import Model
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.render.views import png, render_views
from taps3d_core.text.clip import Clip, ClipConfig


@dataclass(frozen=True)
class Shape:
    """A generated object: +Y up, facing +X, centred, and at most about 0.9 long."""

    mesh: Mesh
    baked_light: bool = False  # whether its texture already holds light, as those of GET3D's checkpoints do

    def export(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .glb, or an .obj with its .mtl and .png."""
        export(self.mesh, Path(path), overwrite)

    def to_trimesh(self) -> trimesh.Trimesh:
        return to_trimesh(self.mesh)

    def views(self, cameras: Sequence[tuple[float, float]] = (SHOWCASE,), size: int = 320) -> np.ndarray:
        """RGBA pictures [N, size, size, 4] from N cameras, each a rotation and an elevation in degrees."""
        return render_views(self.mesh, cameras, size, not self.baked_light)

    def turntable(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .gif of the shape turning, or a .png or .jpg of it from six sides, above and below."""
        cameras = TURN if is_animation(Path(path)) else SIDES
        save_views(list(self.views(cameras)), [""] * len(cameras), Path(path), overwrite)

    def _repr_png_(self) -> bytes:
        return png(self.views()[0])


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
        self._check(prompt, force)
        return self._shape(self.codes([prompt], [seed]), texture_size)

    def interpolate(
        self, start: str, end: str, steps: int = 7, seed: int = 0, *, texture_size: int = 1024, force: bool = False
    ) -> list[Shape]:
        """Shapes along the line in w between two prompts' codes for one seed (Fig. 14), both ends included."""
        if steps < 2:
            raise ValueError(f"an interpolation needs at least 2 steps, not {steps}")
        for prompt in (start, end):
            self._check(prompt, force)
        ends = list(zip(self.codes([start], [seed]), self.codes([end], [seed]), strict=True))
        return [self._shape(Codes(*(a.lerp(b, n / (steps - 1)) for a, b in ends)), texture_size) for n in range(steps)]

    @torch.no_grad()
    def codes(self, prompts: Sequence[str], seeds: Sequence[int]) -> Codes:
        return self.model.mappers(self.model.mappers.noise(seeds), self.clip.texts(prompts, self.model.card.unit_text))

    @torch.no_grad()
    def knows(self, prompts: Sequence[str]) -> list[bool]:
        """Whether each prompt is about one of the model's categories. An imported snapshot has no way to tell."""
        if self.model.gate is None:
            return [True] * len(prompts)
        return (self.model.gate(self.clip.texts(prompts))[:, 0] > 0).tolist()

    def _check(self, prompt: str, force: bool) -> None:
        if not prompt.strip():
            raise ValueError("the prompt is empty")
        if not force and any(letter.isalpha() and "LATIN" not in unicodedata.name(letter, "") for letter in prompt):
            raise ValueError(
                f"{prompt!r} is not in English, which is all that this model reads: translate it, or force it"
            )
        if not force and not self.knows([prompt])[0]:
            raise ValueError(
                f"{prompt!r} does not read as anything that this model has learned ({', '.join(self.categories)}): "
                "name one of those in English, or force it"
            )

    def _shape(self, codes: Codes, texture_size: int) -> Shape:
        if not 128 <= texture_size <= 8192:
            raise ValueError(f"the texture size must be between 128 and 8192, not {texture_size}")
        return Shape(textured_mesh(self.model.generator, codes, texture_size), self.model.card.baked_light)
