"""Steps 2 and 4 of Sec. 3.3 as the paper has them: CLIP retrieves bare words, and ranks their sentences."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd

from taps3d_core.captions.phrases import Candidate, caption
from taps3d_core.clip.model import Clip


def top_words(clip: Clip, objects: pd.DataFrame, words: pd.DataFrame, count: int) -> Iterator[tuple]:
    """Each object's id with each of its `count` nearest words, that word's kind and its cosine."""
    table = np.stack(objects.embedding) @ clip.texts(list(words.word)).cpu().numpy().T
    for object_id, scores in zip(objects.object_id, table, strict=True):
        for best in np.argsort(-scores, kind="stable")[:count]:
            yield object_id, words.word.iloc[best], words.kind.iloc[best], scores[best]


def sentences(words: pd.DataFrame) -> list[Candidate]:
    """Every "a {adjective} {noun}" of one object's words, with one adjective or two."""
    nouns, adjectives = (list(words.word[chosen]) for chosen in (words.kind == "noun", words.kind == "style"))
    return [
        Candidate(caption(chosen, noun), noun, list(chosen))
        for chosen, noun in product([*combinations(adjectives, 1), *combinations(adjectives, 2)], nouns)
        if not set(chosen) & set(noun.split())
    ]


def scored_sentences(clip: Clip, objects: pd.DataFrame, words: dict[str, pd.DataFrame]) -> Iterator[list[Candidate]]:
    """Each object's sentences, with their cosines to its views."""
    options = [sentences(words[object_id]) for object_id in objects.object_id]
    index = {text: row for row, text in enumerate({option.caption: None for found in options for option in found})}
    texts = clip.texts(list(index)).cpu().numpy()
    for found, image in zip(options, objects.embedding, strict=True):
        yield [option._replace(score=float(texts[index[option.caption]] @ image)) for option in found]
