"""From a backbone and captions to a text-to-3D model: the warm start, the paper's training, and the gate."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor

from taps3d_core.config import Config
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.palette import texture_code
from taps3d_core.models.store import Model
from taps3d_core.tables import Shards
from taps3d_core.text.clip import Clip
from taps3d_core.text.phrases import caption
from taps3d_core.text.vocabulary import tagged_tokens
from taps3d_core.training.alignment import AlignConfig, align
from taps3d_core.training.pairs import draw_pairs, random_color, trainable, wording
from taps3d_core.training.warm_start import CodeCloud, Examples, distil, fit_flows, fit_gate


class TrainConfig(Config):
    mapper: Literal["flow", "paper"]
    flow: FlowConfig
    pairs: PositiveInt
    warm_steps: NonNegativeInt
    distil_steps: PositiveInt
    blend: float = Field(ge=0, le=1)
    align: AlignConfig
    seed: NonNegativeInt


@dataclass(frozen=True)
class Trained:
    model: Model
    warm: Model  # the same before the CLIP losses
    warm_curve: pd.DataFrame
    align_curve: pd.DataFrame


def foreign_texts(clip: Clip, nouns: list[str], count: int, rng: np.random.Generator) -> Tensor:
    """Embeddings of prompts about other things: CLIP's nouns, less those near enough to ours to be synonyms."""
    words = [word for word, tag in tagged_tokens(clip).items() if tag == "NN"]
    words = [words[index] for index in rng.permutation(len(words))[:count]]
    bare = clip.texts([caption([], noun) for noun in [*words, *nouns]])
    centred = torch.nn.functional.normalize(bare - bare[: len(words)].mean(0))
    far = (centred[: len(words)] @ centred[len(words) :].T).amax(1) < 0.35
    words = [word for word, keep in zip(words, far.tolist(), strict=True) if keep]
    colored = [
        wording([random_color(rng)[0] for _ in range(1 + (rng.random() < 0.15))], [], word, rng) for word in words
    ]
    return torch.cat([bare[: len(far)][far], clip.texts(colored)])


def train_model(
    backbone: Model,
    shapes: pd.DataFrame,
    captions: pd.DataFrame,
    vocabulary: pd.DataFrame,
    scans: Shards,
    views: Shards,
    clip: Clip,
    config: TrainConfig,
) -> Trained:
    """Train text mappers on a frozen backbone, whose `shapes` table has each training `object_id` and its `code`."""
    if config.mapper == "flow" and not config.warm_steps:
        raise ValueError("flow mappers need a warm start: raise train.warm_steps, or set train.mapper to paper")
    torch.manual_seed(config.seed)
    rng, device, captions = np.random.default_rng(config.seed), clip.device, trainable(captions)
    pairs = draw_pairs(captions, set(vocabulary.word[vocabulary.kind == "material"]), scans, config.pairs, rng)
    texts, colorless = clip.texts([pair.text for pair in pairs] + [pair.colorless for pair in pairs]).chunk(2)
    flow = config.flow if config.mapper == "flow" else None
    card = backbone.card.model_copy(update={"flow": flow, "text_dim": texts.shape[1], "clip": clip.config.model_dump()})
    model = Model(card).to(device)
    model.generator = backbone.generator

    teacher, losses = backbone.mappers, []
    if config.warm_steps:
        teacher = model.mappers if flow else Mappers(card.generator, card.text_dim, config.flow).to(device)
        rows = torch.tensor(
            pd.Index(shapes.object_id).get_indexer(pd.Index([pair.object_id for pair in pairs])), device=device
        )
        textures = torch.tensor(texture_code(np.stack([pair.palette for pair in pairs])), device=device)
        cloud, examples = CodeCloud(shapes, config.blend, device), Examples(rows, textures, texts, colorless)
        losses = fit_flows(teacher, cloud, examples, config.warm_steps, "warm start")
    if not flow:  # with no warm start, this copies the backbone's prior, which is where the paper begins
        losses += distil(model.mappers, teacher, texts, config.distil_steps)
    assert model.gate is not None
    fit_gate(
        model.gate,
        texts,
        foreign_texts(clip, [*card.categories, *captions.noun.unique()], max(config.pairs // 10, 200), rng),
        400,
    )

    warm = deepcopy(model)
    curve = align(model, clip, captions, views, config.align, rng)
    return Trained(model, warm, pd.DataFrame({"step": range(len(losses)), "loss": losses}), curve)
