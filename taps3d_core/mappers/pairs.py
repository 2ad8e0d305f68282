"""(text, code) pairs for the warm start: the pseudo captions, and captions of repainted copies.

Repainting teaches colours that the collection lacks, which part has which colour, and that colour is not shape.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from taps3d_core.captions.colors import named_colors
from taps3d_core.captions.phrases import caption, held_out, held_out_rows, indefinite, part, part_caption
from taps3d_core.captions.retrieval import WOODS
from taps3d_core.geometry.cloud import nearest_outlines
from taps3d_core.mappers.repainting import (
    in_paints_of,
    own_shades,
    painted_shapes,
    random_color,
    recolored,
    shade_of,
    swapped,
)
from taps3d_core.models.box import FRAME_DIM
from taps3d_core.scan.paints import SUPPORT

TEMPERATURE = 0.012  # of the softmax that draws among an object's captions by score
LIKE_SHAPES = 5
BODY_WORDS = ["top", "seat", "body"]
SUPPORT_WORDS = ["legs", "legs", "base", "frame", "feet", "wheels"]
REQUESTS = ["make me {}", "I want {}.", "can you generate {}?", "please give me {}", "{}, thanks", "we need {} here"]


@dataclass(frozen=True)
class Pair:
    object_id: str
    paints: np.ndarray  # [K, PAINT_DIM]
    text: str
    colorless: str  # the same description without its colours and materials


def trainable(captions: pd.DataFrame) -> pd.DataFrame:
    """The train split's captions, less those with a reserved word pair, each with its `chance` among its object's."""
    captions = captions[(captions.split == "train") & ~held_out_rows(captions)]
    odds = np.exp((captions.score - captions.groupby("object_id").score.transform("max")).astype(float) / TEMPERATURE)
    return captions.assign(chance=odds / odds.groupby(captions.object_id).transform("sum"))


def draw_captions(captions: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    return captions.iloc[rng.choice(len(captions), count, p=captions.chance / captions.chance.sum())]


def wording(colors: Sequence[str], others: Sequence[str], noun: str, rng: np.random.Generator) -> str:
    """One of the ways that people put a body's colour, or a body's and a support's."""
    if len(colors) == 1:
        forms = [caption([*others, *colors], noun)] * 4 + [caption([*colors, *others], noun)] * 2
        forms += [
            " ".join([*colors, *others, noun]),
            f"{' '.join([*others, noun])}, {colors[0]}",
            f"{caption(others, noun)} in {colors[0]}",
        ]
    else:
        names, thing = [str(rng.choice(BODY_WORDS)), str(rng.choice(SUPPORT_WORDS))], " ".join([*others, noun])
        forms = [part_caption(colors, thing, names)] * 3 + [part_caption(colors[::-1], thing, names[::-1])]
        forms += [f"{indefinite([colors[0], thing])} with {part(colors[1], names[1])}"] * 2
    text = forms[rng.integers(len(forms))]
    return str(rng.choice(REQUESTS)).format(text) if rng.random() < 0.06 else text


def like_shapes(shapes: pd.DataFrame) -> dict[str, list[str]]:
    """For each object, itself and the few of its category whose forms are nearest."""
    found: dict[str, list[str]] = {}
    for _, group in shapes.groupby("category"):
        forms = np.stack(group.code)[:, :-FRAME_DIM]
        nearest = group.object_id.to_numpy()[nearest_outlines(forms, forms, LIKE_SHAPES)]
        found.update(zip(group.object_id, nearest.tolist(), strict=True))
    return found


def draw_pairs(
    captions: pd.DataFrame,
    materials: set[str],
    shapes: pd.DataFrame,
    count: int,
    repaint: bool,
    borrow: float,
    rng: np.random.Generator,
) -> list[Pair]:
    """Up to `count` pairs from `trainable` captions, given the adjectives that name materials and the shapes' codes.

    In a small collection two adjectives single out one shape. So a share of copies `borrow` another's of their noun.
    """
    painted, alike = painted_shapes(shapes), like_shapes(shapes)
    shades = own_shades(list(painted.values()))
    with_material = captions[[bool(materials.intersection(words)) for words in captions.adjectives]]
    donors = {
        category: draw_captions(rows, count // 8 + 1, rng).itertuples()
        for category, rows in with_material.groupby("category")
    }
    pairs, rows = [], draw_captions(captions, count, rng).reset_index()
    siblings = rows.groupby(["category", "noun"]).adjectives.transform(lambda words: rng.permutation(words))
    for row, borrowed in zip(rows.itertuples(), siblings, strict=True):
        shape, style = painted[row.object_id], rng.random() if repaint else 0
        paints, noun, suffix = shape.paints, row.category if rng.random() < 0.3 else row.noun, ""
        others = [word for word in row.adjectives if word not in named_colors() and rng.random() < 0.4]
        if rng.random() < borrow:
            others = [word for word in borrowed if word not in named_colors() and word not in materials]
        if style < 0.13:  # the caption as it is
            noun, words, text = row.noun, list(row.adjectives), row.caption
        elif style < 0.3:  # without its colours, and at times in those of a like shape
            words, text = others, caption(others, noun).removeprefix("a " if rng.random() < 0.3 else "")
            if rng.random() < 0.3 and not materials.intersection(words):
                paints = swapped(shape, painted[rng.choice(alike[row.object_id])])
        elif style < 0.38 and (donor := next(donors.get(row.category, iter([])), None)):  # in another's material
            words = [word for word in donor.adjectives if word in materials]
            text, paints = (
                caption(words, noun),
                in_paints_of(shape, painted[donor.object_id], bool({*words} & {*WOODS})),
            )
        else:  # in one new colour, or two
            colors = [random_color(rng)]
            if style > 0.7 and shape.shares[SUPPORT] > 0.01:
                colors, suffix = [*colors, random_color(rng)], " on legs"
            paints = recolored(shape, *(shade_of(word, shades, rng) for word in colors))
            words, text = [*colors, *others], wording(colors, others, noun, rng)
        words = [word.replace("grey", "gray") for word in words]
        if not held_out(words, noun):
            plain = [word for word in words if word not in named_colors() and word not in materials]
            pairs.append(Pair(row.object_id, paints, text, caption(plain, noun) + suffix))
    return pairs
