"""Teaching a model that reads whole texts which of them are about things that it has learned."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.captions.colors import BASIC, named_colors
from taps3d_core.captions.phrases import caption
from taps3d_core.captions.vocabulary import tagged_tokens
from taps3d_core.clip.model import Clip
from taps3d_core.mappers.pairs import draw_captions
from taps3d_core.models.store import Model
from taps3d_core.prompts.wording import one_of, wording

STEPS, BATCH = 400, 128


def colored(nouns: list[str], rng: np.random.Generator) -> list[str]:
    """A prompt for each noun, in a random colour."""
    names = [*BASIC * 20, *named_colors()]
    return [wording([one_of(names, rng)], [], noun, [], rng) for noun in nouns]


def foreign_texts(clip: Clip, nouns: list[str], count: int, rng: np.random.Generator) -> Tensor:
    """Embeddings of prompts about other things: CLIP's nouns, less those near enough to ours to be synonyms."""
    words = [word for word, tag in tagged_tokens(clip).items() if tag == "NN"]
    words = [words[index] for index in rng.permutation(len(words))[:count]]
    bare = clip.texts([caption([], noun) for noun in [*words, *nouns]])
    centred = F.normalize(bare - bare[: len(words)].mean(0))
    far = (centred[: len(words)] @ centred[len(words) :].T).amax(1) < 0.35
    words = [word for word, keep in zip(words, far.tolist(), strict=True) if keep]
    return torch.cat([bare[: len(far)][far], clip.texts(colored(words, rng))])


def fit_gate(
    model: Model, clip: Clip, captions: pd.DataFrame, known: Tensor | None, count: int, rng: np.random.Generator
) -> None:
    """Fit the gate on `count` other nouns, against `known` embeddings [N, D] or else rewordings of the captions."""
    assert model.gate is not None
    nouns = [*model.card.categories, *captions.noun.unique()]
    if known is None:
        things = [*draw_captions(captions, count, rng).noun, *rng.choice(model.card.categories, count // 2)]
        bare = [caption([], noun) for noun in nouns] * (count // 8 // len(nouns) + 1)
        known = clip.texts([*draw_captions(captions, count // 2, rng).caption, *colored(things, rng), *bare])
    groups = known, foreign_texts(clip, nouns, count, rng)
    optimizer = torch.optim.AdamW(model.gate.parameters(), 0.01, weight_decay=0.05)
    labels = torch.tensor([1.0, 0.0], device=clip.device).repeat_interleave(BATCH)
    for _ in range(STEPS):
        texts = torch.cat([group[torch.randint(len(group), [BATCH], device=clip.device)] for group in groups])
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(model.gate(texts + 0.02 * torch.randn_like(texts))[:, 0], labels).backward()
        optimizer.step()
