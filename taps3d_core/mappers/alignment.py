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
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.store import Model
from taps3d_core.optim.average import MovingAverage
from taps3d_core.optim.checkpoints import resumable
from taps3d_core.optim.shared_batch import SharedBatch
from taps3d_core.optim.trainer import scale_rates, step_if
from taps3d_core.render.backgrounds import composite
from taps3d_core.render.differentiable import render
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import autocast, chosen, constant
from taps3d_core.runtime.files import Arrays, Memo

Rates = dict[float, list[Tensor]]  # the weights that learn at each rate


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
    first_layer_gain: PositiveFloat
    decay: float = Field(ge=0, le=1)

    @model_validator(mode="after")
    def _trains_something(self) -> AlignConfig:
        if self.steps and not (self.geometry_rate or self.texture_rate):
            raise ValueError("both rates are 0: raise one, or set steps to 0")
        return self


def clip_loss(fake: Tensor, text: Tensor) -> Tensor:
    """Eq. 1 for each pair [B], on unit-length embeddings [B, D]."""
    return 1 - (fake * text).sum(1)


def image_loss(fake: Tensor, real: Tensor) -> Tensor:
    """Eq. 2 for each pair [B], on unit-length embeddings [B, D]."""
    return 1 - (fake * real).sum(1)


def anchor_loss(codes: Codes, start: Codes) -> Tensor:
    """Not in the paper: unchecked, CLIP's gradient leads to codes whose shapes fall apart."""
    return (codes.geometry - start.geometry).square().mean(1) + (codes.texture - start.texture).square().mean(1)


def render_batch(model: Model, codes: Codes, cameras: np.ndarray, size: int) -> Tensor:
    """Premultiplied RGBA [B, 4, size, size], one camera [B, 2] a shape."""
    generator = model.generator
    with autocast(codes.geometry.device):
        fields = generator(codes)
    mesher = generator.dense_surface if "kaolin" in chosen() else generator.surface
    surface = mesher(fields, generator.inside(fields))
    return render(surface, partial(generator.color, fields), cameras, size, not model.card.baked_light)


def pair_losses(model: Model, start: Mappers, clip: Clip, config: AlignConfig, batch: Batch, rows: slice) -> Tensor:
    """Eq. 3, its three terms, and whether the shape is empty [rows, 5], given the mappers that training began with."""
    text, said, noise, real, behind, cameras = batch.part(rows)
    codes = model.mappers(noise, said)
    images = resized(render_batch(model, codes, cameras, config.size), clip.size)
    fake = clip.images(composite(images, behind))
    seen = clip.images(composite(real, behind)) if config.image_weight else fake.detach()
    anchor = anchor_loss(codes, start(noise, said) if config.anchor else codes)
    terms = torch.stack([clip_loss(fake, text), image_loss(fake, seen), anchor], 1)
    total = terms @ constant([config.clip_weight, config.image_weight, config.anchor], terms)
    return torch.column_stack([total, terms, images.detach()[:, 3].amax((1, 2)) == 0])


def align(
    model: Model,
    clip: Clip,
    captions: pd.DataFrame,
    views: Mapping[str, Arrays],
    config: AlignConfig,
    lafite: bool,
    rng: np.random.Generator,
    memo: Memo,
    only: Rates | None = None,
) -> pd.DataFrame:
    """Train the mappers on Eq. 3 with `trainable` captions, leave them at their moving average, and return the curves.

    With `lafite`, the baseline of Table 5, the real view's embedding stands in for the caption's. With `only`, just
    those weights are trained, at those rates.
    """
    curve = torch.zeros(config.steps, 5, device=clip.device)  # a GPU never has to report it before the end
    if config.steps:
        lessons = Lessons(model, clip, captions, views, (config.steps, config.batch), config.backgrounds, lafite, rng)
        label, rates = ("looks", only) if only else ("CLIP training", _rates(model.mappers, config))
        _train(model, clip, lessons, config, rates, curve, label, memo)
    table = pd.DataFrame(curve.cpu().double().numpy(), columns=["clip", "image", "anchor", "empty", "skipped"])
    return table.astype({"empty": int, "skipped": int}).rename_axis("step").reset_index()


def _rates(mappers: Mappers, config: AlignConfig) -> Rates:
    """A mapper whose rate is 0 is frozen."""
    rates: Rates = {}
    for mapper, rate in (mappers.geometry, config.geometry_rate), (mappers.texture, config.texture_rate):
        for name, weight in mapper.requires_grad_(rate > 0).named_parameters():
            gain = config.first_layer_gain if name == "layers.0.weight" else 1  # where the text joins the noise
            rates.setdefault(gain * rate, []).append(weight)
    return {rate: weights for rate, weights in rates.items() if rate}


def _train(
    model: Model, clip: Clip, lessons: Lessons, config: AlignConfig, rates: Rates, curve: Tensor, label: str, memo: Memo
) -> None:
    mappers, start = model.mappers, deepcopy(model.mappers).requires_grad_(False)
    groups = [{"params": weights, "lr": rate} for rate, weights in rates.items()]
    optimizer = torch.optim.Adam(groups, betas=(0.0, 0.99), fused=True)  # the authors'
    weights = [weight for weight in mappers.parameters() if weight.requires_grad]
    shared = SharedBatch(weights, config.batch, halves=True)
    average = MovingAverage(weights, config.average, config.batch)
    for step in resumable(memo, label, config.steps, mappers, optimizer, curve, *average.means):
        terms = shared.backward(partial(pair_losses, model, start, clip, config, lessons.batch(step, shared.own)))
        sound = torch.nn.utils.get_total_norm([weight.grad for weight in weights if weight.grad is not None]).isfinite()
        scale_rates(optimizer, min((1 - step / config.steps) / max(config.decay, 1e-9), 1))
        step_if(optimizer, sound)
        average.update(step)
        curve[step] = torch.cat([terms[:, 1:4].mean(0), terms[:, 4:].sum(0), ~sound[None]])
    average.adopt()
