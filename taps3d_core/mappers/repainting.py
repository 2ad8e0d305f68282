"""Copies of a training shape's paints in other colours, materials and patterns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from taps3d_core.captions.colors import BASIC, color_words, named_colors, oklab, survey
from taps3d_core.models.palette import COLOR, GRAIN, METAL, MOTIF, MOTIFS, PAINT_DIM, PATTERN, paints_of
from taps3d_core.prompts.wording import one_of
from taps3d_core.scan.paints import BODY

CALM = 0.08  # the most that a pattern's colours may spread under a new colour
OWN_SHADE = 0.85  # the chance that a colour word takes one of the collection's shades, where it has any
CLEAR_SHADE = 0.17  # the furthest, in Oklab, that those may lie from the word's usual colour
RARE_NAMES = 400  # of the survey's colour names, so many are taught
MOTIF_WORDS = dict(zip(MOTIFS, (["striped"], ["checked", "checkered"], ["dotted", "spotted"]), strict=True))
STEEL, POLISHED = (0.7, 0.71, 0.73, *METAL), (0.35, 0.0)
# The colour and finish of materials that any collection's shapes can be given, where it has too few of its own.
STOCK = dict.fromkeys(["metal", "metallic", "steel"], STEEL) | {
    "golden": (0.83, 0.66, 0.22, *METAL),
    "leather": (0.36, 0.19, 0.11, *POLISHED),
    "marble": (0.9, 0.89, 0.87, *POLISHED),
}
LEAST_DONORS = 2  # one may be a wrong caption's


class Painted(NamedTuple):
    paints: np.ndarray  # [K, PAINT_DIM]
    shares: np.ndarray  # [K], of the surface
    spreads: np.ndarray  # [K], of each paint's colours
    places: np.ndarray  # [K, 6], as `backbone.paints.paint_places` gives them


def painted_shapes(shapes: pd.DataFrame) -> dict[str, Painted]:
    """By object, from the table of the training shapes' codes."""
    paints = paints_of(torch.tensor(np.stack(shapes.texture))).numpy()
    places = np.stack(shapes.places).reshape(*paints.shape[:2], -1)
    painted = map(Painted, paints, shapes.shares, shapes.spreads, places, strict=True)
    return dict(zip(shapes.object_id, painted, strict=True))


def own_shades(shapes: Sequence[Painted]) -> dict[str, list[np.ndarray]]:
    """For each colour word, the colours [3] of the collection's larger paints that are clearly of that colour."""
    shades: dict[str, list[np.ndarray]] = {}
    for color in np.unique(np.concatenate([shape.paints[shape.shares > 0.1, COLOR] for shape in shapes]), axis=0):
        for word in color_words(color, list(named_colors())):
            if np.linalg.norm(oklab(color) - oklab(named_colors()[word])) < CLEAR_SHADE:
                shades.setdefault(word, []).append(color)
    return shades


def recolor(paints: np.ndarray, shape: Painted, slots: np.ndarray, color: np.ndarray) -> None:
    """Give some `slots` [K] of a shape's paints a colour [3]. Patterns stay, and loud ones fade."""
    paints[slots, COLOR], loud = color, slots & (shape.spreads > CALM)
    paints[loud, PATTERN], paints[loud, GRAIN] = np.floor(4 * CALM / shape.spreads[loud, None]) / 4, 0


def swapped(shape: Painted, other: Painted) -> np.ndarray:
    """Another shape's paints, if they are plain and cover about as much of each; else its own."""
    suits = np.abs(shape.shares - other.shares).max() < 0.08 and not other.spreads.any()
    return other.paints if suits and not shape.spreads.any() else shape.paints


class Paintbox:
    """The looks that a collection's shapes can be given."""

    def __init__(
        self,
        shapes: Sequence[Painted],
        donors: Mapping[str, Sequence[Painted]],
        taken: set[str],
        rng: np.random.Generator,
    ) -> None:
        """`donors` has the shapes that each material is true of. No rare colour's name may hold a `taken` word."""
        self.shades, self.rng, self.materials = own_shades(shapes), rng, dict[str, list[np.ndarray]]()
        for word, look in STOCK.items():
            self.materials[word] = [np.pad(look, (0, PAINT_DIM - len(look)))]
        for word, own in donors.items():
            if word not in STOCK or (len(own) >= LEAST_DONORS and STOCK[word] != STEEL):
                self.materials[word] = [shape.paints[BODY] for shape in own]
        names = dict.fromkeys([*named_colors(), *list(survey())[:RARE_NAMES]])
        rare = [name for name in names if "/" not in name and taken.isdisjoint(name.split()) and name not in STOCK]
        self.names = BASIC, [name for name in named_colors() if name in rare], rare
        self.words = [*BASIC, *rare, *self.materials, *(word for own in MOTIF_WORDS.values() for word in own)]

    def paint(self, paints: np.ndarray, shape: Painted, slots: np.ndarray) -> list[str]:
        """Give some `slots` [K] of the paints a look at random, and return the words for it."""
        kind, words = self.rng.random(), []
        if kind < 0.12:
            words, paints[slots, PATTERN] = [one_of(MOTIF_WORDS[motif := one_of(MOTIFS, self.rng)], self.rng)], 0
            paints[slots, MOTIF] = np.array(MOTIFS) == motif
        elif kind < 0.3:
            words = [one_of(list(self.materials), self.rng)]
            paints[slots], paints[slots, PATTERN] = one_of(self.materials[words[0]], self.rng), 0
        if words and self.rng.random() < 0.65:
            return words
        name = self.color(paints, shape if not words else shape._replace(spreads=0 * shape.spreads), slots)
        words = [name, *words] if self.rng.random() < 0.5 else [*words, name]
        return [words[0], "and", words[1]] if len(words) > 1 and self.rng.random() < 0.15 else words

    def color(self, paints: np.ndarray, shape: Painted, slots: np.ndarray) -> str:
        """Likewise, a colour alone."""
        name = one_of(self.names[self.rng.choice(3, p=[0.58, 0.24, 0.18])], self.rng)
        recolor(paints, shape, slots, self._shade(name))
        return name

    def _shade(self, name: str) -> np.ndarray:
        if name in self.shades and self.rng.random() < OWN_SHADE:
            return one_of(self.shades[name], self.rng)
        color = survey()[name]
        # Paints are duller than the survey's screen colours.
        color = color + self.rng.uniform(0, 0.2) * (color.mean() - color) + self.rng.normal(0, 0.02 * np.ptp(color), 3)
        return (color * self.rng.uniform(0.88, 1)).clip(0.03, 0.97)
