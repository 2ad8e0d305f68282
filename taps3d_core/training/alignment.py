"""The paper's training (Sec. 3.4 to 3.6): CLIP losses on renderings, through the frozen generator, into the mappers."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.config import Config
from taps3d_core.files import Arrays, Memo
from taps3d_core.models.generator import Codes, Fields
from taps3d_core.models.store import Model
from taps3d_core.render.backgrounds import composite, premultiplied, random_backgrounds
from taps3d_core.render.differentiable import render
from taps3d_core.render.views import stored_views
from taps3d_core.text.clip import Clip
from taps3d_core.training.checkpoints import resumable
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
    size: int = Field(ge=32, le=4096)


def clip_loss(fake: Tensor, text: Tensor) -> Tensor:
    """Eq. 1, on unit-length embeddings [B, D]."""
    return 1 - (fake * text).sum(1).mean()


def image_loss(fake: Tensor, real: Tensor) -> Tensor:
    """Eq. 2, on unit-length embeddings [B, D]."""
    return 1 - (fake * real).sum(1).mean()


def anchor_loss(codes: Codes, start: Codes) -> Tensor:
    """Not in the paper: unchecked, CLIP's gradient leads to codes whose shapes fall apart."""
    return F.mse_loss(codes.geometry, start.geometry) + F.mse_loss(codes.texture, start.texture)


def render_batch(model: Model, codes: Codes, cameras: np.ndarray, size: int) -> Tensor:
    """Premultiplied RGBA [B, 4, size, size], one camera [B, 2] a shape."""
    generator = model.generator

    def color(shape: Fields, points: Tensor) -> Tensor:
        return generator.color(shape, points[None])[0]

    def picture(shape: Fields, camera: Sequence[float]) -> Tensor:
        vertices, faces = generator.surface(shape, generator.inside(shape))
        return render(vertices, faces, partial(color, shape), camera, size, not model.card.baked_light)

    return torch.stack([picture(*view) for view in zip(generator(codes).unbind(), cameras, strict=True)])


def real_views(records: list[Arrays], size: int, rng: np.random.Generator) -> tuple[Tensor, np.ndarray]:
    """A random view [B, 4, size, size] of each object, and its camera [B, 2]."""
    chosen = [(record, int(rng.integers(len(record["cameras"])))) for record in records]
    images = [resized(premultiplied(stored_views(record, [view])), size) for record, view in chosen]
    return torch.cat(images), np.stack([record["cameras"][view] for record, view in chosen])


def resized(images: Tensor, size: int) -> Tensor:
    return images if images.shape[-1] == size else F.interpolate(images, size, mode="bilinear", antialias=True)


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
    weights = {"clip": config.clip_weight, "image": config.image_weight, "anchor": config.anchor}
    curve: list[dict] = []
    for step in resumable(memo, "CLIP training", config.steps, mappers, optimizer, rng, curve):
        rows = draw_captions(captions, config.batch, rng)
        real, cameras = real_views([views[object_id] for object_id in rows.object_id], clip.size, rng)
        behind = random_backgrounds(len(rows), clip.size, rng).to(clip.device) if config.backgrounds else 0
        seen = clip.images(composite(real.to(clip.device), behind))
        text = clip.images(composite(real)) if lafite else clip.texts(list(rows.caption))
        noise = mappers.noise(rng.integers(2**62, size=len(rows)).tolist())
        codes = mappers(noise, text)
        images = resized(render_batch(model, codes, cameras, config.size), clip.size)
        fake = clip.images(composite(images, behind))
        losses = {
            "clip": clip_loss(fake, text),
            "image": image_loss(fake, seen),
            "anchor": anchor_loss(codes, start(noise, text)),
        }
        optimizer.zero_grad()
        torch.stack([weights[name] * loss for name, loss in losses.items()]).sum().backward()
        if finite := torch.nn.utils.clip_grad_norm_(mappers.parameters(), 10).isfinite().item():
            optimizer.step()
        counts = {"empty": int((images[:, 3].amax((1, 2)) == 0).sum()), "skipped": int(not finite)}
        curve.append({"step": step} | {name: loss.item() for name, loss in losses.items()} | counts)
    return pd.DataFrame(curve, columns=["step", "clip", "image", "anchor", "empty", "skipped"])
