"""Words such as "rusty", which no caption holds and no rule can paint. L_clip alone teaches them.

Only their own embeddings in the texture mapper change, so every other prompt keeps its result.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveFloat, field_validator

from taps3d_core.captions.phrases import caption
from taps3d_core.clip.model import Clip
from taps3d_core.mappers.alignment import AlignConfig, align
from taps3d_core.models.store import Model
from taps3d_core.models.words import WordReader
from taps3d_core.prompts.wording import tokens
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import Arrays, Memo


class LooksConfig(Config):
    words: list[str]
    steps: NonNegativeInt
    rate: PositiveFloat

    @field_validator("words")
    @classmethod
    def _single(cls, words: list[str]) -> list[str]:
        if wrong := [word for word in words if tokens(word) != [word]]:
            raise ValueError(f"{wrong[0]!r} is not one word in lower case")
        return words


def _embeddings(model: Model) -> torch.Tensor:
    reader = model.mappers.texture.text
    assert isinstance(reader, WordReader)
    return reader.embedding.weight


@torch.no_grad()
def start_looks(model: Model, words: list[str]) -> None:
    """Each begins as the taught word for a look that is nearest to it in meaning."""
    lexicon = model.lexicon
    assert lexicon
    own, taught = ([lexicon.numbers[x] for x in some] for some in (words, sorted({*lexicon.card.looks} - {*words})))
    meanings = torch.nn.functional.pad(lexicon.meanings.float(), (0, 0, 1, 0))
    _embeddings(model)[own] = _embeddings(model)[taught][(meanings[own] @ meanings[taught].T).argmax(1)]


def teach_looks(
    model: Model,
    clip: Clip,
    captions: pd.DataFrame,
    views: Mapping[str, Arrays],
    words: list[str],
    configs: tuple[LooksConfig, AlignConfig],
    rng: np.random.Generator,
    memo: Memo,
) -> pd.DataFrame:
    """Put each word before the nouns of the `trainable` captions, train on those, and return the curves."""
    (config, usual), weight = configs, _embeddings(model)
    assert model.lexicon
    asked = captions.drop_duplicates("object_id").merge(pd.Series(words, name="look"), "cross")
    asked = asked.assign(caption=[caption([x], noun) for x, noun in zip(asked.look, asked.noun, strict=True)], chance=1)
    asked["unlike"] = [caption([], noun) for noun in asked.noun]  # or every look would learn to be more like the noun
    changes = {"steps": config.steps, "clip_weight": 1.0, "image_weight": 0.0, "anchor": 0.0, "decay": 0.5}
    own = torch.zeros_like(weight)
    own[[model.lexicon.numbers[word] for word in words]] = 1
    model.mappers.requires_grad_(False)
    with weight.requires_grad_().register_hook(own.mul):
        return align(
            model, clip, asked, views, usual.model_copy(update=changes), False, rng, memo, {config.rate: [weight]}
        )
