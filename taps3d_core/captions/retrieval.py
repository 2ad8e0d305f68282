"""The nouns and adjectives that suit each object (Sec. 3.3, step 2)."""

from collections.abc import Iterator

import pandas as pd
from pydantic import PositiveInt

from taps3d_core.captions import adjectives, features
from taps3d_core.captions.labels import read_labels
from taps3d_core.captions.nouns import choose_nouns, named_nouns
from taps3d_core.captions.paper import top_words
from taps3d_core.captions.phrases import words_of
from taps3d_core.captions.vocabulary import ADJECTIVES
from taps3d_core.clip.model import Clip
from taps3d_core.clip.siglip import Siglip
from taps3d_core.runtime.config import Config

WOODS = ["wooden", "oak"]
LABEL_COLUMNS = ("name", "caption")
BROADER = 0.3  # the score of each broader noun, against the one below it


class RetrieveConfig(Config):
    top_nouns: PositiveInt
    top_adjectives: PositiveInt
    names: bool
    labels: str | None


def retrieve_words(
    model: Clip | Siglip, objects: pd.DataFrame, vocabulary: pd.DataFrame, config: RetrieveConfig
) -> pd.DataFrame:
    """A row a retrieved word: `object_id`, `word`, `kind` and `score`, an object's best of a kind first.

    Besides the vocabulary's kinds, "support" is the colour of what it stands on, "name" a noun that came from its
    name, and "caption" one of the user's that the views bear out.

    Args:
        objects: with each one's `embedding`, and for SigLIP the columns of `measure_table`.
    """
    labels = read_labels(config.labels, objects.object_id, LABEL_COLUMNS)
    given = labels.assign(name=labels.name.where(labels.name != "", labels.caption)).groupby("object_id").name.first()
    own = objects.name.fillna("") if config.names and "name" in objects else ""
    objects = objects.assign(name=objects.object_id.map(given).astype(object).fillna(own))
    rows: list[tuple] = []
    for category, group in objects.groupby("category"):
        words = vocabulary[vocabulary.category.isna() | (vocabulary.category == category)]
        nouns, others = words[words.kind == "noun"], words[words.kind != "noun"].drop_duplicates("word")
        if isinstance(model, Clip):
            rows += top_words(model, group, nouns, config.top_nouns)
            rows += top_words(model, group, others, config.top_adjectives)
        else:
            rows += _checked_words(model, group, list(nouns.word), others.set_index("word").kind, config)
    believed = {object_id for object_id, _, kind, _ in rows if kind == "name"}
    for object_id, name, text in labels.itertuples(index=False):
        if object_id not in believed:
            cause = "the views do not bear it out" if named_nouns(name or text) else "it names no known thing"
            print(f"{config.labels}: {name or text!r} is not used for {object_id}, since {cause}")
        elif text:
            rows.append((object_id, text, "caption", 1.0))
    return pd.DataFrame(rows, columns=["object_id", "word", "kind", "score"])


def _checked_words(
    model: Siglip, group: pd.DataFrame, nouns: list[str], kinds: pd.Series, config: RetrieveConfig
) -> Iterator[tuple]:
    group = group.join(choose_nouns(model, group, nouns))
    group["noun"] = group.nouns.str[0]
    usual = {word for words in ADJECTIVES.values() for word in words}
    added = kinds[~kinds.index.isin(usual)]
    parts = [term.removeprefix("with ") for term in added.index if term.startswith("with ")]
    tables = [
        adjectives.colors(model, group),
        adjectives.proportions(group),
        adjectives.outlines(group),
        (patterns := adjectives.patterns(model, group)),
        adjectives.materials(model, group).mul(~patterns.any(axis=1), axis=0),
        adjectives.standing_out(model, group, list(added.index[added != "feature"])),
        features.legs(model, group),
        features.parts(model, group, parts),
    ]
    table, bases = pd.concat(tables, axis=1), adjectives.color_shares(group, "base")
    table = table.loc[:, table.columns.isin(kinds.index)].astype(float)
    for index, item in group.iterrows():
        for place, noun in enumerate(item.nouns[: config.top_nouns]):
            yield item.object_id, noun, "noun", BROADER**place
        if item.named:
            yield item.object_id, item.nouns[-1], "name", 1.0
        scores = table.loc[index][(table.loc[index] > 0) & ~table.columns.isin(words_of(item.noun))]
        for word, score in scores.nlargest(config.top_adjectives).items():
            yield item.object_id, word, kinds[word], score
        if (base := bases.loc[index]).max() > 0.6 and base.idxmax() in kinds.index.difference(scores.index):
            yield item.object_id, base.idxmax(), "support", base.max()
