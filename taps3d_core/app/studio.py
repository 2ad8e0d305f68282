"""What the playground's page asks of a model: a shape for each recipe, and the training shape nearest to it."""

import base64
import hashlib
import io
import shlex
import threading
from fractions import Fraction
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image
from pydantic import ConfigDict, Field

from taps3d_core.captions.phrases import caption
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.inference import Options, Shape, TextTo3D
from taps3d_core.metrics.likeness import COPY, TURNS, Forms, form
from taps3d_core.models.compact import CompactGenerator
from taps3d_core.models.mappers import ADVENTURE
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.render.views import render_views
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import slug
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import Shards, read_table
from taps3d_core.sources.names import title

PICTURE = 192  # pixels a side
LARGEST_SEED = 10**15  # a browser counts exactly up to here


class UnlearnedError(ValueError):
    """A refusal that `force` overrules."""


class Recipe(Config):
    """All that decides a shape. These are the names in its link."""

    model_config = ConfigDict(strict=False, str_strip_whitespace=True)

    prompt: str = ""
    seed: int = Field(0, ge=-LARGEST_SEED, le=LARGEST_SEED)
    texture_seed: int | None = Field(None, ge=-LARGEST_SEED, le=LARGEST_SEED)
    adventure: float | None = None
    own_colors: bool = False
    faces: int | None = Field(None, le=10**9)
    level: int = Field(0, ge=0, le=4)  # of detail
    force: bool = False
    second: str = ""
    blend: int = Field(50, ge=0, le=100)  # percent of the way to the second prompt

    @property
    def prompts(self) -> list[str]:
        """Those that count: at either end of a blend, only one does."""
        if not self.second or self.blend == 0:
            return [self.prompt]
        return [self.second] if self.blend == 100 else [self.prompt, self.second]

    @property
    def options(self) -> Options:
        return Options(**self.model_dump(include=set(Options.__annotations__)))  # type: ignore[typeddict-item]

    def command(self, model: Path, out: str) -> str:
        """The command that writes the same file, or for a blend the shortest series that has it."""
        words = ["--model", str(model), "--seed", str(self.seed), "--out", out]
        for name, value in self.options.items():
            if value is not None and value is not False:
                words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        words += ["--", *self.prompts]
        if len(self.prompts) == 1:
            return shlex.join(["taps3d", "generate", *(["--lods", str(self.level + 1)] if self.level else []), *words])
        steps = Fraction(self.blend, 100).denominator + 1
        return shlex.join(["taps3d", "interpolate", "--steps", str(steps), *words])


class TrainingShapes:
    """Those of a project's `data` folder. Their forms are read when they are first needed."""

    def __init__(self, data: Path) -> None:
        objects, self.meshes = read_table(data / "objects.parquet"), Shards(data / "meshes")
        self.names, self._busy = list(objects.object_id[objects.split == "train"]), threading.Lock()

    @cached_property
    def _forms(self) -> dict[str, np.ndarray]:
        stored = ((name, self.meshes.get(name)) for name in self.names)  # a source of renders has no meshes
        return {name: form(Mesh.from_arrays(arrays), rng_for(name)) for name, arrays in stored if arrays}

    def nearest(self, mesh: Mesh) -> dict[str, Any]:
        with self._busy:
            if not (count := len(self._forms)):
                raise ValueError("this project has no training meshes to compare with")
            match = Forms([*self._forms.values(), form(mesh, rng_for("shown"))]).nearest(count, np.arange(count))
        name = list(self._forms)[match.row]
        turned = Mesh.from_arrays(self.meshes[name]).transformed(TURNS[match.turns])
        return {
            "name": title(PurePosixPath(name)),
            "likeness": match.likeness,
            "copy": match.likeness >= COPY,
            "picture": thumbnail(turned),
        }


class Studio:
    """A model folder, open for any number of pages. Each method's answer is JSON."""

    def __init__(self, folder: Path, force: bool = False) -> None:
        self.folder, self.force, self.model = folder, force, TextTo3D.load(folder)
        with (folder / "model.safetensors").open("rb") as weights:
            self.checksum = hashlib.file_digest(weights, "sha256").hexdigest()[:16]
        data = folder.resolve().parent
        in_project = (data / "objects.parquet").is_file() and (data / "meshes").is_dir()
        self.training = TrainingShapes(data) if in_project and folder.resolve().name == "model" else None
        self._made, self._busy = lru_cache(32)(self._make), threading.Lock()

    def about(self) -> dict[str, Any]:
        return {
            "model": self.checksum,
            "examples": [caption([], category) for category in self.model.categories],
            "adventure": ADVENTURE if self.model.model.mappers.takes_adventure else None,
            "own_colors": isinstance(self.model.model.generator, CompactGenerator),
            "in_project": self.training is not None,
        }

    def shape(self, recipe: Recipe) -> dict[str, Any]:
        """The file itself, which the page both shows and saves, and what it says of it."""
        levels, prompts = self._made(recipe := self._allowed(recipe)), recipe.prompts
        shape, file, warnings = levels[-1], levels[-1].to_glb(), list(levels[-1].warnings)
        finest = levels[0].to_glb() if recipe.level else file  # so that a shape's levels share a name
        stem = f"{'-to-'.join(map(slug, prompts))}-{recipe.seed}-{hashlib.sha256(finest).hexdigest()[:6]}"
        if recipe.second and len(prompts) == 1:
            warnings.append(f"the blend is at {recipe.blend}%, so only {prompts[0]!r} counts")
        facts = [
            f"Seed {recipe.seed}",
            f"{len(shape.faces):,} triangles",
            f"texture {len(shape.texture)} px",
            "size " + " x ".join(f"{side:.3g}" for side in np.ptp(shape.vertices, axis=0)),
        ]
        return {
            "model": self.checksum,
            "title": f", {recipe.blend}% of the way to ".join(prompts),
            "facts": " · ".join(facts),
            "warnings": warnings,
            "command": recipe.command(self.folder, f"{stem}.glb"),
            "name": f"{stem}_LOD{recipe.level}.glb" if recipe.level else f"{stem}.glb",
            "file": base64.b64encode(file).decode(),
            "upright": np.linalg.inv(np.vstack([shape.placement, [0, 0, 0, 1]])).T.ravel().tolist(),  # by columns
            "picture": thumbnail(shape.mesh, not shape.baked_light),
        }

    def nearest(self, recipe: Recipe) -> dict[str, Any]:
        if self.training is None:
            raise ValueError("this model is not in a project, so its training shapes are not at hand")
        return self.training.nearest(self._made(self._allowed(recipe))[0].mesh)

    def _allowed(self, recipe: Recipe) -> Recipe:
        return recipe.model_copy(update={"force": recipe.force or self.force})

    def _make(self, recipe: Recipe) -> list[Shape]:
        """Its levels of detail, down to the one that is asked for."""
        if len(prompts := recipe.prompts) > 1 and recipe.level:
            raise ValueError("a blend has only one level of detail: choose level 0, and limit its triangles")
        with self._busy:
            for prompt in prompts:
                self.model.check(prompt, force=True)
                try:
                    self.model.check(prompt, recipe.force)
                except ValueError as error:
                    raise UnlearnedError(error) from error
            if len(prompts) == 1:
                return self.model.levels_of_detail(prompts[0], recipe.seed, recipe.level + 1, **recipe.options)
            return [self.model.blend(prompts[0], prompts[1], recipe.blend / 100, recipe.seed, **recipe.options)]


def thumbnail(mesh: Mesh, lit: bool = True) -> str:
    """A data URL. It is small, since the browser keeps the history's pictures in a few megabytes."""
    [picture] = render_views(mesh.transformed(0.88 * np.eye(3)), [SHOWCASE], PICTURE, lit)  # clear of the edges
    Image.fromarray(picture).save(file := io.BytesIO(), "webp", quality=90)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
