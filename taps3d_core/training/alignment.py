"""The paper's training (Sec. 3.4 to 3.6): CLIP losses on renderings, through the frozen generator, into the mappers."""

from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor
from torch.nn import functional as F
from tqdm import trange

from taps3d_core.config import Config
from taps3d_core.models.generator import Codes, Fields, Generator
from taps3d_core.models.store import Model
from taps3d_core.render.backgrounds import STUDIO, composite, premultiplied, random_backgrounds
from taps3d_core.render.differentiable import render
from taps3d_core.render.views import stored_views
from taps3d_core.tables import Shards
from taps3d_core.text.clip import Clip
from taps3d_core.training.pairs import draw_captions


class AlignConfig(Config):
    steps: NonNegativeInt
    batch: PositiveInt
    geometry_rate: NonNegativeFloat
    texture_rate: NonNegativeFloat
    clip_weight: NonNegativeFloat
    image_weight: NonNegativeFloat
    anchor: NonNegativeFloat
    backgrounds: bool


def clip_loss(fake: Tensor, text: Tensor) -> Tensor:
    """Eq. 1, on unit-length embeddings [B, D]."""
    return 1 - (fake * text).sum(1).mean()


def image_loss(fake: Tensor, real: Tensor) -> Tensor:
    """Eq. 2, on unit-length embeddings [B, D]."""
    return 1 - (fake * real).sum(1).mean()


def anchor_loss(codes: Codes, start: Codes) -> Tensor:
    """Not in the paper: unchecked, CLIP's gradient leads to codes whose shapes fall apart."""
    return F.mse_loss(codes.geometry, start.geometry) + F.mse_loss(codes.texture, start.texture)


def render_batch(generator: Generator, codes: Codes, cameras: np.ndarray, size: int) -> Tensor:
    """Premultiplied RGBA [B, 4, size, size], one camera [B, 2] a shape."""

    def color(shape: Fields, points: Tensor) -> Tensor:
        return generator.color(shape, points[None])[0]

    shapes = generator(codes).unbind()
    return torch.stack(
        [
            render(*generator.surface(shape, generator.inside(shape)), partial(color, shape), camera, size)
            for shape, camera in zip(shapes, cameras, strict=True)
        ]
    )


def align(
    model: Model, clip: Clip, captions: pd.DataFrame, views: Shards, config: AlignConfig, rng: np.random.Generator
) -> pd.DataFrame:
    """Train the mappers on Eq. 3 with `trainable` captions, and return the curves."""
    mappers, start = model.mappers, deepcopy(model.mappers).requires_grad_(False)
    rates = (mappers.geometry, config.geometry_rate), (mappers.texture, config.texture_rate)
    optimizer = torch.optim.Adam(
        [{"params": mapper.parameters(), "lr": rate} for mapper, rate in rates], betas=(0.0, 0.99)
    )
    drawn = draw_captions(captions, config.steps * config.batch, rng)
    curve = []
    for step in trange(config.steps, desc="CLIP training", unit="step", mininterval=1):
        rows = drawn.iloc[step * config.batch : (step + 1) * config.batch]
        records = [views[object_id] for object_id in rows.object_id]
        chosen = [(record, int(rng.integers(len(record["cameras"])))) for record in records]
        real = premultiplied(np.concatenate([stored_views(record, [view]) for record, view in chosen])).to(clip.device)
        real = F.interpolate(real, clip.size, mode="bilinear", antialias=True)
        cameras = np.stack([record["cameras"][view] for record, view in chosen])
        behind = random_backgrounds(len(rows), clip.size, rng).to(clip.device) if config.backgrounds else STUDIO

        text, noise = clip.texts(list(rows.caption)), mappers.noise(rng.integers(2**62, size=len(rows)).tolist())
        codes = mappers(noise, text)
        images = render_batch(model.generator, codes, cameras, clip.size)
        fake = clip.images(composite(images, behind))
        losses = {
            "clip": clip_loss(fake, text),
            "image": image_loss(fake, clip.images(composite(real, behind))),
            "anchor": anchor_loss(codes, start(noise, text)),
        }
        optimizer.zero_grad()
        (
            config.clip_weight * losses["clip"]
            + config.image_weight * losses["image"]
            + config.anchor * losses["anchor"]
        ).backward()
        finite = torch.nn.utils.clip_grad_norm_(mappers.parameters(), 10).isfinite().item()
        if finite:
            optimizer.step()
        counts = {"empty": int((images[:, 3].amax((1, 2)) == 0).sum()), "skipped": int(not finite)}
        curve.append({"step": step} | {name: loss.item() for name, loss in losses.items()} | counts)
    return pd.DataFrame(curve, columns=["step", "clip", "image", "anchor", "empty", "skipped"])
