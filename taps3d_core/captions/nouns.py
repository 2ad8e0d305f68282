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
from taps3d_core.runtime.tables import UNSORTED

SURE = 0.5  # the share of its parent's probability that a kind needs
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
    """The way down from a noun to its likeliest kind, and so on, for as long as the `chances` by noun are SURE."""
    kinds = [kind for kind in things.with_kinds(noun)[1:] if kind in chances]
    mass = {kind: chances[chances.index.isin(things.with_kinds(kind))].sum() for kind in [noun, *kinds]}
    best = max(kinds, key=mass.__getitem__, default=None)
    rivals = mass[noun] - chances.get(noun, 0) * (best is not None and noun in things.broad())
    return [noun, *narrowed(chances, best)] if best and mass[best] >= SURE * rivals else [noun]


def seen_nouns(chances: pd.Series, within: str | None) -> list[str]:
    """True nouns of an object, the most exact first, given the `chances` of each noun and one that is known to hold."""
    if within is None or within in things.broad():
        fit = chances[[noun not in things.broad() for noun in chances.index]]
        if fit.empty:
            return [str(chances.idxmax())]
        best = str(fit.idxmax())
        above = [noun for noun in fit.index if best in things.with_kinds(noun)]
        within = best if fit[best] >= SURE else sorted(above, key=lambda noun: len(things.with_kinds(noun)))[:2][-1]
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


def believed_noun(model: Siglip, item: pd.DataFrame, name: str, scores: pd.Series, within: str | None) -> str | None:
    """What a name calls one object, unless its views, whose logits by noun are `scores`, say otherwise."""
    options = named_nouns(name)
    if within is not None:  # words that the list lacks, as in "oak_02/Bjorn", are seldom a kind of the category
        options = [noun for noun in options if noun in things.all_nouns()]
    if not options:
        return None
    own = noun_logits(model, item, options).iloc[0]
    best = str(own.idxmax())
    return best if own[best] > scores.max() - DOUBT / (1 if best in things.all_nouns() else 3) else None


def choose_nouns(model: Siglip, group: pd.DataFrame, nouns: Sequence[str]) -> pd.DataFrame:
    """For one category's objects with their `name`: `nouns`, the most exact first, and whether they are `named`."""
    table, rows = noun_logits(model, group, nouns), []
    within = nouns[0] if {*nouns} <= {*things.with_kinds(nouns[0])} else None
    for index, name in group.name.items():
        scores = table.loc[index]
        named = believed_noun(model, group.loc[[index]], name, scores, within) if name else None
        chances = pd.Series(softmax(scores.to_numpy(np.float64)), nouns)
        rows.append((seen_nouns(chances, named or within), bool(named)))
    return pd.DataFrame(rows, group.index, ["nouns", "named"])
