"""The paper's training (Sec. 3.4 to 3.6): CLIP losses on renderings, through the frozen generator, into the mappers."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.clip.model import Clip
from taps3d_core.mappers.pairs import draw_captions
from taps3d_core.models.generator import Codes, Fields
from taps3d_core.models.mappers import Mappers, Noise
from taps3d_core.models.store import Model
from taps3d_core.optim.checkpoints import resumable
from taps3d_core.optim.shared_batch import SharedBatch
from taps3d_core.prompts.wording import tokens
from taps3d_core.render.backgrounds import composite, premultiplied, random_backgrounds
from taps3d_core.render.differentiable import render
from taps3d_core.render.views import stored_views
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import autocast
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


class Batch(NamedTuple):
    """A step's draws, a row an example."""

    object_ids: list[str]
    texts: Tensor  # the captions' embeddings [B, D]
    words: Tensor | None  # or their rows of words [B, L], for mappers that read those
    noise: Noise
    seeds: list[int]  # of each pair's view and background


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

    def color(shape: Fields, points: Tensor, normals: Tensor) -> Tensor:
        return generator.color(shape, points[None], normals[None])[0]

    colors = [partial(color, shape) for shape in fields.unbind()]
    return render(
        generator.surfaces(fields, generator.inside(fields)), colors, cameras, size, not model.card.baked_light
    )


def real_view(record: Arrays, size: int, rng: np.random.Generator) -> tuple[Tensor, np.ndarray]:
    """A random view [1, 4, size, size] of an object, and its camera [2]."""
    view = int(rng.integers(len(record["cameras"])))
    return resized(premultiplied(stored_views(record, [view])), size), record["cameras"][view]


def resized(images: Tensor, size: int) -> Tensor:
    return images if images.shape[-1] == size else F.interpolate(images, size, mode="bilinear", antialias=True)


def pair_losses(
    model: Model,
    start: Mappers,
    clip: Clip,
    views: Mapping[str, Arrays],
    config: AlignConfig,
    lafite: bool,
    batch: Batch,
    rows: slice,
) -> Tensor:
    """Eq. 3, its three terms, and whether the shape is empty [rows, 5], given the mappers that training began with."""
    rngs = [np.random.default_rng(seed) for seed in batch.seeds[rows]]
    pictures, cameras = zip(
        *(real_view(views[name], clip.size, rng) for name, rng in zip(batch.object_ids[rows], rngs, strict=True)),
        strict=True,
    )
    real, noise = torch.cat(pictures).to(clip.device), Noise(*(z[rows] for z in batch.noise))
    behind = torch.cat([random_backgrounds(1, clip.size, rng) for rng in rngs]).to(real) if config.backgrounds else 0
    text = clip.images(composite(real)) if lafite else batch.texts[rows]
    said = text if batch.words is None else batch.words[rows]
    codes = model.mappers(noise, said)
    images = resized(render_batch(model, codes, np.stack(cameras), config.size), clip.size)
    fake, seen = clip.images(composite(images, behind)), clip.images(composite(real, behind))
    terms = torch.stack([clip_loss(fake, text), image_loss(fake, seen), anchor_loss(codes, start(noise, said))], 1)
    total = terms @ terms.new_tensor([config.clip_weight, config.image_weight, config.anchor])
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
) -> pd.DataFrame:
    """Train the mappers on Eq. 3 with `trainable` captions, and return the curves.

    With `lafite`, the baseline of Table 5, the real view's embedding stands in for the caption's.
    """
    mappers, start = model.mappers, deepcopy(model.mappers).requires_grad_(False)
    rates = (mappers.geometry, config.geometry_rate), (mappers.texture, config.texture_rate)
    optimizer = torch.optim.Adam(
        [{"params": mapper.parameters(), "lr": rate} for mapper, rate in rates], betas=(0.0, 0.99)
    )
    shared = SharedBatch(list(mappers.parameters()), config.batch, halves=True)
    losses = partial(pair_losses, model, start, clip, views, config, lafite)
    curve: list[dict] = []
    for step in resumable(memo, "CLIP training", config.steps, mappers, optimizer, rng, curve):
        rows, seeds = draw_captions(captions, config.batch, rng), rng.integers(2**62, size=config.batch).tolist()
        words = model.lexicon.rows(list(map(tokens, rows.caption))) if model.lexicon else None
        batch = Batch(list(rows.object_id), clip.texts(list(rows.caption)), words, mappers.noise(seeds), seeds)
        terms = shared.backward(partial(losses, batch))
        if finite := torch.nn.utils.clip_grad_norm_(mappers.parameters(), 10).isfinite().item():
            optimizer.step()
        means = dict(zip(("clip", "image", "anchor"), terms[:, 1:4].mean(0).tolist(), strict=True))
        curve.append({"step": step} | means | {"empty": int(terms[:, 4].sum()), "skipped": int(not finite)})
    return pd.DataFrame(curve, columns=["step", "clip", "image", "anchor", "empty", "skipped"])
