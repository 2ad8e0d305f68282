"""A prompt in, a textured mesh out."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import NamedTuple, TypedDict, Unpack

import numpy as np
import torch
import trimesh
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.export.baking import LARGEST
from taps3d_core.export.figures import SIDES, TURN, is_animation, save_views
from taps3d_core.export.formats import export, glb, to_trimesh
from taps3d_core.export.meshing import textured_meshes
from taps3d_core.export.simplify import LEAST_FACES
from taps3d_core.geometry.materials import png
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.geometry.topology import hanging_pieces
from taps3d_core.models.generator import Codes
from taps3d_core.models.mappers import ADVENTURE, Noise
from taps3d_core.models.shipped import shipped_model
from taps3d_core.models.store import Model
from taps3d_core.prompts.reading import Reader, unreadable
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.render.views import render_views
from taps3d_core.runtime.device import default_device, side_by_side


class Options(TypedDict, total=False):
    """The keywords of `generate`."""

    texture_seed: int | None
    texture_size: int | None
    faces: int | None
    own_colors: bool
    adventure: float | None
    force: bool


def in_batches(work: Callable[..., object], jobs: Sequence[tuple], options: Options) -> list:
    """Jobs that each make a shape, side by side. Memory grows with the texels in hand, so large textures take turns."""
    return side_by_side(work, jobs, most=max(4096**2 // (options.get("texture_size") or LARGEST) ** 2, 1))


@dataclass(frozen=True)
class Shape:
    """A generated object: its arrays and files have its collection's units, axes and pivot."""

    mesh: Mesh  # in the frame that cameras see: +Y up, facing +X, centred, and at most about 0.9 long
    placement: np.ndarray  # [3, 4], from that frame to the collection's
    baked_light: bool = False  # whether its texture already holds light, as those of GET3D's checkpoints do
    warnings: tuple[str, ...] = ()  # what the model could not use of the prompt, and what is wrong with the shape

    def export(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .glb, or an .obj with its .mtl and .png."""
        export(self._placed, Path(path), overwrite, self.baked_light)

    @cached_property
    def _placed(self) -> Mesh:
        vertices = self.mesh.vertices @ self.placement[:, :3].T + self.placement[:, 3]
        return replace(self.mesh, vertices=vertices.astype(np.float32))

    @property
    def vertices(self) -> np.ndarray:
        """[V, 3] float32. Unlike those of `to_trimesh` and the files, they are not split at creases and UV seams."""
        return self._placed.vertices

    @property
    def faces(self) -> np.ndarray:
        """[F, 3] int32, counter-clockwise seen from outside."""
        return self.mesh.faces

    @property
    def uv(self) -> np.ndarray:
        """[F, 3, 2] float32, with v = 0 at the texture's bottom row."""
        return self.mesh.uv

    @property
    def texture(self) -> np.ndarray:
        """[size, size, 3] uint8, sRGB."""
        return self.mesh.textures[0]

    def to_glb(self) -> bytes:
        return glb(self._placed, self.baked_light)

    def to_trimesh(self) -> trimesh.Trimesh:
        return to_trimesh(self._placed)

    def views(self, cameras: Sequence[tuple[float, float]] = (SHOWCASE,), size: int = 320) -> np.ndarray:
        """RGBA pictures [N, size, size, 4] from N cameras, each a rotation and an elevation in degrees."""
        return render_views(self.mesh, cameras, size, not self.baked_light)

    def turntable(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .gif of the shape turning, or a .png or .jpg of it from six sides, above and below."""
        cameras = TURN if is_animation(Path(path)) else SIDES
        save_views(list(self.views(cameras)), [""] * len(cameras), Path(path), overwrite)

    def _repr_png_(self) -> bytes:
        return png(self.views()[0])


class Heard(NamedTuple):
    """What a model makes of a prompt."""

    text: Tensor  # [1, T], as its mappers take it
    warnings: tuple[str, ...]
    refusal: str | None
    loose: float  # the most pieces that may hang in the air on such a thing


class TextTo3D:
    def __init__(self, model: Model, clip: Clip | None = None) -> None:
        self.model, self._clip, self._loading = model, clip, Lock()
        self._reader = Reader(model.lexicon, lambda: self.clip) if model.lexicon else None
        self._heard = lru_cache(256)(self._hear)

    @property
    def clip(self) -> Clip:
        """Loaded when first needed: a prompt of words that the model was taught needs none."""
        with self._loading:
            if self._clip is None:
                # In float32, a prompt and a seed give the same shape on machines with and without bfloat16.
                device = next(self.model.parameters()).device
                self._clip = Clip(ClipConfig(**self.model.card.clip or {}), device, torch.float32)
        return self._clip

    @staticmethod
    def load(folder: str | PathLike[str] | None = None, device: str | torch.device | None = None) -> TextTo3D:
        """Open a model folder, such as a project's `data/model`, or with none the built-in collection's model."""
        device = default_device() if device is None else torch.device(device)
        model = Model.load(shipped_model() if folder is None else Path(folder), device)
        if model.card.clip is None:
            raise ValueError(f"{folder} is a backbone, which takes no text: use the model that `train` writes")
        return TextTo3D(model)

    @property
    def categories(self) -> list[str]:
        return self.model.card.categories

    def generate(
        self,
        prompt: str,
        seed: int = 0,
        *,
        texture_seed: int | None = None,
        texture_size: int | None = None,
        faces: int | None = None,
        own_colors: bool = False,
        adventure: float | None = None,
        force: bool = False,
    ) -> Shape:
        """Make one shape. A prompt for something that the model never learned raises ValueError, unless `force`.

        Args:
            texture_seed: gives the same shape other paint; by default, `seed`.
            texture_size: by default, as small as the paint allows.
            faces: the most triangles that the mesh may have; by default, as many as keep its error within a bound.
            own_colors: allows only the colours that the collection has.
            adventure: from 0, which keeps to the collection's shapes, to 1, which gives the newest.
        """
        options = Options(
            texture_seed=texture_seed,
            texture_size=texture_size,
            faces=faces,
            own_colors=own_colors,
            adventure=adventure,
            force=force,
        )
        return self._shapes([prompt], self._codes(prompt, seed, options), options)[0]

    def levels_of_detail(self, prompt: str, seed: int = 0, levels: int = 3, **options: Unpack[Options]) -> list[Shape]:
        """The shape that `generate` gives, and then the same with half the triangles each time."""
        if not 1 <= levels <= 12:
            raise ValueError(f"there can be 1 to 12 levels of detail, not {levels}")
        return self._shapes([prompt], self._codes(prompt, seed, options), options, levels)

    def generate_many(self, prompt: str, seeds: Iterable[int], **options: Unpack[Options]) -> list[Shape]:
        """`generate` for each seed, side by side on all cores."""
        self.check(prompt, options.get("force", False))
        return in_batches(partial(self.generate, prompt, **options), [(seed,) for seed in seeds], options)

    @torch.no_grad()
    def blend(self, start: str, end: str, share: float, seed: int = 0, **options: Unpack[Options]) -> Shape:
        """The shape this `share` of the way between two prompts' codes for one seed (Fig. 14)."""
        ends = zip(*(self._codes(prompt, seed, options) for prompt in (start, end)), strict=True)
        codes = Codes(*(a.lerp(b, share) for a, b in ends))
        if self.model.mappers.takes_adventure and share not in (0, 1):
            texts = [self._heard(prompt).text for prompt in (start, end)]
            codes = self.model.mappers.between(
                self._noise(seed, options), texts, codes, share, self._adventure(options)
            )
            codes = self.model.generator.settled(codes, options.get("own_colors", False))
        return self._shapes([start, end], codes, options)[0]

    def interpolate(
        self, start: str, end: str, steps: int = 7, seed: int = 0, **options: Unpack[Options]
    ) -> list[Shape]:
        """Evenly spaced blends, both ends included."""
        if steps < 2:
            raise ValueError(f"an interpolation needs at least 2 steps, not {steps}")
        jobs = [(step / (steps - 1), seed) for step in range(steps)]
        return in_batches(partial(self.blend, start, end, **options), jobs, options)

    @torch.no_grad()
    def codes(self, prompts: Sequence[str], seeds: Sequence[int]) -> Codes:
        """For any prompts, as if forced."""
        mappers, texts = self.model.mappers, pad_sequence([self._heard(prompt).text[0] for prompt in prompts], True)
        return self.model.generator.settled(mappers(mappers.noise(seeds), texts))

    def knows(self, prompts: Sequence[str]) -> list[bool]:
        """Whether `generate` takes each prompt. An imported snapshot cannot tell which things it has learned."""
        return [self._heard(prompt).refusal is None for prompt in prompts]

    def check(self, prompt: str, force: bool = False) -> None:
        """Raise ValueError for a prompt that `generate` would refuse."""
        if not prompt.strip():
            raise ValueError("the prompt is empty")
        if (refusal := self._heard(prompt).refusal) and not force:
            raise ValueError(f"{prompt!r} {refusal}, or force it")

    @torch.no_grad()
    def _hear(self, prompt: str) -> Heard:
        if self._reader:
            words, categories, warnings, refusal = self._reader(prompt)
            loose = max(self._reader.card.loose[category] for category in categories)
            return Heard(self._reader.lexicon.rows([words]), warnings, refusal, loose)
        text, gate, refusal = self.clip.texts([prompt], unit=False), self.model.gate, unreadable(prompt)
        if not refusal and gate is not None and gate(F.normalize(text)) <= 0:
            refusal = f"does not read as anything that this model has learned ({', '.join(self.categories)}): name one"
        return Heard(F.normalize(text) if self.model.card.unit_text else text, (), refusal, math.inf)

    def _noise(self, seed: int, options: Options) -> Noise:
        texture_seed, noise = options.get("texture_seed"), self.model.mappers.noise
        return Noise(noise([seed]).geometry, noise([seed if texture_seed is None else texture_seed]).texture)

    def _adventure(self, options: Options) -> float:
        if (adventure := options.get("adventure")) is None:
            return ADVENTURE
        if not 0 <= adventure <= 1:
            raise ValueError(f"the adventure must be between 0 and 1, not {adventure}")
        if not self.model.mappers.takes_adventure:
            raise ValueError("this model has no adventure to set: only flows on a compact backbone of format 5 do")
        return adventure

    @torch.no_grad()
    def _codes(self, prompt: str, seed: int, options: Options) -> Codes:
        self.check(prompt, options.get("force", False))
        codes = self.model.mappers(self._noise(seed, options), self._heard(prompt).text, self._adventure(options))
        return self.model.generator.settled(codes, options.get("own_colors", False))

    def _shapes(self, prompts: list[str], codes: Codes, options: Options, levels: int = 1) -> list[Shape]:
        texture_size, faces = options.get("texture_size"), options.get("faces")
        if texture_size is not None and not 128 <= texture_size <= 8192:
            raise ValueError(f"the texture size must be between 128 and 8192, not {texture_size}")
        if faces is not None and faces < LEAST_FACES:
            raise ValueError(f"a shape needs at least {LEAST_FACES} faces, not {faces}")
        meshes = textured_meshes(self.model.generator, codes, texture_size, faces, levels)
        placement = self.model.generator.placement(codes.geometry[0], meshes[0].bounds)
        heard = list(map(self._heard, prompts))
        warnings = [warning for own in heard for warning in own.warnings]
        if hanging_pieces(meshes[0].vertices, meshes[0].faces) > max(own.loose for own in heard):
            warnings.append("the shape is broken, with a piece that hangs in the air: try another seed")
        return [Shape(mesh, placement, self.model.card.baked_light, tuple(warnings)) for mesh in meshes]
