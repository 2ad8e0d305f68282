"""The words that captions are made of (Sec. 3.3, step 1)."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from taps3d_core.captions import things
from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import OUTLINES, caption, is_feature
from taps3d_core.captions.speech import parts_of_speech
from taps3d_core.clip.model import Clip
from taps3d_core.clip.siglip import Siglip
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.tables import UNSORTED

LEGS = {3: "with three legs", 4: "with four legs", 6: "with six legs"}
ADJECTIVES = {
    "color": BASIC,
    "shape": ("tall", "low", "wide", "narrow", "long", "short", *OUTLINES),
    "material": ("wooden", "metal", "leather", "marble", "fabric", "wicker"),
    "pattern": ("striped", "checked", "dotted"),
    "feature": tuple(LEGS.values()),
}
RECOGNISED = 5  # a name that the list lacks is a thing's if it is among this many best nouns for half its objects


class VocabConfig(Config):
    add: list[str]
    ban: list[str]
    nouns: dict[str, list[str]]


def tagged_tokens(clip: Clip) -> dict[str, str | None]:
    """The part of speech of each whole word among CLIP's tokens."""
    words = [token.removesuffix("</w>") for token in clip.tokenizer.encoder if token.endswith("</w>")]
    return {word: parts_of_speech().get(word) for word in words if word.isascii() and word.isalpha() and len(word) > 2}


def logits(model: Siglip, objects: pd.DataFrame, phrases: Sequence[str]) -> np.ndarray:
    """How well each phrase suits each object [N, phrases], in natural logarithms of odds, up to a constant."""
    texts = model.texts([f"a 3d model of {phrase}" for phrase in phrases]).cpu().numpy()
    return model.scale * np.stack(objects.embedding) @ texts.T


def noun_logits(model: Siglip, objects: pd.DataFrame, nouns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(logits(model, objects, [caption([], noun) for noun in nouns]), objects.index, list(nouns))


def listed_nouns(category: str) -> list[str]:
    """The kinds of what a category is named for, such as "chairs" or "doors and windows". The broadest comes first."""
    heads = [things.head_noun(name) for name in re.split(r"\band\b|&|,", category)]
    return [kind for head in heads if head for kind in things.with_kinds(head)]


def category_nouns(model: Siglip, category: str, objects: pd.DataFrame) -> list[str]:
    """Kinds of the category; or just its name; or, where that is a heading such as "kitchen", every noun."""
    if kinds := listed_nouns(category):
        return kinds
    every = [noun for noun in things.all_nouns() if noun not in things.broad()]
    if category == UNSORTED:
        return every
    if objects.empty:
        return [category]
    scores = noun_logits(model, objects, [category, *every])
    return [category] if scores.rank(axis=1, ascending=False)[category].median() <= RECOGNISED else every


def with_and_without(part: str) -> list[str]:
    return [f"with {part}", f"without {part}"]


def build_vocabulary(
    model: Clip | Siglip, objects: pd.DataFrame, taxonomy: pd.DataFrame, config: VocabConfig
) -> pd.DataFrame:
    """`word`, `kind` and, for nouns and their parts, `category`, given objects with their `embedding`.

    The paper's recipe takes every token that is tagged as an adjective, and knows no kinds of them.
    """
    if isinstance(model, Clip):
        kinds = dict.fromkeys([word for word, tag in tagged_tokens(model).items() if tag == "JJ"] + config.add, "style")
    else:
        kinds = {word: kind for kind, words in ADJECTIVES.items() for word in words}
        for word in config.add:
            if is_feature(word):
                kinds |= dict.fromkeys(with_and_without(word.partition(" ")[2]), "feature")
            else:
                kinds.setdefault(word, "style")
    rows: list[tuple[str, str, str | None]] = [(word, kind, None) for word, kind in kinds.items()]
    for category, group in objects.groupby("category"):
        name = str(category)
        nouns = config.nouns.get(name, list(taxonomy.noun[taxonomy.category == name]) or None)
        if nouns is None:
            seen = group[group.split == "train"]
            nouns = listed_nouns(name) if isinstance(model, Clip) else category_nouns(model, name, seen)
        nouns = [noun for noun in nouns if noun not in config.ban] or [name]
        rows += [(noun, "noun", name) for noun in nouns]
        if isinstance(model, Siglip):
            parts = [part for noun in [name, *nouns] for part in things.parts_of(things.head_noun(noun) or noun)]
            rows += [(term, "feature", name) for part in parts for term in with_and_without(part)]
    table = pd.DataFrame(dict.fromkeys(rows).keys(), columns=["word", "kind", "category"])
    return table[(table.kind == "noun") | ~table.word.isin(config.ban)]
