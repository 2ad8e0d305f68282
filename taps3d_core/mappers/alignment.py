"""The paper's training (Sec. 3.4 to 3.6): CLIP losses on renderings, through the frozen generator, into the mappers."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor

from taps3d_core.clip.model import Clip
from taps3d_core.mappers.lessons import Batch, Lessons, resized
from taps3d_core.models.generator import Codes
from taps3d_core.models.mappers import Mappers, PaperMapper
from taps3d_core.models.store import Model
from taps3d_core.optim.average import MovingAverage
from taps3d_core.optim.checkpoints import resumable
from taps3d_core.optim.shared_batch import SharedBatch
from taps3d_core.optim.trainer import step_if
from taps3d_core.render.backgrounds import composite
from taps3d_core.render.differentiable import render
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import autocast, chosen, constant
from taps3d_core.runtime.files import Arrays, Memo


class AlignConfig(Config):
    steps: NonNegativeInt
    batch: PositiveInt
    geometry_rate: NonNegativeFloat
    texture_rate: NonNegativeFloat
    clip_weight: NonNegativeFloat
    image_weight: NonNegativeFloat
    anchor: NonNegativeFloat
    backgrounds: bool
    size: int = Field(ge=32, le=4096)
    average: NonNegativeInt
    whiten: bool
    first_layer_gain: PositiveFloat

    @model_validator(mode="after")
    def _optimizer(mappers: Mappers, config: AlignConfig) -> torch.optim.Adam:
    """The authors' Adam, over each mapper whose rate is not 0. The other is frozen."""
    groups = []
    for mapper, rate in (mappers.geometry, config.geometry_rate), (mappers.texture, config.texture_rate):
        for name, weight in mapper.requires_grad_(rate > 0).named_parameters():
            gain = config.first_layer_gain if name == "layers.0.weight" else 1  # where the text joins the noise
            groups.append((gain * rate, weight))
    by_rate = {rate: [weight for own, weight in groups if own == rate] for rate, _ in groups if rate}
    return torch.optim.Adam([{"params": x, "lr": rate} for rate, x in by_rate.items()], betas=(0.0, 0.99), fused=True)


def _train(model: Model, clip: Clip, lessons: Lessons, config: AlignConfig, curve: Tensor, memo: Memo) -> None:
    mappers, start = model.mappers, deepcopy(model.mappers).requires_grad_(False)
    for mapper in mappers.children():
        if config.whiten and isinstance(mapper, PaperMapper):
            mapper.whiten(lessons.conditions)
    optimizer = _optimizer(mappers, config)
    weights = [weight for weight in mappers.parameters() if weight.requires_grad]
    shared, average = (
        SharedBatch(weights, config.batch, halves=True),
        MovingAverage(weights, config.average, config.batch),
    )
    for step in resumable(memo, "CLIP training", config.steps, mappers, optimizer, curve, *average.means):
        terms = shared.backward(partial(pair_losses, model, start, clip, config, lessons.batch(step, shared.own)))
        sound = torch.nn.utils.get_total_norm([weight.grad for weight in weights if weight.grad is not None]).isfinite()
        step_if(optimizer, sound)
        average.update(step)
        curve[step] = torch.cat([terms[:, 1:4].mean(0), terms[:, 4:].sum(0), ~sound[None]])
    average.adopt()
