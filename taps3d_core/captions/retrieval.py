"""The nouns and adjectives that suit each object (Sec. 3.3, step 2)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from scipy.special import softmax

from taps3d_core.captions.colors import BASIC, color_words, named_colors, oklab
from taps3d_core.captions.phrases import caption
from taps3d_core.clip.model import Clip
from taps3d_core.geometry.cloud import nearest_outlines
from taps3d_core.runtime.config import Config

MATERIAL_SHARE = 0.1
WOODS = ["wooden", "oak"]
GRAIN, FLAT = 0.01, 0.02  # the least contrast of a grain, and the most of a flat collection that has one
FRAMES = ("{}", "a photo of {}", "a 3d model of {}", "a rendering of {}", "a low poly model of {}")


class RetrieveConfig(Config):
    top_nouns: PositiveInt
    top_adjectives: PositiveInt
    centering: float = Field(ge=0, le=1)
    neighbors: float = Field(ge=0, le=1)
    balance: float = Field(ge=0, le=1)
    check_colors: bool
    phrases: bool


def centered(objects: pd.DataFrame, amount: float) -> np.ndarray:
    """One category's embeddings [N, D], less a share of their mean over the train split.

    A word's score then says how much better it suits this object than the category's others. The paper uses none.
    """
    embeddings, train = np.stack(objects.embedding), (objects.split == "train").to_numpy()
    # The extra count shrinks the mean of a tiny category, whose objects would otherwise cancel themselves.
    return embeddings - amount * embeddings[train].sum(0) / (train.sum() + 1)


def like_shapes(objects: pd.DataFrame, embeddings: np.ndarray, share: float) -> np.ndarray:
    """Each embedding [N, D] averaged with those of the most alike training shapes, `share` of them all.

    One shape should have one noun, whatever its colour and the luck of its views.
    """
    if not share:
        return embeddings
    outlines, train = np.stack(objects.outline), (objects.split == "train").to_numpy()
    nearest = nearest_outlines(outlines, outlines[train], min(int(share * train.sum()), 32))
    return (embeddings + embeddings[train][nearest].sum(1)) / (1 + nearest.shape[1])


def without_color(objects: pd.DataFrame, embeddings: np.ndarray) -> np.ndarray:
    """Embeddings [N, D] less what the body's colour predicts, or else green things are all called "woodland"."""
    colors, train = oklab(np.stack(objects.palette)[:, 0, :3]), (objects.split == "train").to_numpy()
    centres = oklab(np.stack([named_colors()[name] for name in BASIC]))
    features = np.exp(-(((colors[:, None] - centres) / 0.15) ** 2).sum(2))
    ridge = features[train].T @ features[train] + 0.5 * np.eye(len(BASIC))
    return embeddings - features @ np.linalg.solve(ridge, features[train].T @ embeddings[train])


def clear_materials(objects: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
    """Scores [N, materials], or NaN where the word should not be used.

    Most objects show no material, so each goes only to the clearest cases. If those mostly share a colour, as steel
    ones do, the rest go too: a green table with steel legs is not a steel table.
    """
    colors, train = oklab(np.stack(objects.palette)[:, 0, :3]), (objects.split == "train").to_numpy()
    clear = scores >= np.quantile(scores[train], 1 - MATERIAL_SHARE, axis=0)
    for cases in clear.T:
        typical = np.linalg.norm((colors - np.median(colors[cases & train], 0)) * [0.4, 1, 1], axis=1) < 0.07
        if typical[cases & train].mean() >= 0.5:
            cases &= typical
    return np.where(clear, scores, np.nan)


def looks_like_wood(objects: pd.DataFrame) -> np.ndarray:
    """Whether each body [N] lies between red-brown and pale yellow, and has a grain unless the collection is flat."""
    bodies, train = np.stack(objects.palette)[:, 0], (objects.split == "train").to_numpy()
    (_, a, b), grained = oklab(bodies[:, :3]).T, bodies[:, 3] > GRAIN
    hue, flat = np.degrees(np.arctan2(b, a)), grained[train].sum() <= FLAT * train.sum()
    return (hue > 25) & (hue < 100) & (np.hypot(a, b) > 0.02) & (grained | flat)


def material_scores(objects: pd.DataFrame, embeddings: np.ndarray, texts: np.ndarray, woods: np.ndarray) -> np.ndarray:
    """As `clear_materials` for centred embeddings [N, D], except in the columns that are `woods`.

    Wood can be too common to stand out, and CLIP sees it in gray tables and brown cars. So it leads wherever the mesh
    is `woodlike` and a wood is one of CLIP's two best materials, and is used nowhere else.
    """
    scores, best = embeddings @ texts.T, np.argsort(-np.stack(objects.embedding) @ texts.T)[:, :2]
    wooden = (objects.woodlike & woods[best].any(1)).to_numpy()[:, None]
    leading = np.where(wooden, scores.max(1, keepdims=True, initial=-1), np.nan)
    return np.where(woods, leading, clear_materials(objects, scores))


def embed_nouns(clip: Clip, nouns: list[str]) -> np.ndarray:
    """[N, D], each the mean over a few ways to describe a rendering."""
    texts = clip.texts([frame.format(caption([], noun)) for noun in nouns for frame in FRAMES])
    return texts.unflatten(0, (len(nouns), -1)).mean(1).cpu().numpy()


def balanced(scores: np.ndarray, train: np.ndarray, strength: float, temperature: float = 0.005) -> np.ndarray:
    """Scores [N, nouns] with a bias for each noun, so that CLIP's favourite does not take every object.

    This is Sinkhorn's iteration on the rows marked `train`. At strength 1 the nouns would share them equally.
    """
    bias = np.zeros(scores.shape[1])
    for _ in range(50 if train.any() else 0):
        use = softmax(scores[train] / temperature + bias, axis=1).mean(0) * len(bias)
        bias = strength * (bias - np.log(use + 1e-9))
        bias -= bias.mean()
    return scores + temperature * bias


def top_adjectives(scores: pd.Series, kinds: dict[str, str], colors: list[str] | None, count: int) -> list[str]:
    """The best words by score. Given the `colors` that fit, those come first, and the other kinds then take turns."""
    ranked = scores.dropna().sort_values(ascending=False, kind="stable")
    if colors is None:
        return list(ranked.index[:count])
    kind = ranked.index.map(kinds)
    turn = ranked.groupby(kind).cumcount()[kind != "color"]
    return [*colors, *turn.sort_values(kind="stable").index][:count]


def retrieve_words(clip: Clip, objects: pd.DataFrame, vocabulary: pd.DataFrame, config: RetrieveConfig) -> pd.DataFrame:
    """A row a retrieved word: `object_id`, `word`, `kind` and `score`. The colour of a support has kind "support".

    Args:
        objects: with each one's `embedding`, `outline` and `palette` [2, 4].
    """
    groups = objects.assign(woodlike=config.check_colors and looks_like_wood(objects)).groupby("category")
    rows = [row for _, group in groups for row in _retrieve(clip, group, vocabulary, config)]
    return pd.DataFrame(rows, columns=["object_id", "word", "kind", "score"])


def _retrieve(clip: Clip, group: pd.DataFrame, vocabulary: pd.DataFrame, config: RetrieveConfig) -> Iterator[tuple]:
    category = group.category.iloc[0]
    nouns = list(vocabulary.word[vocabulary.category == category])
    adjectives = vocabulary[vocabulary.kind != "noun"]
    kinds, colors = (
        dict(zip(adjectives.word, adjectives.kind, strict=True)),
        list(adjectives.word[adjectives.kind == "color"]),
    )
    train, embeddings = (group.split == "train").to_numpy(), centered(group, config.centering)
    plain = without_color(group, embeddings) if config.check_colors else embeddings
    names = embed_nouns(clip, nouns) if config.phrases else clip.texts(nouns).cpu().numpy()
    # Centring, too, evens out the nouns: where stools are rare, it would hand their name to armchairs.
    for_nouns = config.balance * plain + (1 - config.balance) * np.stack(group.embedding)
    noun_table = balanced(like_shapes(group, for_nouns, config.neighbors) @ names.T, train, config.balance)
    texts = clip.texts([caption([word], category) if config.phrases else word for word in kinds]).cpu().numpy()
    table, materials = plain @ texts.T, (adjectives.kind == "material").to_numpy()
    if config.check_colors and train.any():
        woods = np.isin(list(adjectives.word[materials]), WOODS)
        table[:, materials] = material_scores(group, embeddings, texts[materials], woods)
    for object_id, palette, noun_row, row in zip(group.object_id, group.palette, noun_table, table, strict=True):
        noun_scores, scores = pd.Series(noun_row, nouns), pd.Series(row, list(kinds))
        body, support = (color_words(palette[part, :3], colors) if config.check_colors else None for part in (0, 1))
        yield from ((object_id, noun, "noun", score) for noun, score in noun_scores.nlargest(config.top_nouns).items())
        for word in top_adjectives(scores, kinds, body, config.top_adjectives):
            yield object_id, word, kinds[word], scores[word]
        if body and support and support[0] not in body:
            yield object_id, support[0], "support", scores[support[0]]
