"""Evaluation prompts: held-out objects' captions, and probes that hold a pair of words which no training text does."""

from collections.abc import Sequence
from itertools import combinations, cycle, islice, product
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from taps3d_core.captions.colors import BASIC, named_colors
from taps3d_core.captions.phrases import caption, held_out_rows, part_caption, reserved_pairs, withholds, words_of
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.seeds import rng_for

COLUMNS = ["kind", "category", "prompt", "object_id", "subtype", "color", "support_color"]
PICTURED = ("caption", "unseen")  # the kinds whose views are judged
LARGE = 15  # the fewest training shapes of a category that is expected to give new ones
NAME_SEEDS = 32


class SampleConfig(Config):
    split: Literal["val", "test"]
    per_category: PositiveInt
    probes: NonNegativeInt
    most: PositiveInt | None
    names: NonNegativeInt
    rebuilds: NonNegativeInt
    full: bool
    views: PositiveInt
    size: int = Field(ge=32, le=4096)
    texture_size: int | None = Field(ge=128, le=8192)
    seed: NonNegativeInt


def in_turns(rows: pd.DataFrame, most: int | None = None, by: str = "category") -> pd.DataFrame:
    """At `most` so many rows: the first of each group, then the second of each, and so on."""
    return rows.iloc[rows.groupby(by).cumcount().argsort(kind="stable")[:most]]


def two_part_names(shapes: pd.DataFrame, own: dict[str, list[str]]) -> dict[str, list[str]]:
    """What probes call the body and the support, where shapes mostly have both, and with the user's `own` names."""
    supported = (
        pd.Series([shares[1] > 0.05 for shares in shapes.shares], shapes.category, float).groupby(level=0).mean()
    )
    return {category: ["body", "base"] for category in supported.index[supported > 0.5]} | own


def unseen_prompts(
    captions: pd.DataFrame,
    truth: pd.DataFrame,
    categories: list[str],
    parts: dict[str, list[str]],
    config: SampleConfig,
) -> pd.DataFrame:
    """Prompts with their `seed`, the `split` that they are judged against, and what each asks for.

    Their `kind` is "caption" (any of a held-out object's), "unseen" (one that training never saw), "color", "parts"
    or "name" (a large category's). Where the source knows its sub-types, colour prompts ask for them by their true
    names, whether or not any caption found those. Where no pair is withheld, probes may ask for any.
    """
    split = config.split if captions.split.ne("train").any() else "train"  # as with `prepare.hold_out: false`
    rng = rng_for(config.seed, split)
    rows: list[dict] = []
    # Training sees the noun "round table" even if the pair is reserved, so that pair makes no prompt unseen.
    terms = {*categories, *named_colors(), *captions.noun, *captions.adjectives.explode().dropna()}
    within_terms = {pair for term in terms for pair in combinations(sorted(words_of(term)), 2)}

    held_out, withheld = captions.caption[held_out_rows(captions)], withholds(captions)

    def unseen(adjectives: Sequence[str], noun: str) -> bool:
        return bool(reserved_pairs(adjectives, noun) - within_terms) or not withheld

    def take(options: list[dict], count: int, kind: str, category: str) -> None:
        for index, option in enumerate(islice(cycle(options), count)):
            rows.append(option | {"kind": kind, "category": category, "place": index / count})

    for category in categories:
        own = captions[captions.category == category]
        tested = own[own.split == split].sample(frac=1, random_state=rng)
        fresh = tested[
            tested.caption.isin(held_out)
            & np.array(list(map(unseen, tested.adjectives, tested.noun, strict=True)), bool)
        ]
        for kind, count, drawn in ("caption", config.per_category, tested), ("unseen", config.probes, fresh):
            asks = in_turns(drawn, by="object_id").rename(columns={"caption": "prompt"})[["prompt", "object_id"]]
            take(asks.to_dict("records"), count, kind, category)

        subtypes = sorted(set(truth[truth.object_id.isin(own.object_id)].get("subtype", [])))
        nouns = list(dict.fromkeys([category, *(subtypes or sorted(set(own.noun)))]))
        asks = [
            {"prompt": caption([color], noun), "color": color, "subtype": noun if noun in subtypes else None}
            for noun, color in product(nouns, BASIC)
            if unseen([color], noun)
        ]
        take([asks[index] for index in rng.permutation(len(asks))], config.probes, "color", category)

        if category in parts:
            pairs = [pair for pair in combinations(BASIC, 2) if unseen(pair, category)]
            asks = [
                {"prompt": part_caption(pair, category, parts[category]), "color": pair[0], "support_color": pair[1]}
                for index in rng.permutation(len(pairs))
                for pair in (pairs[index], pairs[index][::-1])
            ]
            take(asks, config.probes, "parts", category)
    if not any(row["kind"] == "caption" for row in rows):
        raise ValueError(f"no {config.split} object has a caption to evaluate on: the collection needs more meshes")
    # Every list is cut by the same share, and among equals the captions come first.
    rows = sorted(rows, key=lambda row: (row["place"], row["kind"]))[: config.most]

    sizes = captions[captions.split == "train"].groupby("category").object_id.nunique()
    for category in sizes[(sizes >= LARGE) & sizes.index.isin(categories)].nlargest(config.names).index:
        take([{"prompt": caption([], category)}], NAME_SEEDS, "name", category)
    return pd.DataFrame(rows, columns=COLUMNS).assign(seed=rng.integers(2**31, size=len(rows)), split=split)
