"""From a backbone and captions to a text-to-3D model: the warm start, the gate, and the paper's training."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator
from torch import Tensor

from taps3d_core.clip.model import Clip
from taps3d_core.mappers.alignment import AlignConfig, align
from taps3d_core.mappers.gate import fit_gate
from taps3d_core.mappers.grafts import find_grafts
from taps3d_core.mappers.lexicon import fill_lexicon, lexicon_card
from taps3d_core.mappers.looks import LooksConfig, start_looks, teach_looks
from taps3d_core.mappers.own_samples import sampled_examples
from taps3d_core.mappers.pairs import Pair, PairMaker, draw_captions, trainable
from taps3d_core.mappers.parts import find_parts
from taps3d_core.models.compact import CompactGenerator
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.mappers import Mappers, PaperMapper
from taps3d_core.models.palette import texture_code
from taps3d_core.models.store import Model
from taps3d_core.models.words import LexiconCard
from taps3d_core.optim.code_cloud import CodeCloud
from taps3d_core.optim.flows import Examples, distil, fit_flows
from taps3d_core.prompts.wording import tokens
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
    grafts: int = Field(ge=0, le=100)
    own_samples: NonNegativeInt
    warm_steps: NonNegativeInt
    color_penalty: NonNegativeFloat
    distil_steps: PositiveInt
    blend: float = Field(ge=0, le=1)
    align: AlignConfig
    looks: LooksConfig
    seed: NonNegativeInt

    @model_validator(mode="after")
    def _flows_have_a_start(self) -> TrainConfig:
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
    part_names: Mapping[str, Sequence[str]]  # the user's, for some categories' body and support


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


def paired_examples(pairs: list[Pair], shapes: pd.DataFrame, texts: Tensor, colorless: Tensor | None) -> Examples:
    """Pairs as tensors, given the table of the training shapes' codes, and their texts as the mappers take them."""
    rows = pd.Index(shapes.object_id).get_indexer(pd.Index([pair.object_id for pair in pairs]))
    textures = texture_code(np.stack([pair.paints for pair in pairs]))
    factors = torch.tensor(np.stack([pair.factors for pair in pairs]), device=texts.device)
    needs = torch.tensor([pair.needs for pair in pairs], device=texts.device)
    return Examples(
        torch.tensor(rows, device=texts.device), factors.new_tensor(textures), texts, colorless, factors, needs
    )


def pictured_examples(shapes: pd.DataFrame, views: Mapping[str, Arrays], clip: Clip) -> Examples:
    """Each training shape with the embedding of a view where a text's would be."""
    images = torch.cat(
        [clip.images(composite(premultiplied(stored_views(views[name], [0])))) for name in shapes.object_id]
    )
    textures = np.stack(shapes.texture)
    return Examples(torch.arange(len(images), device=clip.device), images.new_tensor(textures), images, images)


def pair_maker(data: TrainingData, clip: Clip, rng: np.random.Generator) -> PairMaker:
    captions, kinds = trainable(data.captions), dict(zip(data.vocabulary.word, data.vocabulary.kind, strict=True))
    parts = find_parts(clip, data.shapes, captions, data.part_names)
    return PairMaker(captions, kinds, data.shapes, parts, rng)


def code_cloud(backbone: Model, shapes: pd.DataFrame, config: TrainConfig) -> CodeCloud:
    generator = backbone.generator
    assert isinstance(generator, CompactGenerator)
    grafts = find_grafts(generator, shapes, config.grafts, config.seed)
    return CodeCloud(shapes, config.blend, generator.palette.device, grafts)


def embedded_examples(
    backbone: Model, data: TrainingData, clip: Clip, config: TrainConfig, rng: np.random.Generator, memo: Memo
) -> tuple[CodeCloud, Examples]:
    if config.own_samples:
        counts = config.own_samples, config.pairs
        return sampled_examples(backbone, clip, trainable(data.captions), counts, config.blend, rng, memo)
    if config.conditioning == "image":
        return code_cloud(backbone, data.shapes, config), pictured_examples(data.shapes, data.views, clip)
    maker = pair_maker(data, clip, rng)
    pairs = [pair for pair in maker.draw(config.pairs, config.repaint) if not pair.reserved]
    phrases = [pair.text for pair in pairs] + [maker.colorless(pair.text) for pair in pairs]
    embedded = memo("texts", lambda: {"texts": clip.texts(phrases).cpu().numpy()})
    texts, colorless = torch.tensor(embedded["texts"], device=clip.device).chunk(2)
    cloud = code_cloud(backbone, data.shapes.assign(marks=data.shapes.object_id.map(maker.marks)), config)
    return cloud, paired_examples(pairs, data.shapes, texts, colorless)


def text_model(backbone: Model, clip: Clip, flow: FlowConfig | None, lexicon: LexiconCard | None = None) -> Model:
    """The backbone's generator with new mappers."""
    changes: dict = {"flow": flow, "text_dim": clip.texts([""]).shape[1], "clip": clip.config.model_dump()}
    changes |= {"lexicon": lexicon, "gated": not lexicon} | ({"truncation": 1.0} if flow else {})
    model = Model(backbone.card.model_copy(update=changes)).to(clip.device)
    model.generator = backbone.generator
    return model


def warm_start_on_words(
    backbone: Model, data: TrainingData, clip: Clip, config: TrainConfig, rng: np.random.Generator, memo: Memo
) -> tuple[Model, list[float], list[str]]:
    """Flows that read a prompt word by word, their losses, and the looks that no pair teaches."""
    maker = pair_maker(data, clip, rng)
    pairs = list(maker.draw(config.pairs, config.repaint))
    said = set(tokens(" ".join(pair.text for pair in pairs)))
    looks = sorted(set(config.looks.words) - said) if config.looks.steps else []
    model = text_model(backbone, clip, config.flow, lexicon_card(maker, pairs, backbone.generator, data.shapes, looks))
    lexicon = fill_lexicon(model, maker, data.views, clip, memo)
    pairs = [pair for pair in pairs if not pair.reserved]
    examples = paired_examples(pairs, data.shapes, lexicon.rows([tokens(pair.text) for pair in pairs]), None)
    cloud = code_cloud(backbone, data.shapes.assign(marks=data.shapes.object_id.map(maker.marks)), config)
    losses = fit_flows(model.mappers, cloud, examples, config.warm_steps, 0, memo)
    start_looks(model, looks)
    return model, losses, looks


def warm_start_on_embeddings(
    backbone: Model, data: TrainingData, clip: Clip, config: TrainConfig, rng: np.random.Generator, memo: Memo
) -> tuple[Model, list[float]]:
    """Mappers that take CLIP's embedding of a whole text, with their gate, and their losses."""
    model = text_model(backbone, clip, flow := config.flow if config.mapper == "flow" else None)
    if not flow and not (config.warm_steps and backbone.card.flow):
        model.mappers.start_from(one_pass(backbone, config.distil_steps, memo).mappers)
    if not flow and not config.warm_steps:
        texts = clip.texts(list(draw_captions(trainable(data.captions), 1000, rng).caption))
        if config.conditioning == "image":
            texts = pictured_examples(data.shapes, data.views, clip).texts if len(data.shapes) else texts
        for mapper in model.mappers.children():
            assert isinstance(mapper, PaperMapper)
            mapper.spread_out(texts)
    known, losses = None, []
    if config.warm_steps:
        cloud, examples = embedded_examples(backbone, data, clip, config, rng, memo)
        known = None if config.own_samples or config.conditioning == "image" else examples.texts
        flows = model.mappers if flow else Mappers(model.generator, model.card.text_dim, config.flow).to(clip.device)
        losses = fit_flows(flows, cloud, examples, config.warm_steps, config.color_penalty, memo)
        if not flow:
            losses += distil(model.mappers, flows, examples.texts, config.distil_steps, memo)
    fit_gate(model, clip, trainable(data.captions), known, min(max(config.pairs // 10, 200), 3000), rng)
    return model, losses


def train_model(backbone: Model, data: TrainingData, clip: Clip, config: TrainConfig, memo: Memo = NO_MEMO) -> Trained:
    """Train text mappers on a frozen backbone."""
    torch.manual_seed(config.seed)
    rng, lafite = np.random.default_rng(config.seed), config.conditioning == "image"
    if config.mapper == "flow" and not lafite and not config.own_samples:
        model, losses, looks = warm_start_on_words(backbone, data, clip, config, rng, memo)
    else:
        (model, losses), looks = warm_start_on_embeddings(backbone, data, clip, config, rng, memo), []
    warm, captions = deepcopy(model), trainable(data.captions)
    curve = align(model, clip, captions, data.views, config.align, lafite, rng, memo)
    if looks:
        teach_looks(model, clip, captions, data.views, looks, (config.looks, config.align), rng, memo)
    if config.mapper == "flow":  # far within their own error, and half the size when stored
        model.mappers.half().float()
    return Trained(model, warm, pd.DataFrame({"step": range(len(losses)), "loss": losses}), curve)
