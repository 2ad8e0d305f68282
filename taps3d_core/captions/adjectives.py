"""Adjectives that the mesh bears out. Each function gives a table of confidences, with zero for "do not say"."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from taps3d_core.captions import things
from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import caption
from taps3d_core.captions.vocabulary import ADJECTIVES, logits
from taps3d_core.clip.siglip import Siglip
from taps3d_core.runtime.tables import UNSORTED

PEERS = 6  # training objects that it takes to know what is usual
UNUSUAL = 0.2  # a side's least departure from the usual proportions, as a logarithm
WOOD_COLORS = ["brown", "orange", "yellow"]


def chances(model: Siglip, group: pd.DataFrame, words: list[str]) -> pd.DataFrame:
    """How the image model shares out its belief among rival adjectives."""
    scores = logits(model, group, [caption([word], group.category.iloc[0]) for word in words])
    return pd.DataFrame(softmax(scores, axis=1), group.index, words)


def color_shares(group: pd.DataFrame, measure: str = "colors") -> pd.DataFrame:
    return pd.DataFrame(np.stack(group[measure]), group.index, BASIC)


def colors(model: Siglip, group: pd.DataFrame) -> pd.DataFrame:
    """The colour that covers most of an object, or a large part that the image model takes for its colour."""
    shares, seen = color_shares(group), chances(model, group, list(BASIC))
    support = shares * (seen + 0.05)
    leads = support.eq(support.max(axis=1), axis=0)
    return (leads & ((shares > 0.55) | ((shares > 0.25) & (seen > 0.5)))).astype(float)


def departures(sides: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """How the logarithms of sides [..., 3] differ from the usual ones, apart from size."""
    change = sides - usual - np.median(sides - usual, -1, keepdims=True)
    return change * [usual[0] > usual[2] + 0.3, 1, 1]  # a chair or a tree has no length


def unusual_side(group: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """The side that departs most from the peers' proportions. Length runs from front to back, and width across."""
    table = pd.DataFrame(False, group.index, ["long", "short", "tall", "low", "wide", "narrow"])
    usual = np.median(known := np.log(np.stack(peers.sides)), 0)
    lower, upper = np.quantile(departures(known, usual), [0.25, 0.75], axis=0)
    for index, sides in group.sides.items():
        change = departures(np.log(sides), usual)
        axis, height = np.abs(change).argmax(), sides[1] / max(sides[0], sides[2])
        word = table.columns[2 * axis + (change[axis] < 0)]
        fits = {"tall": height > 0.5, "low": height < 1}.get(word, True)  # a stout tree is not a low one
        table.loc[index, word] = fits and abs(change[axis]) > UNUSUAL and not lower[axis] <= change[axis] <= upper[axis]
    return table


def proportions(group: pd.DataFrame) -> pd.DataFrame:
    """Words that hold against the category, if that is one kind of thing, and against others of the same noun."""
    train, category = group[group.split == "train"], group.category.iloc[0]
    head = things.head_noun(category)
    alike = head not in things.broad() if head else category != UNSORTED and (group.noun == category).all()
    tables = []
    for noun, own in group.groupby("noun"):
        peers = [train[train.noun == noun], *([train] if alike else [])]
        if verdicts := [unusual_side(own, x) for x in peers if len(x) >= PEERS * (1 if alike else 2)]:
            tables.append(verdicts[0] & verdicts[-1])
    return 0.9 * pd.concat(tables).reindex(group.index, fill_value=False) if tables else group[[]]


def outlines(group: pd.DataFrame) -> pd.DataFrame:
    """The shape of a flat top, where most of the object's peers have another."""
    (box, ellipse), sides = np.stack(group.top).T, np.stack(group.sides)
    stretch = np.abs(np.log(sides[:, 0] / sides[:, 2]))
    even, oblong, curved, cornered = stretch < 0.06, stretch > 0.2, ellipse > 0.96, box > 0.96
    shapes = {"round": curved & even, "oval": curved & oblong, "square": cornered & even}
    table = pd.DataFrame(shapes | {"rectangular": cornered & oblong}, group.index)
    return 0.7 * telling(table, group)


def telling(table: pd.DataFrame, group: pd.DataFrame) -> pd.DataFrame:
    """A table of truths, less those that hold for nearly all of the category's training objects."""
    return table & ~(table[group.split == "train"].mean() > 0.85) if len(group) >= PEERS else table


def patterns(model: Siglip, group: pd.DataFrame) -> pd.DataFrame:
    """One that the image model is sure of, where the main material has sharp changes of colour."""
    seen = chances(model, group, [*ADJECTIVES["pattern"], "marble", "wooden", "painted", "plain"])
    return 0.95 * (seen[list(ADJECTIVES["pattern"])] > 0.6).mul((group.marks > 0.04) & (group.cover > 0.4), axis=0)


def materials(model: Siglip, group: pd.DataFrame) -> pd.DataFrame:
    """For crafted things, the image model's clear choice among plastic and the materials that the mesh allows."""
    train, grained = group[group.split == "train"], group.grain > 0.05
    woody = grained & (color_shares(group)[WOOD_COLORS].sum(axis=1) > 0.4)
    allowed = {"wooden": woody, "wicker": woody, "marble": grained & (group.marks > 0.01)}
    allowed |= {"leather": grained, "fabric": group.grain > 0.2, "metal": color_shares(group).gray > 0.6}
    seen = chances(model, group, [*allowed, "plastic"])
    possible = seen * pd.DataFrame(allowed | {"plastic": True})
    table = (possible.div(possible.sum(axis=1), axis=0) > 0.6) & (seen > 0.25)
    table["metal"] &= seen.metal > 0.6
    if (train.metalness > 0.5).mean() < 0.5:  # otherwise it is an exporter's default
        table["metal"] |= (group.metalness > 0.5) & ~grained & (seen.wooden < 0.5)
    crafted = group.noun.map(lambda noun: things.head_noun(noun) in things.marked("crafted"))
    return 0.95 * table.drop(columns="plastic").mul(crafted & (group.cover > 0.4) & (table.sum(axis=1) == 1), axis=0)


def standing_out(model: Siglip, group: pd.DataFrame, words: list[str]) -> pd.DataFrame:
    """A user's own adjectives, for objects that they suit better than no adjective, and better than they suit most."""
    scores = logits(model, group, [caption(chosen, group.category.iloc[0]) for chosen in [[], *([w] for w in words)]])
    gain = pd.DataFrame(scores[:, 1:] - scores[:, :1], group.index, words)
    return 0.6 * ((gain > 0) & (gain > gain[group.split == "train"].median().fillna(0) + 2))
