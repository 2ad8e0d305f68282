"""Each object's noun: the most exact one that its views, and any name that it has, leave little doubt about."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax

from taps3d_core.captions import things
from taps3d_core.captions.phrases import words_of
from taps3d_core.captions.vocabulary import ADJECTIVES, noun_logits
from taps3d_core.clip.siglip import Siglip
from taps3d_core.geometry.cloud import nearest_outlines
from taps3d_core.runtime.tables import UNSORTED

SURE, SURER = 0.35, 0.9  # the share of its parent's probability that a kind needs: among many, and among FEW
FEW = 3
ALIKE, FAVOUR = 4, 0.75
MANY = 60  # more nouns than this are not kinds of one thing
DOUBT = 9.0  # a name is not believed if its logit is this far under the best noun's
EMPTY_WORDS = {
    UNSORTED,
    "mesh",
    "model",
    "scene",
    "asset",
    "untitled",
    "obj",
    "item",
    "prop",
    "thing",
    "default",
    "new",
}
EMPTY_WORDS |= {"copy", "final", "test", "lod", "poly", "scan", "small", "large", "big", "the"}
EMPTY_WORDS |= {word for group in ADJECTIVES.values() for word in group}


def narrowed(chances: pd.Series, noun: str) -> list[str]:
    """The way down from a noun to its likeliest kind, and so on, for as long as the `chances` by noun are clear."""
    kinds = [kind for kind in things.with_kinds(noun)[1:] if kind in chances]
    mass = {kind: chances[chances.index.isin(things.with_kinds(kind))].sum() for kind in [noun, *kinds]}
    best = max(kinds, key=mass.__getitem__, default=None)
    needed = (SURE if len(kinds) > FEW else SURER) * mass[noun]
    return [noun, *narrowed(chances, best)] if best and mass[best] >= needed else [noun]


def seen_nouns(chances: pd.Series, within: str | None) -> list[str]:
    """True nouns of an object, the most exact first, given the `chances` of each noun and one that is known to hold."""
    if within is None or within in things.broad():
        fit = chances[[noun not in things.broad() for noun in chances.index]]
        if fit.empty:
            return [str(chances.idxmax())]
        best = str(fit.idxmax())
        above = {noun: len(kinds) for noun in fit.index if best in (kinds := things.with_kinds(noun))}
        doubted = [noun for noun in above if fit[best] < 0.5 and fit[noun] >= 0.2 * fit[best]]
        within = max([best, *doubted, *(noun for noun in above if above[noun] <= FEW + 1)], key=above.__getitem__)
    return narrowed(chances, within)[::-1]


def named_nouns(name: str) -> list[str]:
    """The nouns that a name or a caption may mean. An id, or "mesh_0042", means none.

    They are the listed nouns whose words it has, in any order, or else its own words if they are few.
    """
    head = re.split(r"\b(?:with|without|for|on|in)\b", " ".join(words_of(name)))[0]
    own = things.stems(head)
    found = {noun: {*key} for key, noun in things.spellings().items() if {*key} <= {*own}}
    if found:
        whole = [noun for noun, key in found.items() if not any(key < other for other in found.values())]
        return [noun for noun in whole if not any(other in things.with_kinds(noun)[1:] for other in whole)]
    plain = [word for word in head.split() if word.isalpha() and len(word) > 2 and word not in EMPTY_WORDS]
    is_code = len(re.findall(r"\d+", head)) > 2
    return [" ".join(plain)] if 0 < len(plain) <= 3 and not is_code else []


def believed_noun(model: Siglip, item: pd.DataFrame, name: str, scores: pd.Series) -> str | None:
    """What a name calls one object, unless its views, whose logits by its category's nouns are `scores`, deny it."""
    is_open = len(scores) > MANY  # or else the noun must be one of the category's
    options = [noun for noun in named_nouns(name) if noun in scores or (is_open and noun not in things.all_nouns())]
    options += [noun for noun in scores.index if things.stems(noun) == things.stems(name) and noun not in options]
    if not options:
        return None
    own = noun_logits(model, item, options).iloc[0]
    best = str(own.idxmax())
    return best if own[best] > scores.max() - DOUBT / (1 if best in things.all_nouns() else 3) else None


def among_kinds(table: pd.DataFrame, group: pd.DataFrame) -> pd.DataFrame:
    """Logits [N, nouns] for kinds of one thing, shared with the most alike training shapes.

    The image model has a favourite in each category, such as "scooter", so some of each noun's mean is taken off.
    """
    train = (group.split == "train").to_numpy()
    if train.sum() < 4 * ALIKE:
        return table
    cells, scores = (np.stack(group.cells) > 0).astype(np.float32), table.to_numpy()
    alike = scores[train][nearest_outlines(cells, cells[train], ALIKE)].mean(1)
    return (table + alike) / 2 - FAVOUR * scores[train].mean(0) - [len(things.with_kinds(x)) > 1 for x in table]


def among_anything(table: pd.DataFrame, group: pd.DataFrame) -> pd.DataFrame:
    """Logits [N, nouns] with the collection's leaning: among food, a dark oval is an avocado and not a vase."""
    member = np.stack([table.columns.isin(family) for family in things.families()])
    counts = member @ softmax(table.to_numpy(), axis=1)[group.split == "train"].sum(0)
    odds = (counts + 2) / (member.sum(1) + 10)
    return table + np.log(np.where(member.any(0), (member * odds[:, None]).max(0), odds.mean()))


def choose_nouns(model: Siglip, group: pd.DataFrame, nouns: Sequence[str]) -> pd.DataFrame:
    """For one category's objects with their `name`: `nouns`, the most exact first, and whether they are `named`."""
    table, rows = noun_logits(model, group, nouns), []
    within = nouns[0] if {*nouns} <= {*things.with_kinds(nouns[0])} else None
    adjusted = (among_anything if len(nouns) > MANY else among_kinds)(table, group)
    for index, name in group.name.items():
        named = believed_noun(model, group.loc[[index]], name, table.loc[index]) if name else None
        chances = pd.Series(softmax(adjusted.loc[index].to_numpy(np.float64)), nouns)
        rows.append((seen_nouns(chances, named or within), bool(named)))
    return pd.DataFrame(rows, group.index, ["nouns", "named"])
