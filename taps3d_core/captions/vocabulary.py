"""The words that captions are made of (Sec. 3.3, step 1)."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
import torch
from nltk.tag import UnigramTagger
from pydantic import NonNegativeInt
from torch.nn import functional as F

from taps3d_core.captions.colors import named_colors
from taps3d_core.captions.phrases import caption
from taps3d_core.clip.model import Clip
from taps3d_core.runtime.config import Config

# Examples of each kind of adjective. A token takes the kind of the examples that CLIP finds it most like.
EXAMPLES = {
    "material": "wooden metal leather glass plastic fabric velvet steel marble wicker oak chrome upholstered padded "
    "striped checkered glossy matte",
    "shape": "round square rectangular oval curved angular boxy tall low long wide narrow slim chunky compact flat "
    "tapered armless",
    "style": "modern classic vintage rustic sporty sleek elegant simple ornate minimalist industrial futuristic rugged "
    "plush sturdy",
    "color": "red green blue yellow black white grey pale dark colorful hazel",
    "not looks": "first second fifth other several single possible similar current late favorite famous legendary "
    "gorgeous nice bad huge small little big periodic septic medical nasal social political cultural historical rural "
    "agricultural technological mechanical removable biodegradable sticky lateral axial rear aerial eastern slow "
    "intermediate partial obsolete expensive happy",
}
# Likewise for nouns: those more like the first examples than the second name things.
THINGS = (
    "chair table lamp bed sofa car truck bicycle bottle cup vase door window tree plant television refrigerator toilet "
    "sink guitar shoe hat sword house dog horse robot airplane boat book clock cabinet shelf ladder hammer apple",
    "object shape material model design furniture seating equipment item product rendering render geometry symbol icon "
    "texture surface structure component element version idea quality assembly construction installation plaster "
    "polymer wood metal decoration decor silhouette thing piece",
)
FOUND_NOUNS = (
    8  # at least; more, until they are the best nouns of this share of a category, or of all unsorted objects:
)
NAMED_SHARE = 0.8
# CLIP finds these in any rendering, and they name nothing.
VAGUE = {"object", "shape", "material", "model", "design", "furniture", "seating", "equipment", "item", "product"}


class VocabConfig(Config):
    curated: bool
    adjectives: NonNegativeInt
    add: list[str]
    ban: list[str]
    nouns: dict[str, list[str]]


def tagged_tokens(clip: Clip) -> dict[str, str | None]:
    """The part of speech of each whole word among CLIP's tokens. TextBlob's lexicon spares NLTK a download."""
    lexicon = (files("textblob") / "en" / "en-lexicon.txt").read_text("utf-8")
    entries = (line.split() for line in lexicon.splitlines() if not line.startswith(";;;"))
    tagger = UnigramTagger(model={entry[0]: entry[1] for entry in entries if len(entry) > 1})
    words = [token.removesuffix("</w>") for token in clip.tokenizer.encoder if token.endswith("</w>")]
    return dict(tagger.tag([word for word in words if word.isascii() and word.isalpha() and len(word) > 2]))


def choose_adjectives(clip: Clip, tags: dict[str, str | None], config: VocabConfig) -> dict[str, str]:
    """Each adjective's kind: the examples, the tagged tokens most like them, colour names, and the user's words."""
    examples = {word: kind for kind, words in EXAMPLES.items() for word in words.split()}
    tagged = [word for word, tag in tags.items() if tag == "JJ"]
    if not config.curated:  # the paper's vocabulary, which knows no kinds
        return dict.fromkeys([*tagged, *config.add], "style")
    words = list(dict.fromkeys([*examples, *tagged, *config.add]))
    embeddings = clip.texts([caption([word], "object") for word in words])
    embeddings = F.normalize(embeddings - embeddings.mean(0))
    likeness = (embeddings @ embeddings[: len(examples)].T).split(
        [len(group.split()) for group in EXAMPLES.values()], 1
    )
    scores = torch.stack([group.topk(2).values.mean(1) for group in likeness], 1)
    looks, kind = scores[:, :3].max(1)
    kinds = {word: examples.get(word, list(EXAMPLES)[index]) for word, index in zip(words, kind.tolist(), strict=True)}
    margin = (2 * looks - scores[:, 3:].amax(1))[len(examples) :]
    found = [words[len(examples) + index] for index in margin.argsort(descending=True)[: config.adjectives].tolist()]
    chosen = {word: kinds[word] for word in [*examples, *found] if kinds[word] not in ("color", "not looks")}
    chosen |= {word: list(EXAMPLES)[kind[words.index(word)]] for word in config.add}
    # A colour word is kept only if its colour is known, so that it can be checked against the mesh.
    return chosen | {word: "color" for word in named_colors() if word in tags or word in config.add}


class Nouns:
    """CLIP's nouns, with how much each is the name of a thing."""

    def __init__(self, clip: Clip, tags: dict[str, str | None]) -> None:
        self.clip = clip
        unfit = {*named_colors(), *VAGUE}
        self.words = [word for word, tag in tags.items() if tag == "NN" and word not in unfit]
        self.texts = self._embed(self.words)
        centred, *examples = (
            F.normalize(texts - self.texts.mean(0)) for texts in (self.texts, *(self._embed(x.split()) for x in THINGS))
        )
        concrete, abstract = ((centred @ group.T).topk(3).values.mean(1) for group in examples)
        self.concreteness = concrete - abstract

    def find(self, category: str, images: torch.Tensor) -> list[str]:
        """Those that best suit a category's name and its objects [N, D]."""
        scores = images @ self.texts.T + 0.1 * self.concreteness
        if category not in VAGUE:
            scores += 0.15 * self.texts @ self._embed([category])[0]
        first, second = (torch.bincount(top, minlength=len(self.words)) for top in scores.topk(2).indices.T)
        order = (first * len(images) + second).argsort(descending=True, stable=True)
        needed = int((first[order].cumsum(0) < len(images) * (1 if category in VAGUE else NAMED_SHARE)).sum()) + 1
        return [self.words[index] for index in order[: max(needed, FOUND_NOUNS)] if first[index] + second[index]]

    def _embed(self, nouns: list[str]) -> torch.Tensor:
        return self.clip.texts([f"a photo of {caption([], noun)}" for noun in nouns])


def build_vocabulary(clip: Clip, objects: pd.DataFrame, taxonomy: pd.DataFrame, config: VocabConfig) -> pd.DataFrame:
    """`word`, `kind` and, for nouns, `category`, given objects with their `embedding` and any nouns of the source."""
    tags = tagged_tokens(clip)
    all_nouns = cache(lambda: Nouns(clip, tags))
    rows: list[tuple[str, str, str | None]] = [
        (word, kind, None) for word, kind in choose_adjectives(clip, tags, config).items() if word not in config.ban
    ]
    for category, group in objects.groupby("category"):
        name, seen = str(category), group.embedding[group.split == "train"]
        nouns = config.nouns.get(name, list(taxonomy.noun[taxonomy.category == name]) or None)
        if nouns is None and len(seen):
            found = all_nouns().find(name, torch.tensor(np.stack(seen), device=clip.device))
            nouns = found if name in VAGUE else [name, *found]
        nouns = [noun for noun in dict.fromkeys(nouns or []) if noun not in config.ban]
        rows += [(noun, "noun", name) for noun in nouns or [name]]
    return pd.DataFrame(rows, columns=["word", "kind", "category"])
