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


def peers(group: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each noun, the training objects that it is measured against: its own, or else its category's."""
    train = group[group.split == "train"]
    category = things.head_noun(group.category.iloc[0])
    alike = group.category.iloc[0] != UNSORTED and category is not None and category not in things.broad()
    found = {noun: train[train.noun == noun] for noun in group.noun.unique()}
    found = {noun: train if len(own) < PEERS and alike else own for noun, own in found.items()}
    return {noun: own for noun, own in found.items() if len(own) >= PEERS}


def proportions(group: pd.DataFrame) -> pd.DataFrame:
    """The side that departs most from the usual proportions. Length runs from front to back, and width across."""
    table = pd.DataFrame(0.0, group.index, ["long", "short", "tall", "low", "wide", "narrow"])
    for noun, others in peers(group).items():
        usual = np.median(np.log(np.stack(others.sides)), 0)
        for index, sides in group.sides[group.noun == noun].items():
            change = np.log(sides) - usual
            change -= np.median(change)
            change[0] *= usual[0] > usual[2] + 0.3  # a chair or a tree has no length
            axis = np.abs(change).argmax()
            word = table.columns[2 * axis + (change[axis] < 0)]
            if word == "low" and sides[1] > 1.1 * sides.take([0, 2]).max():  # a stout tree is not a low one
                word = "wide"
            flat = word == "tall" and sides[1] < 0.5 * sides.max()
            table.loc[index, word] = 0.9 * (abs(change[axis]) > UNUSUAL and not flat)
    return table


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


def surfaces(model: Siglip, group: pd.DataFrame) -> pd.DataFrame:
    """A material or a pattern that the image model is sure of, and that the main material of the mesh allows."""
    seen = chances(model, group, [*ADJECTIVES["material"], *ADJECTIVES["pattern"], "plastic", "painted", "plain"])
    shares, grained, marked = color_shares(group), group.grain > 0.05, group.marks > 0.04
    woody = shares[WOOD_COLORS].sum(axis=1) > 0.5
    allowed = {
        "wooden": woody & grained,
        "metal": (group.metalness > 0.5) | (shares.gray > 0.7),
        "leather": grained & ~marked,
        "marble": grained,
        "fabric": grained,
        "wicker": woody & grained,
    }
    crafted = group.noun.map(lambda noun: things.head_noun(noun) in things.marked("crafted"))
    fits = pd.DataFrame(
        {word: fit & crafted for word, fit in allowed.items()} | dict.fromkeys(ADJECTIVES["pattern"], marked)
    )
    return seen[fits.columns].where(fits & (seen[fits.columns] > 0.6), 0).mul(group.cover > 0.4, axis=0)


def standing_out(model: Siglip, group: pd.DataFrame, words: list[str]) -> pd.DataFrame:
    """A user's own adjectives, for objects that they suit better than no adjective, and better than they suit most."""
    scores = logits(model, group, [caption(chosen, group.category.iloc[0]) for chosen in [[], *([w] for w in words)]])
    gain = pd.DataFrame(scores[:, 1:] - scores[:, :1], group.index, words)
    return 0.6 * ((gain > 0) & (gain > gain[group.split == "train"].median().fillna(0) + 2))
