"""Fits a compact generator's distances and paint borders as an auto-decoder: a learned code a shape, and no GAN."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.geometry.cloud import outline
from taps3d_core.geometry.mesh import TRUNCATION
from taps3d_core.models.box import sides
from taps3d_core.models.compact import CompactGenerator, blurred
from taps3d_core.models.grids import decoded
from taps3d_core.optim.shared_batch import SharedBatch
from taps3d_core.optim.trainer import Trainer
from taps3d_core.optim.whitened import WhitenedLayer
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import Arrays, Memo

QUERIES, PAINTED = 1408, 768  # points a shape, a step
JITTER = 0.002  # how far a query moves at random, with its distance following its slope
FAR_JITTER = 0.007  # and one that is beyond the truncation, so that no stray matter hides between such queries
SHELL = 0.003  # how far off the surface paints are fitted
WRONG_SIDE, PAINT_WEIGHT = 8, 1
TEXEL_RATE = 80  # times `rate`: how far a step moves a shape's own texels
APART = 0.3  # the noise in the first forms, which keeps apart even shapes with one outline
CROWDED = 1.5  # shapes for each hidden unit, beyond which the forms and the trunk must learn what shapes share


class FitConfig(Config):
    steps: PositiveInt
    batch: PositiveInt
    rate: PositiveFloat
    code_noise: NonNegativeFloat
    seed: NonNegativeInt


class Targets(NamedTuple):
    """Every training shape's, in random order."""

    queries: Tensor  # [N, S, 3]
    sdf: Tensor  # [N, S]
    slope: Tensor  # [N, S, 3] in 127ths
    points: Tensor  # [N, S / 2, 3]
    normals: Tensor  # [N, S / 2, 3] in 127ths
    paint: Tensor  # [N, S / 2], each point's slot


class Batch(NamedTuple):
    shapes: Tensor  # [B]
    points: Tensor  # [B, QUERIES + PAINTED, 3]
    sdf: Tensor  # [B, QUERIES], in units of the truncation
    exact: Tensor  # [B, QUERIES], false where only the side is known
    paint: Tensor  # [B, PAINTED]


def sdf_loss(predicted: Tensor, target: Tensor, exact: Tensor) -> Tensor:
    """For each shape [B], on distances [B, N]. Errors near the surface weigh most, and those of sign more still."""
    near = F.smooth_l1_loss(predicted, target, beta=0.02, reduction="none") / (0.2 + target.abs())
    one_sided = torch.where(target > 0, 4 * F.relu(0.2 - predicted), 1.5 * F.relu(predicted + 0.6))
    wrong_side = F.relu(-predicted * target.sign()) * (target.abs() > 0.08)
    return (near.where(exact, one_sided) + WRONG_SIDE * wrong_side).mean(1)


def initial_forms(scans: Sequence[Arrays], dim: int) -> Tensor:
    """Principal components [shapes, dim] of the outlines in their boxes, so that like forms start with like codes."""
    outlines = torch.tensor(np.stack([outline(scan["points"] / scan["box"]) for scan in scans]))
    u, s, _ = torch.svd_lowrank(outlines - outlines.mean(0), min(dim, len(scans)), niter=4)
    codes = u * s.sqrt()
    codes = F.pad(codes / codes.square().mean().sqrt().clamp(min=1e-6), (0, dim - codes.shape[1]))
    return codes + APART * torch.randn_like(codes)


def draw_batch(targets: Targets, shapes: Tensor, rng: np.random.Generator) -> Batch:
    def window(columns: Sequence[Tensor], count: int) -> list[Tensor]:
        start = int(rng.integers(max(columns[0].shape[1] - count, 0) + 1))
        return [column[:, start : start + count].index_select(0, shapes).float() for column in columns]

    (queries, sdf, slope), (points, normals, paint) = window(targets[:3], QUERIES), window(targets[3:], PAINTED)
    moves, exact = JITTER * sdf.new_tensor(rng.standard_normal(queries.shape[1:])), slope.any(2)
    reach = torch.where(~exact & (sdf < 0), FAR_JITTER / JITTER, 1)[..., None]
    heights = SHELL * sdf.new_tensor(rng.standard_normal((points.shape[1], 1)))
    return Batch(
        shapes,
        torch.cat([queries + reach * moves, points + heights / 127 * normals], 1),
        (sdf + torch.einsum("bni,ni->bn", slope, moves / 127)) / TRUNCATION,
        exact,
        paint.long(),
    )


def fit_losses(generator: CompactGenerator, texels: Tensor, frames: Tensor, batch: Batch, rows: slice) -> Tensor:
    """The whole loss, that of shape and that of paint [rows, 3], given the batch's own texels [B, T]."""
    shapes, points, sdf, exact, paint = (column[rows] for column in batch)
    planes, lines = generator.grids(texels[rows])
    near, on = (points / sides(frames[shapes, None])).split([sdf.shape[1], paint.shape[1]], 1)
    shape = sdf_loss(decoded(generator.distance_head, planes, lines, near)[..., 0], sdf, exact)
    logits = decoded(generator.paint_head, planes, blurred(lines), on)
    borders = F.cross_entropy(logits.mT, paint, reduction="none").mean(1)
    return torch.stack([shape + PAINT_WEIGHT * borders, shape, borders], 1)


def fit_forms(
    generator: CompactGenerator, start: Tensor, frames: Tensor, targets: Targets, config: FitConfig, memo: Memo
) -> tuple[Tensor, pd.DataFrame]:
    """Fit the generator and the shapes' forms [N, D] from where they `start`, and return those and the curves."""
    rng, crowded = np.random.default_rng(config.seed), len(start) > CROWDED * generator.config.hidden
    forms, wide = nn.Parameter(start, crowded), WhitenedLayer(generator.texels.requires_grad_(False))
    layers = [*generator.trunk.requires_grad_(crowded), *generator.distance_head[:-1], *generator.paint_head[:-1]]
    hidden = [layer.weight for layer in layers if isinstance(layer, nn.Linear)]
    trainer = Trainer(generator, hidden, (3 * config.rate, config.rate), config.steps, "backbone", 3)
    trainer.add(forms, 0.005)
    texels = nn.Parameter(start.new_zeros(min(config.batch, len(forms)), generator.texels.shape[1]))
    heads = [*generator.distance_head.parameters(), *generator.paint_head.parameters()]
    shared, errors = SharedBatch([texels, *heads], len(texels), halves=True), np.ones(len(forms))
    curve: list[dict] = []
    for step in trainer.run(memo, forms, wide, rng, errors, curve):
        # Shapes that fit worst come up most: a fern needs many more looks than a rock.
        shapes = rng.choice(len(forms), shared.batch, replace=False, p=errors**1.5 / (errors**1.5).sum())
        noise = start.new_tensor(rng.normal(0, config.code_noise, (shared.batch, forms.shape[1])))
        batch = draw_batch(targets, torch.tensor(shapes, device=forms.device), rng)
        inputs = generator.texel_inputs(generator.hidden(forms[batch.shapes] + noise))
        texels.data = (outputs := wide(inputs)).detach()
        terms = shared.backward(partial(fit_losses, generator, texels, frames, batch)).cpu()
        assert texels.grad is not None
        if crowded:
            torch.autograd.backward([outputs, 0.005 * forms[batch.shapes].square().mean()], [texels.grad, None])
        trainer.step(terms[:, 0].mean())
        if finite := bool(terms.isfinite().all()):
            wide.step(inputs, texels.grad, TEXEL_RATE * config.rate * trainer.share, step)
            errors[shapes] = 0.5 * errors[shapes] + 0.5 * terms[:, 0].numpy()
        shape_loss, paint_loss = terms[:, 1:].mean(0).tolist()
        curve.append({"step": step, "shape": shape_loss, "color": paint_loss, "skipped": not finite})
    wide.round_off()
    generator.texels.data = generator.texels.contiguous()  # as when loaded, or products would round differently
    return forms.detach(), pd.DataFrame(curve)
