"""What each training shape's paints are called, such as "roof" or "leaves", and which of them a lone colour means.

CLIP says what kind of thing a shape's noun is, a glossary says where such things have their parts, and the shape's
own paints say what lies there.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from torch.nn import functional as F

from taps3d_core.clip.model import Clip
from taps3d_core.mappers.repainting import Painted, painted_shapes
from taps3d_core.models.palette import COLOR
from taps3d_core.prompts.reading import names
from taps3d_core.runtime.tables import UNSORTED
from taps3d_core.scan.paints import BODY, SAME_PAINT, SUPPORT

ANYTHING = {"main": "body", "top": "top", "bottom": "base"}
# Examples of each kind, and its names for the places of `paints_by_place`. A lone colour means the first place.
GLOSSARY = {
    "car truck van bus tractor train": {"main": "body", "bottom": "wheels tires", "roof": "roof", "panes": "windows"},
    "motorbike bicycle scooter": {"main": "body frame tank", "bottom": "wheels tires", "cover": "seat saddle"},
    "chair sofa stool bench bed": {"main": "upholstery", "deck": "seat cushions", "bottom": "legs frame"},
    "table desk cabinet shelf": {"main": "top tabletop", "bottom": "legs frame"},
    "lamp lantern umbrella": {"top": "shade", "bottom": "stand"},
    "tree pine oak palm": {"top": "leaves foliage crown", "bottom": "trunk bark"},
    "flower tulip daisy": {"top": "petals blossom", "bottom": "stem leaves"},
    "mushroom toadstool": {"top": "cap", "bottom": "stem stalk"},
    "rock stone cliff": {"main": "body", "cover": "moss grass"},
    "house tower barn castle": {"main": "walls", "top": "roof", "panes": "windows"},
    "boat ship": {"bottom": "hull", "top": "sails"},
    "bottle jar pot barrel": {"main": "body", "top": "lid cap", "panes": "label"},
    "cake donut pie": {"main": "body", "cover": "icing topping", "bottom": "crust"},
    "sword knife axe": {"top": "blade", "bottom": "handle hilt"},
    "person robot dog horse": {"main": "body", "top": "head", "bottom": "legs feet"},
    "shoe boot": {"main": "body", "bottom": "sole"},
    "object box ball fruit vegetable food tool machine toy tent bush plant grass log stump cup plate": {"main": "body"},
}
LEAST_SHARE, LARGE = 0.008, 0.04  # of the surface, for a paint to be a part, and to be the top or the bottom
RIVAL = 0.6  # a paint with this share of the main one's area would make a colour word untrue, so it is repainted too


class Parts(NamedTuple):
    named: dict[str, int]  # the slot of each name's paint
    lone: np.ndarray  # the paints [K] that a colour covers if it names no part


def paints_by_place(shape: Painted) -> dict[str, int]:
    """The slot of the paint at each place where the shape has one.

    A cover is a paint in the upper half that faces the sky, and a roof one near the top. Panes face sideways.
    The deck is a large accent that faces the sky at any height, or else the body.
    """
    height, upward = shape.places[:, 0], 4 * shape.places[:, 4]
    shown = (shape.shares > LEAST_SHARE) & (upward > -0.8)
    large, accents = shown & (shape.shares > LARGE), shown & (np.arange(len(shown)) != BODY) & (height > 0)
    scores = {
        "top": np.where(large, 1 + height, 0),
        "bottom": np.where(large, 1 - height, 0) + 2 * (shown & (np.arange(len(shown)) == SUPPORT)),
        "cover": shape.shares * upward * (accents & (upward > 0.25)),
        "roof": shape.shares * (accents & (upward > 0.25) & (height > 0.3)),
        "deck": shape.shares * (large & (upward > 0.15) & (np.arange(len(shown)) > SUPPORT)),
        "panes": shape.shares * (accents & (np.abs(upward) < 0.55) & (height < 0.28)),
    }
    found = {place: int(score.argmax()) for place, score in scores.items() if score.any()}
    if found.get("top") == found.get("bottom"):
        found = {place: slot for place, slot in found.items() if place not in ("top", "bottom")}
    return {"main": BODY, "deck": BODY} | found


def parts_of(shape: Painted, glossary: Mapping[str, str], own_names: Sequence[str]) -> Parts:
    places, slots = paints_by_place(shape), np.arange(len(shape.shares))
    entries = [*ANYTHING.items(), *glossary.items(), *zip(("main", "bottom"), own_names, strict=False)]
    named = {name: places[at] for at, words in entries if at in places for name in words.split()}
    first = next(iter(glossary))
    lone = slots == places.get(first, BODY)
    if first == "main":
        lone |= (shape.shares > RIVAL * shape.shares[BODY]) & (4 * shape.places[:, 4] > -0.8)
    lone[places["deck"]] |= "deck" in glossary
    # A support may be only the lower part of the body's paint.
    lone[:2] |= lone[:2].any() and np.linalg.norm(np.diff(shape.paints[:2, COLOR], axis=0)) < SAME_PAINT
    return Parts(named, lone)


def kinds_of(clip: Clip, nouns: Sequence[str], categories: Sequence[str]) -> list[str]:
    """The entry of `GLOSSARY` for each of these nouns within its category."""
    examples = [(word, kind) for kind in GLOSSARY for word in kind.split()]
    known, own, broad = (names(clip, words) for words in ([word for word, _ in examples], nouns, categories))
    known, own, broad = (F.normalize(texts - known.mean(0)) for texts in (known, own, broad))
    sorted_by_user = own.new_tensor([name != UNSORTED for name in categories])[:, None]
    return [examples[row][1] for row in ((own + 1.5 * sorted_by_user * broad) @ known.T).argmax(1)]


def find_parts(
    clip: Clip, shapes: pd.DataFrame, captions: pd.DataFrame, own_names: Mapping[str, Sequence[str]]
) -> dict[str, Parts]:
    """By object. `own_names` has the user's words for the body and the support of some categories."""
    best, painted = captions.sort_values("rank").drop_duplicates("object_id"), painted_shapes(shapes)
    kinds = kinds_of(clip, list(best.noun), list(best.category))
    return {
        name: parts_of(painted[name], GLOSSARY[kind], own_names.get(category, ()))
        for name, category, kind in zip(best.object_id, best.category, kinds, strict=True)
    }
