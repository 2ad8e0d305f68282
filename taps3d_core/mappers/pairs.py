"""(text, code) pairs for the warm start: the pseudo captions, and copies that were changed to make a word true.

A stretched copy teaches "tall", a patterned one "striped", and a repainted one a colour and the name of a part.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import torch

from taps3d_core.captions.colors import BASIC, named_colors
from taps3d_core.captions.phrases import held_out, held_out_rows, is_feature, withholds
from taps3d_core.captions.retrieval import WOODS
from taps3d_core.geometry.cloud import nearest_outlines
from taps3d_core.mappers.parts import Parts
from taps3d_core.mappers.proportions import PROPORTIONS, stretch_for
from taps3d_core.mappers.repainting import Paintbox, painted_shapes, swapped
from taps3d_core.models.box import FRAME_DIM, scale_of, sides
from taps3d_core.prompts.wording import GLUE, one_of, tokens, wording
from taps3d_core.runtime.tables import UNSORTED
from taps3d_core.scan.paints import BODY, SUPPORT

TEMPERATURE = 0.012  # of the softmax that draws among an object's captions by score
LIKE_SHAPES = 5
COMMON = 0.1  # the share of a category's captions under which a feature is rare
AS_IT_IS, OWN_PAINTS, STRETCHED = 0.1, 0.18, 0.3  # shares of the pairs


@dataclass(frozen=True)
class Pair:
    object_id: str
    category: str
    noun: str
    text: str
    paints: np.ndarray  # [K, PAINT_DIM]
    factors: np.ndarray  # [3], by which the shape is stretched
    needs: int  # the marks of the features that it names, or -1 if it names a small part that only the host has
    reserved: bool  # whether it holds two words that training must never see together


def trainable(captions: pd.DataFrame) -> pd.DataFrame:
    """The train split's captions, less those with a reserved word pair, each with its `chance` among its object's."""
    captions = captions[(captions.split == "train") & ~held_out_rows(captions)]
    odds = np.exp((captions.score - captions.groupby("object_id").score.transform("max")).astype(float) / TEMPERATURE)
    return captions.assign(chance=odds / odds.groupby(captions.object_id).transform("sum"))


def draw_captions(captions: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    return captions.iloc[rng.choice(len(captions), count, p=captions.chance / captions.chance.sum())]


def favouring_rare_features(captions: pd.DataFrame) -> pd.DataFrame:
    """With a greater `chance` for captions that name a feature which few of their category's do, such as a spoiler."""
    terms = captions.explode("adjectives").dropna(subset="adjectives")
    terms = terms[terms.adjectives.map(is_feature).astype(bool)]
    totals = captions.groupby("category").chance.transform("sum").reindex(terms.index)
    shares = terms.groupby(["category", "adjectives"]).chance.transform("sum") / totals
    gains = (COMMON / shares).clip(1, 3).groupby(level=0).max()
    return captions.assign(chance=captions.chance * gains.reindex(captions.index, fill_value=1))


def like_shapes(shapes: pd.DataFrame) -> dict[str, list[str]]:
    """For each object, itself and the few of its category whose forms are nearest."""
    found: dict[str, list[str]] = {}
    for _, group in shapes.groupby("category"):
        forms = np.stack(group.code)[:, :-FRAME_DIM]
        nearest = group.object_id.to_numpy()[nearest_outlines(forms, forms, LIKE_SHAPES)]
        found.update(zip(group.object_id, nearest.tolist(), strict=True))
    return found


class PairMaker:
    """Draws pairs from `trainable` captions, given each adjective's kind, and the shapes' codes and parts."""

    def __init__(
        self,
        captions: pd.DataFrame,
        kinds: Mapping[str, str],
        shapes: pd.DataFrame,
        parts: Mapping[str, Parts],
        rng: np.random.Generator,
    ) -> None:
        self.captions, self.parts, self.rng, self.withholds = captions, parts, rng, withholds(captions)
        self.painted, self.alike = painted_shapes(shapes), like_shapes(shapes)
        codes = torch.tensor(np.stack(shapes.code))
        self.sides = dict(zip(shapes.object_id, sides(codes).numpy(), strict=True))
        extents = pd.DataFrame((sides(codes) * scale_of(codes)[:, None]).numpy()).groupby(shapes.category.to_numpy())
        standings = (extents.rank() - 0.5) / extents.transform("count")
        self.standings = dict(zip(shapes.object_id, standings.to_numpy(), strict=True))
        self.textures = {word for word, kind in kinds.items() if kind in ("pattern", "material")}
        self.surface = self.textures | {word for word, kind in kinds.items() if kind == "color"}
        said = captions.explode("adjectives").groupby("adjectives").object_id.unique()
        self._bits = {term: 1 << place % 62 for place, term in enumerate(filter(is_feature, said.index))}
        self.marks = dict.fromkeys(shapes.object_id, 0)
        self.marks |= captions.groupby("object_id").adjectives.apply(lambda own: self._marks(chain(*own))).to_dict()
        materials = [word for word in said.index if kinds.get(word) == "material"]
        donors = {word: [self.painted[name] for name in said[word]] for word in materials}
        self.part_names = {name for own in parts.values() for name in own.named}
        nouns = {*tokens(" ".join({*captions.noun, *captions.category, *self.part_names}))}
        self.paintbox = Paintbox(list(self.painted.values()), donors, nouns | PROPORTIONS, rng)
        self.looks = {*tokens(" ".join([*self.surface, *self.paintbox.words]))} - nouns - GLUE

    def draw(self, count: int, change: bool) -> Iterator[Pair]:
        """Unless shapes may `change`, only the captions as they are."""
        captions = favouring_rare_features(self.captions) if change else self.captions
        for row in draw_captions(captions, count, self.rng).itertuples():
            # A shape's own markings would teach "wooden" or "striped" to mean whatever markings a shape has.
            as_it_is = not change or (self.rng.random() < AS_IT_IS and self.textures.isdisjoint(row.adjectives))
            yield self._as_it_is(row) if as_it_is else self._changed(row)

    def colorless(self, text: str) -> str:
        return " ".join(word for word in tokens(text) if word not in self.looks)

    def _marks(self, terms: Iterable[str]) -> int:
        """A bit for each of the terms that is a feature, such as "with arms"."""
        return sum({self._bits.get(term, 0) for term in terms})

    def _as_it_is(self, row: Any) -> Pair:
        paints, needs = self.painted[row.object_id].paints, self._marks(row.adjectives)
        return Pair(row.object_id, row.category, row.noun, row.caption, paints, np.ones(3, np.float32), needs, False)

    def _changed(self, row: Any) -> Pair:
        rng, shape, factors = self.rng, self.painted[row.object_id], np.ones(3, np.float32)
        noun = row.category if rng.random() < 0.35 and row.category != UNSORTED else row.noun
        true = [word for word in row.adjectives if word not in self.surface and word not in named_colors()]
        others = [word for word in true if rng.random() < (0.8 if is_feature(word) else 0.5)]
        if rng.random() < STRETCHED and not PROPORTIONS.intersection(true):
            x, _, z = own = self.sides[row.object_id]
            even = 0.87 < x / z < 1.15 and abs(shape.places[BODY, 1]) < 0.025
            words, factors = stretch_for(own, self.standings[row.object_id], even, rng)
            others = [*words, *others]
        paints, looks, parts = self._repainted(row.object_id) if rng.random() > OWN_PAINTS else (shape.paints, [], [])
        accents = [name for name, slot in self.parts[row.object_id].named.items() if slot > SUPPORT]
        if accents and not parts and rng.random() < 0.1:  # "a rock with moss", in its own colour
            others.append(one_of(["with {}", "{}"], rng).format(one_of(accents, rng)))
        if not (looks or parts or others) and rng.random() < 0.3:
            paints = swapped(shape, self.painted[one_of(self.alike[row.object_id], rng)])
        terms = [
            word
            for word in (*others, *looks, *(word for look, _ in parts for word in look.split(" and ")))
            if word != "and"
        ]
        reserved = self.withholds and held_out(terms, noun)
        text = wording(looks, others, noun, parts, rng)
        needs = -1 if {*tokens(text)} & {*accents} else self._marks(others)
        return Pair(row.object_id, row.category, noun, text, paints, factors, needs, reserved)

    def _repainted(self, object_id: str) -> tuple[np.ndarray, list[str], list[tuple[str, str]]]:
        """New paints, the words for the whole's look, and the look and name of each part that has its own."""
        rng, shape, own = self.rng, self.painted[object_id], self.parts[object_id]
        paints, taken, parts = shape.paints.copy(), np.zeros(len(shape.paints), bool), []
        # Few shapes have a given accent, so those come up more often.
        slots = sorted(set(own.named.values()), key=lambda slot: rng.random() / (3 if slot > SUPPORT else 1))
        slots = slots[: rng.choice(3, p=[0.42, 0.36, 0.22])]
        for slot in slots:
            covered = own.lone.copy() if slot == BODY and own.lone[BODY] else np.zeros_like(taken)
            covered[[SUPPORT, *slots]], covered[slot] = False, True
            name = one_of([name for name in own.named if own.named[name] == slot], rng)
            parts.append((" ".join(self.paintbox.paint(paints, shape, covered)), name))
            taken |= covered
        if parts and ((own.lone & ~taken) @ shape.shares < 0.5 * own.lone @ shape.shares or rng.random() < 0.25):
            return paints, [], parts
        looks = self.paintbox.paint(paints, shape, own.lone & ~taken)
        rest = shape.shares * ~own.lone
        if (
            not parts and looks[0] in BASIC and len(looks) == 1 and rest.max() > 0.05 and rng.random() < 0.15
        ):  # "a red and white car"
            looks += ["and", self.paintbox.color(paints, shape, rest == rest.max())]
        elif not parts and set(looks) & set(WOODS):  # people mean all of it
            paints[(shape.shares > 0.1) | (np.arange(len(paints)) == SUPPORT)] = paints[own.lone.argmax()]
        return paints, looks, parts
