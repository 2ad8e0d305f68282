"""Copies of a training shape's paints in other colours and materials."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from taps3d_core.captions.colors import BASIC, color_words, named_colors, oklab
from taps3d_core.models.palette import COLOR, GRAIN, PATTERN, paints_of
from taps3d_core.scan.paints import BODY, SAME_PAINT, SUPPORT

RIVAL = 0.6  # a paint with this share of the body's area would make a colour word untrue, so it is repainted too
CALM = 0.08  # the most that a pattern's colours may spread under a new colour
OWN_SHADE = 0.85  # the chance that a colour word takes one of the collection's shades, where it has any
CLEAR_SHADE = 0.17  # the furthest, in Oklab, that those may lie from the word's usual colour
Shades = dict[str, list[np.ndarray]]


class Painted(NamedTuple):
    paints: np.ndarray  # [K, PAINT_DIM]
    shares: np.ndarray  # [K], of the surface
    spreads: np.ndarray  # [K], of each paint's colours


def painted_shapes(shapes: pd.DataFrame) -> dict[str, Painted]:
    """By object, from the table of the training shapes' codes."""
    paints = paints_of(torch.tensor(np.stack(shapes.texture))).numpy()
    return dict(zip(shapes.object_id, map(Painted, paints, shapes.shares, shapes.spreads), strict=True))


def own_shades(shapes: list[Painted]) -> Shades:
    """For each colour word, the colours [3] of the collection's larger paints that are clearly of that colour."""
    shades: Shades = {}
    for color in np.unique(np.concatenate([shape.paints[shape.shares > 0.1, COLOR] for shape in shapes]), axis=0):
        for word in color_words(color, list(named_colors())):
            if np.linalg.norm(oklab(color) - oklab(named_colors()[word])) < CLEAR_SHADE:
                shades.setdefault(word, []).append(color)
    return shades


def random_color(rng: np.random.Generator) -> str:
    """A colour's name, mostly a basic term."""
    names = BASIC if rng.random() < 0.6 else list(named_colors())
    name = names[rng.integers(len(names))]
    return "grey" if name == "gray" and rng.random() < 0.3 else name


def shade_of(word: str, shades: Shades, rng: np.random.Generator) -> np.ndarray:
    name = word.replace("grey", "gray")
    if name in shades and rng.random() < OWN_SHADE:
        return shades[name][rng.integers(len(shades[name]))]
    color = named_colors()[name]
    # Paints are duller than the survey's screen colours.
    color = color + rng.uniform(0, 0.2) * (color.mean() - color) + rng.normal(0, 0.02 * np.ptp(color), 3)
    return (color * rng.uniform(0.88, 1)).clip(0.03, 0.97)


def main_paints(shape: Painted) -> np.ndarray:
    """Which paints [K] a lone colour or material covers: the body, those like it, and those nearly as large."""
    alike = np.linalg.norm(shape.paints[:, COLOR] - shape.paints[BODY, COLOR], axis=1) < SAME_PAINT
    covered = shape.shares > RIVAL * shape.shares[BODY]
    covered[SUPPORT] |= alike[SUPPORT]
    return covered


def recolored(shape: Painted, body: np.ndarray, support: np.ndarray | None = None) -> np.ndarray:
    """The paints with a new colour [3] for the body, and any for the support. Patterns stay, and loud ones fade."""
    paints, changed = shape.paints.copy(), main_paints(shape)
    paints[changed, COLOR] = body
    if support is not None:
        paints[SUPPORT, COLOR], changed[SUPPORT] = support, True
    loud = changed & (shape.spreads > CALM)
    paints[loud, PATTERN], paints[loud, GRAIN] = np.floor(4 * CALM / shape.spreads[loud, None]) / 4, 0
    return paints


def in_paints_of(shape: Painted, donor: Painted, whole: bool) -> np.ndarray:
    """The paints with another shape's body and support, or if `whole` with its body for both. Patterns stay behind."""
    paints, changed = shape.paints.copy(), main_paints(shape)
    paints[changed] = donor.paints[BODY]
    paints[SUPPORT], changed[SUPPORT] = donor.paints[BODY if whole else SUPPORT], True
    paints[changed, PATTERN] = 0
    return paints


def swapped(shape: Painted, other: Painted) -> np.ndarray:
    """Another shape's paints, if they are plain and cover about as much of each; else its own."""
    suits = np.abs(shape.shares - other.shares).max() < 0.08 and not other.spreads.any()
    return other.paints if suits and not shape.spreads.any() else shape.paints
