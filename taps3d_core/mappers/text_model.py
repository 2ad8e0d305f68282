"""From a backbone and captions to a text-to-3D model: the warm start, the gate, and the paper's training."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from taps3d_core.clip.model import Clip
from taps3d_core.mappers.alignment import AlignConfig, align
from taps3d_core.mappers.gate import fit_gate
from taps3d_core.mappers.grafts import find_grafts
from taps3d_core.mappers.own_samples import sampled_examples
from taps3d_core.mappers.pairs import Pair, draw_pairs, trainable
from taps3d_core.models.compact import CompactGenerator
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.palette import texture_code
from taps3d_core.models.store import Model
from taps3d_core.optim.flows import CodeCloud, Examples, distil, fit_flows
from taps3d_core.render.backgrounds import composite, premultiplied
from taps3d_core.render.views import stored_views
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import NO_MEMO, Arrays, Memo


class TrainConfig(Config):
    mapper: Literal["flow", "paper"]
    flow: FlowConfig
    conditioning: Literal["caption", "image"]
    pairs: PositiveInt
    repaint: bool
    borrow: float = Field(ge=0, le=1)
    grafts: int = Field(ge=0, le=100)
    own_samples: NonNegativeInt
    warm_steps: NonNegativeInt
    color_penalty: NonNegativeFloat
    distil_steps: PositiveInt
    blend: float = Field(ge=0, le=1)
    align: AlignConfig
    seed: NonNegativeInt

    @model_validator(mode="after")
    def _flows_have_a_start(self) -> "TrainConfig":
        if self.mapper == "flow" and not self.warm_steps:
            raise ValueError("flow mappers need a warm start: raise warm_steps, or set mapper to paper")
        if self.conditioning == "image" and self.warm_steps and self.own_samples:
            raise ValueError("a warm start from own_samples needs captions: set conditioning to caption")
        return self


@dataclass(frozen=True)
class TrainingData:
    shapes: pd.DataFrame  # each training `object_id` with its codes in the backbone
    captions: pd.DataFrame
    vocabulary: pd.DataFrame
    views: Mapping[str, Arrays]


@dataclass(frozen=True)
class Trained:
    model: Model
    warm: Model  # the same before the CLIP losses
    warm_curve: pd.DataFrame
    align_curve: pd.DataFrame


def one_pass(backbone: Model, steps: int, memo: Memo = NO_MEMO) -> Model:
    """The backbone with GET3D's mapping networks, where the paper begins. A compact backbone's flows are distilled."""
    if backbone.card.flow is None:
        return backbone
    device = next(backbone.parameters()).device
    student = Model(backbone.card.model_copy(update={"flow": None})).to(device)
    student.generator = backbone.generator
    distil(student.mappers, backbone.mappers, torch.zeros(1, 0, device=device), steps, memo)
    return student.requires_grad_(False)


def known_examples(pairs: list[Pair], shapes: pd.DataFrame, clip: Clip, memo: Memo) -> Examples:
    """Pairs as tensors, given the table of the training shapes' codes."""
    phrases = [pair.text for pair in pairs] + [pair.colorless for pair in pairs]
    embedded = memo("texts", lambda: {"texts": clip.texts(phrases).cpu().numpy()})
    texts, colorless = torch.tensor(embedded["texts"], device=clip.device).chunk(2)
    rows = pd.Index(shapes.object_id).get_indexer(pd.Index([pair.object_id for pair in pairs]))
    textures = texture_code(np.stack([pair.paints for pair in pairs]))
    return Examples(
        torch.tensor(rows, device=clip.device), torch.tensor(textures, device=clip.device), texts, colorless
    )


def pictured_examples(shapes: pd.DataFrame, views: Mapping[str, Arrays], clip: Clip) -> Examples:
    """Each training shape with the embedding of a view where a text's would be."""
    images = torch.cat(
        [clip.images(composite(premultiplied(stored_views(views[name], [0])))) for name in shapes.object_id]
    )
    textures = np.stack(shapes.texture)
    return Examples(torch.arange(len(images), device=clip.device), images.new_tensor(textures), images, images)


def warm_examples(
    backbone: Model, data: TrainingData, clip: Clip, config: TrainConfig, rng: np.random.Generator, memo: Memo
) -> tuple[CodeCloud, Examples]:
    captions, vocabulary = trainable(data.captions), data.vocabulary
    if config.own_samples:
        return sampled_examples(backbone, clip, captions, (config.own_samples, config.pairs), config.blend, rng, memo)
    assert isinstance(backbone.generator, CompactGenerator)
    grafts = find_grafts(backbone.generator, data.shapes, config.grafts, config.seed)
    cloud = CodeCloud(data.shapes, config.blend, clip.device, grafts)
    if config.conditioning == "image":
        return cloud, pictured_examples(data.shapes, data.views, clip)
    materials = set(vocabulary.word[vocabulary.kind == "material"])
    pairs = draw_pairs(captions, materials, data.shapes, config.pairs, config.repaint, config.borrow, rng)
    return cloud, known_examples(pairs, data.shapes, clip, memo)


def train_model(backbone: Model, data: TrainingData, clip: Clip, config: TrainConfig, memo: Memo = NO_MEMO) -> Trained:
    """Train text mappers on a frozen backbone."""
    torch.manual_seed(config.seed)
    rng, captions = np.random.default_rng(config.seed), trainable(data.captions)
    flow, text_dim = config.flow if config.mapper == "flow" else None, clip.texts([""]).shape[1]
    changes = {"flow": flow, "text_dim": text_dim, "clip": clip.config.model_dump(), "gated": True}
    model = Model(backbone.card.model_copy(update=changes | ({"truncation": 1.0} if flow else {}))).to(clip.device)
    model.generator = backbone.generator
    if not flow and not (config.warm_steps and backbone.card.flow):
        model.mappers.start_from(one_pass(backbone, config.distil_steps, memo).mappers)

    known, losses, lafite = None, [], config.conditioning == "image"
    if config.warm_steps:
        cloud, examples = warm_examples(backbone, data, clip, config, rng, memo)
        known = None if config.own_samples or lafite else examples.texts
        flows = model.mappers if flow else Mappers(model.generator, text_dim, config.flow).to(clip.device)
        losses = fit_flows(flows, cloud, examples, config.warm_steps, config.color_penalty, memo)
        if not flow:
            losses += distil(model.mappers, flows, examples.texts, config.distil_steps, memo)
    fit_gate(model, clip, captions, known, max(config.pairs // 10, 200), rng)

    warm = deepcopy(model)
    curve = align(model, clip, captions, data.views, config.align, lafite, rng, memo)
    return Trained(model, warm, pd.DataFrame({"step": range(len(losses)), "loss": losses}), curve)
