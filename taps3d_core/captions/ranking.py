"""Candidate sentences from each object's words, reranked by CLIP (Sec. 3.3, steps 3 and 4)."""

from itertools import combinations, product
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from taps3d_core.captions.phrases import KINDS, caption, part_caption
from taps3d_core.captions.retrieval import WOODS, centered
from taps3d_core.clip.model import Clip
from taps3d_core.runtime.config import Config

GENERAL_PARTS = ["body", "base"]
COLUMNS = ["object_id", "category", "split", "rank", "caption", "noun", "adjectives", "score"]


class CaptionConfig(Config):
    per_object: PositiveInt
    centering: float = Field(ge=0, le=1)
    noun_weight: NonNegativeFloat
    color_bonus: NonNegativeFloat
    parts: dict[str, Annotated[list[str], Field(min_length=2, max_length=2)]]


class Candidate(NamedTuple):
    caption: str
    noun: str
    adjectives: list[str]


def candidates(words: pd.DataFrame, parts: list[str]) -> list[Candidate]:
    """Every "a {adjective} {noun}" with one adjective or two that can both hold, and one caption that names parts."""
    of = {kind: list(words.word[words.kind == kind]) for kind in (*KINDS, "noun", "support")}
    singles = [(word,) for kind in KINDS for word in of[kind]]
    clashing = {*combinations(of["color"], 2), *combinations(of["material"], 2)}
    pairs = [a + b for a, b in combinations(singles, 2) if a + b not in clashing]
    found = [
        Candidate(caption(adjectives, noun), noun, list(adjectives))
        for adjectives, noun in product(singles + pairs, of["noun"])
        if not set(adjectives) & set(noun.split())
    ]
    if of["support"] and of["color"]:
        colors = [of["color"][0], of["support"][0]]
        found.append(Candidate(part_caption(colors, of["noun"][0], parts), of["noun"][0], colors))
    return found


def bonuses(found: list[Candidate], words: pd.DataFrame, config: CaptionConfig) -> np.ndarray:
    """What retrieval knows better than one CLIP score does: the shape's noun, and the mesh's own colour and wood."""
    nouns = words[words.kind == "noun"].set_index("word").score.to_dict()
    certain = {*words.word[words.kind == "color"][:1], WOODS[0]}
    return np.array(
        [
            config.noun_weight * nouns[noun] + config.color_bonus * len(certain.intersection(adjectives))
            for _, noun, adjectives in found
        ]
    )


def rerank(clip: Clip, objects: pd.DataFrame, words: pd.DataFrame, config: CaptionConfig) -> pd.DataFrame:
    """The caption table: each object's best candidates, from rank 1, given objects with their `embedding`."""
    by_object, rows = dict(iter(words.groupby("object_id"))), []
    for category, group in objects.groupby("category"):
        parts = config.parts.get(str(category), GENERAL_PARTS)
        options = [candidates(by_object[object_id], parts) for object_id in group.object_id]
        index = {text: row for row, text in enumerate({option.caption: None for found in options for option in found})}
        texts = clip.texts(list(index)).cpu().numpy()
        for item, found, image in zip(group.itertuples(), options, centered(group, config.centering), strict=True):
            scores = texts[[index[option.caption] for option in found]] @ image
            scores += bonuses(found, by_object[item.object_id], config)
            for rank, best in enumerate(np.argsort(-scores, kind="stable")[: config.per_object], 1):
                rows.append((item.object_id, category, item.split, rank, *found[best], scores[best]))
    return pd.DataFrame(rows, columns=COLUMNS)
