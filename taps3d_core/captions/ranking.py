"""Sentences from each object's words, and the best of them (Sec. 3.3, steps 3 and 4)."""

from itertools import combinations
from math import log
from typing import Annotated

import pandas as pd
from pydantic import Field, PositiveInt

from taps3d_core.captions.labels import read_labels, understood
from taps3d_core.captions.paper import scored_sentences
from taps3d_core.captions.phrases import KINDS, Candidate, caption, part_caption, words_of
from taps3d_core.clip.model import Clip
from taps3d_core.clip.siglip import Siglip
from taps3d_core.runtime.config import Config

COLUMNS = ["object_id", "category", "split", "rank", "caption", "noun", "adjectives", "score", "origin"]
MOST_TERMS = 3
UNIT = 0.012  # a caption that should be drawn e times less often scores this much less, much as CLIP's cosines do


class CaptionConfig(Config):
    per_object: PositiveInt
    withhold: bool
    corrections: str | None
    parts: dict[str, Annotated[list[str], Field(min_length=2, max_length=2)]]


def true_sentences(nouns: dict[str, float], terms: dict[str, float]) -> list[Candidate]:
    """Each noun with up to MOST_TERMS of the terms, given their confidences. The terms come in a caption's order.

    All are true, so the fullest and surest leads, and those of each length then take turns.
    """
    found = []
    for noun, weight in nouns.items():
        for length in range(MOST_TERMS + 1):
            options = combinations([term for term in terms if term not in words_of(noun)], length)
            for turn, chosen in enumerate(sorted(options, key=lambda chosen: -sum(map(terms.__getitem__, chosen))), 1):
                score = UNIT * log(weight * (1 + length) / (1 + MOST_TERMS) / turn)
                found.append(Candidate(caption(chosen, noun), noun, list(chosen), score))
    return found


def candidates(words: pd.DataFrame, parts: list[str] | None) -> list[Candidate]:
    """The `true_sentences` of one object's words, and one that gives the colours of its `parts`."""
    of = {kind: words[words.kind == kind].set_index("word").score.to_dict() for kind in (*KINDS, "noun", "support")}
    found = true_sentences(of["noun"], {word: score for kind in KINDS for word, score in of[kind].items()})
    if parts and of["color"] and of["support"]:
        body, support, noun = (next(iter(of[kind])) for kind in ("color", "support", "noun"))
        found.append(Candidate(part_caption([body, support], noun, parts), noun, [body, support], -UNIT))
    return found


def corrected(texts: list[str], adjectives: list[str]) -> list[Candidate]:
    """A user's captions, and then shorter ones that say no more than they do."""
    own = [understood(text, adjectives) for text in texts]
    return own + [short for one in own for short in true_sentences({one.noun: 0.5}, dict.fromkeys(one.adjectives, 1.0))]


def rerank(
    model: Clip | Siglip, objects: pd.DataFrame, vocabulary: pd.DataFrame, words: pd.DataFrame, config: CaptionConfig
) -> pd.DataFrame:
    """The caption table: each object's best candidates, from rank 1, given objects with their `embedding`."""
    corrections = (
        read_labels(config.corrections, objects.object_id, ("caption",)).groupby("object_id").caption.agg(list)
    )
    adjectives = list(dict.fromkeys(word for kind in KINDS for word in vocabulary.word[vocabulary.kind == kind]))
    by_object, rows = {str(name): own for name, own in words.groupby("object_id")}, []
    for category, group in objects.groupby("category"):
        options = (
            scored_sentences(model, group, by_object)
            if isinstance(model, Clip)
            else (candidates(by_object[name], config.parts.get(str(category))) for name in group.object_id)
        )
        for name, split, found in zip(group.object_id, group.split, options, strict=True):
            own = by_object[name]
            named = list(own.word[own.kind == "name"])
            found = [understood(text, adjectives, named[0]) for text in own.word[own.kind == "caption"]] + found
            origin = "name" if named else "views"
            if name in corrections:
                found, origin = corrected(corrections[name], adjectives), "correction"
            best: dict[str, Candidate] = {}
            for option in sorted(found, key=lambda option: -option.score):
                best.setdefault(option.caption, option)
            kept = list(best.values())[: config.per_object]
            rows += [(name, category, split, rank, *option, origin) for rank, option in enumerate(kept, 1)]
    return pd.DataFrame(rows, columns=COLUMNS).assign(withhold=config.withhold)
