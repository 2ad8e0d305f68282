"""How a built-in model takes people's own wording, other colours and other seeds.

Run `python -m benchmarks.prompts` in a finished project. No setting is tuned on these prompts.
"""

from pathlib import Path

import numpy as np
import torch

from taps3d_core import TextTo3D
from taps3d_core.metrics.chamfer import ShapeSet, chamfer
from taps3d_core.metrics.judges import main_color, observe
from taps3d_core.runtime.tables import Arrays, read_table

WORDING = [
    ("crimson armchair", "chair", "red"),
    ("A Navy Blue couch.", "chair", "blue"),
    ("wooden dining table", "table", "brown"),
    ("motorcycle, green", "motorbike", "green"),
    ("I'd like a yellow taxi please", "car", "yellow"),
    ("scarlet racing car", "car", "red"),
    ("an emerald green vespa", "motorbike", "green"),
    ("BLACK SUV", "car", "black"),
    ("a kitchen table painted white", "table", "white"),
    ("pink bar stool", "chair", "pink"),
    ("a swivel chair that is orange", "chair", "orange"),
    ("charcoal grey minivan", "car", "gray"),
    ("a walnut writing desk", "table", "brown"),
    ("purple moped", "motorbike", "purple"),
    ("a 3d model of a blue truck", "car", "blue"),
    ("lemon yellow side table", "table", "yellow"),
    ("Could I get a white hatchback?", "car", "white"),
    ("show us a red bench seat", "chair", "red"),
    ("one big black conference table", "table", "black"),
    ("my dream is a blue chopper", "motorbike", "blue"),
]
FOREIGN = [
    "a cat",
    "a red apple",
    "a blue house",
    "an airplane",
    "a wooden spoon",
    "a green dragon",
    "a guitar",
    "a tree",
]
NOUNS = ["car", "sedan", "chair", "armchair", "table", "desk", "motorbike", "scooter"]


def main() -> None:
    model, shapes = TextTo3D.load("data/model"), read_table(Path("data/codes.parquet"))
    codes = torch.tensor(np.stack(shapes.code))

    def look(prompt: str, seed: int) -> Arrays:
        return observe(model.generate(prompt, seed, texture_size=256, force=True).mesh, np.random.default_rng(0))

    for prompt, category, color in WORDING:
        nearest = torch.cdist(model.codes([prompt] * 4, range(4)).geometry.cpu(), codes).argmin(1).numpy()
        categories, colors = (
            shapes.category.iloc[nearest],
            [main_color(look(prompt, seed)["colors"]) for seed in range(4)],
        )
        right = f"category {sum(categories == category)}/4, colour {colors.count(color)}/4"
        print(f"{prompt:32} accepted {model.knows([prompt])[0]}, {right}")
    print(
        "foreign prompts accepted:",
        [prompt for prompt, known in zip(FOREIGN, model.knows(FOREIGN), strict=True) if known],
        "of",
        len(FOREIGN),
    )

    moves = []
    for noun, seed in ((noun, seed) for noun in NOUNS for seed in range(6)):
        red, blue, other = ShapeSet(
            [look(f"a red {noun}", seed), look(f"a blue {noun}", seed), look(f"a red {noun}", seed + 100)]
        ).clouds
        moves.append((chamfer(red, blue), chamfer(red, other)))
    for name, column in zip(("colour", "seed"), np.transpose(moves), strict=True):
        print(f"Chamfer distance with another {name}, median and 90th percentile: {np.quantile(column, [0.5, 0.9])}")


if __name__ == "__main__":
    main()
