"""The words that captions are made of (Sec. 3.3, step 1)."""

from importlib.resources import files

import numpy as np
import pandas as pd
import torch
from nltk.tag import UnigramTagger
from pydantic import NonNegativeInt
from torch.nn import functional as F

from taps3d_core.config import Config
from taps3d_core.text.clip import Clip
from taps3d_core.text.colors import named_colors
from taps3d_core.text.phrases import caption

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
FOUND_NOUNS = 8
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


def find_nouns(clip: Clip, tags: dict[str, str | None], category: str, images: torch.Tensor) -> list[str]:
    """The nouns among CLIP's tokens that best suit a category's name and its objects [N, D]."""
    nouns = [word for word, tag in tags.items() if tag == "NN" and word not in named_colors() and word not in VAGUE]
    texts = clip.texts([f"a photo of {caption([], noun)}" for noun in [category, *nouns]])
    scores = images @ texts[1:].T + 0.15 * texts[1:] @ texts[0]
    votes = torch.bincount(scores.topk(2).indices.flatten(), minlength=len(nouns))
    best = votes.argsort(descending=True, stable=True)[:FOUND_NOUNS]
    return [nouns[index] for index in best if votes[index] > 0]


def build_vocabulary(clip: Clip, objects: pd.DataFrame, taxonomy: pd.DataFrame, config: VocabConfig) -> pd.DataFrame:
    """`word`, `kind` and, for nouns, `category`, given objects with their `embedding` and any nouns of the source."""
    tags = tagged_tokens(clip)
    rows: list[tuple[str, str, str | None]] = [
        (word, kind, None) for word, kind in choose_adjectives(clip, tags, config).items() if word not in config.ban
    ]
    for category, group in objects.groupby("category"):
        name, seen = str(category), group.embedding[group.split == "train"]
        nouns = config.nouns.get(name, list(taxonomy.noun[taxonomy.category == name]) or None)
        if nouns is None and len(seen):
            found = find_nouns(clip, tags, name, torch.tensor(np.stack(seen), device=clip.device))
            nouns = found if name in VAGUE else [name, *found]
        nouns = [noun for noun in dict.fromkeys(nouns or []) if noun not in config.ban]
        rows += [(noun, "noun", name) for noun in nouns or [name]]
    return pd.DataFrame(rows, columns=["word", "kind", "category"])
