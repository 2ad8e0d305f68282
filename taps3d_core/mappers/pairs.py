"""(text, code) pairs for the warm start: the pseudo captions, and captions of repainted copies.

Repainting teaches colours that the collection lacks, which part has which colour, and that colour is not shape.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from taps3d_core.captions.colors import BASIC, named_colors
from taps3d_core.captions.phrases import caption, held_out, held_out_rows, indefinite, part, part_caption
from taps3d_core.captions.retrieval import WOODS
from taps3d_core.runtime.files import Arrays
from taps3d_core.scan.regions import BODY, SUPPORT

TEMPERATURE = 0.012  # of the softmax that draws among an object's captions by score
BODY_WORDS = ["top", "seat", "body"]
SUPPORT_WORDS = ["legs", "legs", "base", "frame", "feet", "wheels"]
REQUESTS = ["make me {}", "I want {}.", "can you generate {}?", "please give me {}", "{}, thanks", "we need {} here"]


@dataclass(frozen=True)
class Pair:
    object_id: str
    palette: np.ndarray  # [2, 4]
    text: str
    colorless: str  # the same description without its colours and materials


def trainable(captions: pd.DataFrame) -> pd.DataFrame:
    """The train split's captions, less those with a reserved word pair, each with its `chance` among its object's."""
    captions = captions[(captions.split == "train") & ~held_out_rows(captions)]
    odds = np.exp((captions.score - captions.groupby("object_id").score.transform("max")).astype(float) / TEMPERATURE)
    return captions.assign(chance=odds / odds.groupby(captions.object_id).transform("sum"))


def draw_captions(captions: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    return captions.iloc[rng.choice(len(captions), count, p=captions.chance / captions.chance.sum())]


def random_color(rng: np.random.Generator) -> tuple[str, np.ndarray]:
    """A colour's name, mostly a basic term, and a shade of it [3]."""
    names = BASIC if rng.random() < 0.6 else list(named_colors())
    name = names[rng.integers(len(names))]
    color = named_colors()[name]
    # Paints are duller than the survey's screen colours.
    color = color + rng.uniform(0, 0.2) * (color.mean() - color) + rng.normal(0, 0.02 * np.ptp(color), 3)
    return "grey" if name == "gray" and rng.random() < 0.3 else name, (color * rng.uniform(0.88, 1)).clip(0.03, 0.97)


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


def repainted(
    palette: np.ndarray, share: np.ndarray, two: bool, rng: np.random.Generator
) -> tuple[list[str], np.ndarray]:
    """The names of one new colour or two, and a palette in them, given the share of the surface in each region."""
    colors, paints = zip(*(random_color(rng) for _ in range(1 + two)), strict=True)
    # A support keeps its own paint only where it has one, and is small enough to leave the word true.
    alike, palette = np.linalg.norm(palette[BODY, :3] - palette[SUPPORT, :3]) < 0.05, palette.copy()
    for region in (BODY, SUPPORT) if two or alike or share[SUPPORT] > 0.7 * share[BODY] else (BODY,):
        palette[region] = *paints[-region], 0
    return list(colors), palette


def draw_pairs(
    captions: pd.DataFrame,
    materials: set[str],
    scans: Mapping[str, Arrays],
    count: int,
    repaint: bool,
    borrow: float,
    rng: np.random.Generator,
) -> list[Pair]:
    """Up to `count` pairs from `trainable` captions, given the adjectives that name materials.

    In a small collection two adjectives single out one shape. So a share of copies `borrow` another's of their noun.
    """
    palettes, shares = {}, {}
    for object_id in captions.object_id.unique():
        scan = scans[object_id]
        palettes[object_id], shares[object_id] = (
            scan["palette"],
            np.bincount(scan["region"], minlength=3) / len(scan["region"]),
        )
    with_material = captions[[bool(materials.intersection(words)) for words in captions.adjectives]]
    donors = {
        category: draw_captions(rows, count // 8 + 1, rng).itertuples()
        for category, rows in with_material.groupby("category")
    }
    pairs, rows = [], draw_captions(captions, count, rng).reset_index()
    siblings = rows.groupby(["category", "noun"]).adjectives.transform(lambda words: rng.permutation(words))
    for row, borrowed in zip(rows.itertuples(), siblings, strict=True):
        palette, share, style = palettes[row.object_id], shares[row.object_id], rng.random() * repaint
        noun, suffix = row.category if rng.random() < 0.3 else row.noun, ""
        others = [word for word in row.adjectives if word not in named_colors() and rng.random() < 0.4]
        if rng.random() < borrow:
            others = [word for word in borrowed if word not in named_colors() and word not in materials]
        if style < 0.15:  # the caption as it is
            noun, words, text = row.noun, list(row.adjectives), row.caption
        elif style < 0.25:  # without its colours
            words, text = others, caption(others, noun).removeprefix("a " if rng.random() < 0.3 else "")
        elif style < 0.35 and (donor := next(donors.get(row.category, iter([])), None)):  # in another's material
            words, palette = [word for word in donor.adjectives if word in materials], palettes[donor.object_id]
            text, palette = caption(words, noun), palette[[BODY, BODY]] if set(words) & set(WOODS) else palette
        else:  # in one new colour, or two
            two = bool(style > 0.68 and share[SUPPORT] > 0.01)
            colors, palette = repainted(palette, share, two, rng)
            words, text, suffix = [*colors, *others], wording(colors, others, noun, rng), " on legs" * two
        words = [word.replace("grey", "gray") for word in words]
        if not held_out(words, noun):
            plain = [word for word in words if word not in named_colors() and word not in materials]
            pairs.append(Pair(row.object_id, palette, text, caption(plain, noun) + suffix))
    return pairs
