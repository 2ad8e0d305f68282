"""Evaluation prompts. Each holds a pair of words that no training text does."""

from itertools import permutations, product
from typing import Literal

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import caption, held_out, held_out_rows, part_caption
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.seeds import rng_for

COLUMNS = ["kind", "category", "prompt", "object_id", "subtype", "color", "support_color"]


class SampleConfig(Config):
    split: Literal["val", "test"]
    per_category: PositiveInt
    probes: NonNegativeInt
    views: PositiveInt
    size: int = Field(ge=32, le=4096)
    texture_size: int = Field(ge=128, le=8192)
    seed: NonNegativeInt


def unseen_prompts(
    captions: pd.DataFrame,
    truth: pd.DataFrame,
    categories: list[str],
    parts: dict[str, list[str]],
    config: SampleConfig,
) -> pd.DataFrame:
    """Prompts with their `seed`, the `split` that they are judged against, and what each asks for.

    Their `kind` is "caption" (a held-out object's), "color" (with a sub-type where the source knows them), or "parts".
    """
    rng = rng_for(config.seed, config.split)
    rows: list[dict] = []

    def take(options: list[dict], count: int, kind: str, category: str) -> None:
        rows.extend(
            options[index % len(options)] | {"kind": kind, "category": category}
            for index in range(count if options else 0)
        )

    for category in categories:
        own = captions[captions.category == category]
        unseen = own[(own.split == config.split) & held_out_rows(own)]
        unseen = unseen.sample(frac=1, random_state=rng)
        unseen = unseen.iloc[unseen.groupby("object_id").cumcount().argsort(kind="stable")]  # objects take turns
        take(
            [{"prompt": row.caption, "object_id": row.object_id} for row in unseen.itertuples()],
            config.per_category,
            "caption",
            category,
        )

        known = truth[truth.object_id.isin(own.object_id)]
        subtypes = sorted(set(known.get("subtype", [])))
        nouns = list(dict.fromkeys([category, *(subtypes or sorted(set(own.noun)))]))
        asks = [
            {"prompt": caption([color], noun), "color": color, "subtype": noun if noun in subtypes else None}
            for noun, color in product(nouns, BASIC)
            if held_out([color], noun)
        ]
        take([asks[index] for index in rng.permutation(len(asks))], config.probes, "color", category)

        pairs = [pair for pair in permutations(BASIC, 2) if pair[0] < pair[1] and held_out(pair, category)]
        asks = [
            {"prompt": part_caption(colors, category, parts[category]), "color": colors[0], "support_color": colors[1]}
            for index in rng.permutation(len(pairs) if category in parts else 0)
            for colors in (pairs[index], pairs[index][::-1])
        ]
        take(asks, config.probes, "parts", category)
    if not any(row["kind"] == "caption" for row in rows):
        raise ValueError(
            f"no {config.split} object has an unseen caption to evaluate on: the collection needs more meshes"
        )
    return pd.DataFrame(rows, columns=COLUMNS).assign(seed=rng.integers(2**31, size=len(rows)), split=config.split)
