"""How well a model obeys prompts in people's own wording.

Run `python -m benchmarks.prompts` in a finished project. The judges read the mesh, and share no code with the captions.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch

from benchmarks.prompt_cases import LONE_COLORS, PARTS, PROPORTIONS, REFUSED, STRUCTURE, SURFACES, TAKEN
from pipeline.stage import params
from taps3d_core import TextTo3D
from taps3d_core.captions.phrases import indefinite
from taps3d_core.clip.embedding import embed_views
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.geometry.mesh import Mesh, area_vectors
from taps3d_core.inference import Shape
from taps3d_core.mappers.text_model import TrainConfig
from taps3d_core.metrics.chamfer import ShapeSet
from taps3d_core.metrics.judges import main_color, observe
from taps3d_core.metrics.surface import visible_surface
from taps3d_core.runtime.tables import Shards, read_table

SEEDS = range(4)
DIFFERENCE = 1.12
MATERIALS = ["plastic", "wooden", "fabric", "leather", "marble", "metal"]
# Of places in the shape's bounds, from 0 to 1, with x forward, and of how much the surface faces up.
REGIONS = {
    "whole": lambda x, y, up: y > 0.25,
    "top": lambda x, y, up: y > 0.8,
    "foot": lambda x, y, up: (y < 0.1) & (up > -0.7),
    "roof": lambda x, y, up: (y > 0.8) & (up > 0.8),
    "upper sides": lambda x, y, up: (y > 0.68) & (y < 0.86) & (abs(up) < 0.7),
    "saddle": lambda x, y, up: (x > 0.25) & (x < 0.45) & (y > 0.45) & (up > 0.7),
}
Verdicts = Iterator[tuple[str, bool]]


def extents(shape: Shape) -> np.ndarray:
    """Length, height and width in the collection's units."""
    return np.ptp(shape.mesh.bounds, axis=0) * np.linalg.norm(shape.placement[:, :3], axis=0)


def colors_right(shape: Shape, wanted: dict[str, str]) -> bool:
    points, normals, colors = visible_surface(shape.mesh, 8192, np.random.default_rng(0))
    x, y, _ = ((points - points.min(0)) / np.ptp(points, axis=0)).T
    return all(main_color(colors[REGIONS[region](x, y, normals[:, 1])]) == color for region, color in wanted.items())


def pattern_of(shape: Shape) -> str:
    """Of what faces up: stripes run along one axis, checks are half of each colour, and dots are less."""
    points, normals, colors = visible_surface(shape.mesh, 30_000, np.random.default_rng(0), 256)
    top = normals[:, 1] > 0.95
    top &= abs(points[:, 1] - np.median(points[top, 1])) < 0.01
    shades, counts = np.unique(colors[top].round(1), axis=0, return_counts=True)
    marked = np.abs(colors[top] - shades[counts.argmax()]).max(1) > 0.2
    if min(marked.mean(), 1 - marked.mean()) < 0.08:
        return "plain"
    for along in points[top][:, [0, 2]].T:
        strip = np.unique(np.rint(100 * along), return_inverse=True)[1]
        if (np.bincount(strip, marked) / np.bincount(strip))[strip].var() > 0.7 * marked.var():
            return "striped"
    return "checked" if marked.mean() > 0.38 else "dotted"


@cache
def scorer() -> Clip:
    return Clip(ClipConfig(model="ViT-B-16-quickgelu", pretrained="openai"), torch.device("cpu"))


def surface_right(shape: Shape, category: str, wanted: str) -> bool:
    if wanted == "metal":
        areas = np.linalg.norm(area_vectors(shape.mesh.vertices, shape.mesh.faces), axis=1)
        return bool(np.average(shape.mesh.finish[:, 1], weights=areas) > 0.5)
    if wanted in MATERIALS:
        texts = scorer().texts([f"a {material} {category}" for material in MATERIALS])
        return MATERIALS[int((embed_views(scorer(), shape.views()) @ texts.T).argmax())] == wanted
    return pattern_of(shape) == wanted


def structure(model: TextTo3D, cases: list[tuple[str, str, bool]], category: str) -> Verdicts:
    """Judged by the true features of the nearest training shape."""
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/truth.parquet")))
    objects, meshes = objects[(objects.split == "train") & (objects.category == category)], Shards(Path("data/meshes"))
    known = [observe(Mesh.from_arrays(meshes[name]), np.random.default_rng(0)) for name in objects.object_id]
    for prompt, feature, wanted in cases:
        made = [observe(x.mesh, np.random.default_rng(0)) for x in model.generate_many(prompt, range(8), force=True)]
        rows = np.arange(len(known) + len(made))
        for nearest in ShapeSet(known + made).nearest(rows[len(known) :], rows[: len(known)])[0]:
            yield prompt, (feature in objects.features.iloc[nearest].split(",")) == wanted


def verdicts(model: TextTo3D, category: str) -> Iterator[tuple[str, str, bool]]:
    """The kind of test, the prompt, and whether one shape obeyed it."""

    def shapes(prompt: str) -> list[Shape]:
        return model.generate_many(prompt, SEEDS, force=True)

    for template, axis, *words in PROPORTIONS.get(category, []):
        for more, less in zip(*(shapes(template.format(word)) for word in words), strict=True):
            yield "proportions", template, extents(more)[axis] > DIFFERENCE * extents(less)[axis]
    for kind, cases in (("named parts", PARTS), ("lone colours", LONE_COLORS)):
        for prompt, colors in cases.get(category, []):
            yield from ((kind, prompt, colors_right(shape, colors)) for shape in shapes(prompt))
    for prompt, surface in SURFACES.get(category, []):
        yield from (("patterns and materials", prompt, surface_right(x, category, surface)) for x in shapes(prompt))
    if category in STRUCTURE and "features" in read_table(Path("data/truth.parquet")):
        yield from (("structure", *verdict) for verdict in structure(model, STRUCTURE[category], category))
    for kind, lists in (("taken", TAKEN), ("refused", REFUSED)):
        for prompt in lists[category].split("; ") if category in lists else []:
            yield kind, prompt, model.knows([prompt])[0] == (kind == "taken")


def looks_named(model: TextTo3D, words: list[str]) -> np.ndarray:
    """Whether the scorer picks each shape's own look from among the words."""
    found = []
    for category in model.categories:
        texts = scorer().texts(prompts := [indefinite([word, category]) for word in words])
        for row, prompt in enumerate(prompts):
            views = np.concatenate([shape.views() for shape in model.generate_many(prompt, SEEDS, force=True)])
            found += ((embed_views(scorer(), views) @ texts.T).argmax(1) == row).tolist()
    return np.array(found)


def main() -> None:
    model, results = TextTo3D.load("data/model"), {}
    for category in model.categories:
        for kind, prompt, right in verdicts(model, category):
            results.setdefault(kind, []).append((prompt, bool(right)))
    for kind, found in results.items():
        wrong = [prompt for prompt, right in found if not right]
        print(f"{kind}: {len(found) - len(wrong)} of {len(found)}")
        for prompt in dict.fromkeys(wrong):
            print(f"    {wrong.count(prompt)} wrong: {prompt}")
    words = params("train", TrainConfig).looks.words
    before, after = (looks_named(x, words) for x in (TextTo3D.load("data/warm_start"), model))
    print(f"looks: {after.sum()} of {len(after)}, and {before.sum()} before L_clip; chance is 1 in {len(words)}")


if __name__ == "__main__":
    main()
