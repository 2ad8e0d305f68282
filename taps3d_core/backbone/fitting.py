"""Fits a compact generator to meshes as an auto-decoder: one learned geometry code a shape, and no GAN."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.geometry.cloud import outline
from taps3d_core.models.box import box_code
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Codes, Generator, GeneratorConfig
from taps3d_core.models.get3d import PublishedConfig, load_published
from taps3d_core.models.layers import ModulatedConv
from taps3d_core.models.palette import TEXTURE_DIM, texture_code
from taps3d_core.models.store import Model, ModelCard
from taps3d_core.optim.flows import CodeCloud, Examples, fit_flows
from taps3d_core.optim.shared_batch import SharedBatch
from taps3d_core.optim.trainer import Trainer
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import autocast
from taps3d_core.runtime.files import NO_MEMO, Arrays, Memo
from taps3d_core.scan.regions import MAX_CONTRAST, grain, painted
from taps3d_core.scan.targets import TRUNCATION

LOST_MATTER, STRAY_MATTER, SLOPE = 14, 10, 12
QUERIES, COLOR_POINTS = 3072, 768  # a shape, a step


class BackboneConfig(Config):
    published: PublishedConfig
    generator: GeneratorConfig
    steps: PositiveInt
    batch: PositiveInt
    rate: PositiveFloat
    code_noise: NonNegativeFloat
    stretch: float = Field(ge=0, le=0.3)
    prior: FlowConfig
    prior_steps: PositiveInt
    seed: NonNegativeInt

    @model_validator(mode="after")
    def _suits_the_codes(self) -> "BackboneConfig":
        made = self.generator
        if made.texture_dim != TEXTURE_DIM or made.deform or not made.boxed or made.geometry_dim <= 3:
            raise ValueError(
                f"a trained generator needs texture_dim {TEXTURE_DIM}, deform false, boxed true and geometry_dim over 3"
            )
        return self


@dataclass(frozen=True)
class Backbone:
    model: Model
    shapes: pd.DataFrame  # object_id, category, its `code` [D], and how far its box may `stretch`
    curve: pd.DataFrame


def sdf_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """L1 for each shape [B] on distances [B, N] in units of the truncation, one-sided past it.

    Errors near the surface weigh more, and so does losing matter: a leg of uncertain place should thicken, not vanish.
    Matter far from any surface is as bad, since it floats.
    """
    error = predicted - target
    near = torch.where(target.abs() > 0.99, F.relu(-error * target.sign()), error.abs()) / (0.25 + target.abs())
    lost = F.relu(target.clamp(max=0.12) - predicted) * (target > 0.04)
    stray = F.relu(predicted + 0.25) * (target < -0.5)
    return (near + LOST_MATTER * lost + STRAY_MATTER * stray).mean(1) + SLOPE * slope_loss(error, target)


def slope_loss(error: Tensor, target: Tensor) -> Tensor:
    """How far the errors [B, N] of twin queries near the surface differ. A ripple is slight, but steep, and shows."""
    near = target.abs() < 0.5
    return ((error[:, :-1:2] - error[:, 1::2]).abs() * (near[:, :-1:2] & near[:, 1::2])).mean(1)


def initial_codes(scans: Sequence[Arrays], dim: int) -> Tensor:
    """Principal components [shapes, dim] of the outlines in their boxes, so that like forms start with like codes."""
    outlines = torch.tensor(np.stack([outline(scan["points"] / scan["box"]) for scan in scans]))
    u, s, _ = torch.svd_lowrank(outlines - outlines.mean(0), min(dim, len(scans)), niter=4)
    codes = u * s.sqrt()
    return F.pad(codes / codes.square().mean().sqrt().clamp(min=1e-6), (0, dim - codes.shape[1]))


@torch.no_grad()
def initialize(generator: Generator) -> None:
    """Begin with gentle styles and faint planes, and with the grain in two channels of the finest learned image."""
    for name, weight in generator.named_parameters():
        if name.endswith("affine.weight"):
            weight.mul_(0.5)
        elif name.endswith(("togeo.weight", "totex.weight")):
            weight.mul_(0.1)
    for image in [weight for name, weight in generator.named_parameters() if name.endswith("position")][-1:]:
        texels = (np.arange(image.shape[1]) + 0.5) / image.shape[1] - 0.5
        image[0, :, :, :2] = torch.tensor(grain(texels, texels[:, None])[..., None] * [0.8, -0.8])


def random_palette(own: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A palette [2, 4] with most rows replaced by random paints, some of them gray and some grainy."""
    palette = own.copy()
    for paint in palette:
        if rng.random() < 0.8:
            paint[:3] = rng.beta(0.7, 0.7, 3 if rng.random() < 0.8 else 1)
            paint[3] = max(rng.uniform(-MAX_CONTRAST, MAX_CONTRAST), 0)
    return palette


def draw_example(scan: Arrays, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A repainted copy: queries, their distances, points, their colours, and its texture code."""

    def window(total: int, count: int) -> slice:
        start = 2 * rng.integers(max(total - count, 0) // 2 + 1)  # twins stay together
        return slice(start, start + count)

    near, on = window(len(scan["sdf"]), QUERIES), window(len(scan["points"]), COLOR_POINTS)
    queries, points = scan["queries"][near], scan["points"][on]
    palette, colors, region = random_palette(scan["palette"], rng), scan["colors"][on] / 255, scan["region"][on]
    for part, paint in enumerate(palette):
        colors[region == part] = painted(points[region == part] / scan["box"], paint).clip(0, 1)
    return queries, scan["sdf"][near], points, colors, texture_code(palette)


def fit_losses(generator: Generator, codes: Tensor, batch: Sequence[Tensor], rows: slice) -> Tensor:
    """The whole loss, that of shape and that of colour [rows, 3], for shapes, noise, boxes and `draw_example`s."""
    shapes, noise, boxes, queries, sdf, points, colors, texture = (column[rows] for column in batch)
    with autocast(codes.device):
        fields = generator(Codes(torch.cat([codes[shapes] + noise, boxes], 1), texture))
    shape = sdf_loss(generator.sdf(fields, queries), sdf / TRUNCATION)
    color = F.smooth_l1_loss(generator.color(fields, points), colors, reduction="none", beta=0.02).mean((1, 2))
    return torch.stack([shape + 6 * color + 0.005 * codes[shapes].square().mean(1), shape, color], 1)


def fit_generator(
    generator: Generator, scans: Sequence[Arrays], config: BackboneConfig, device: torch.device, memo: Memo
) -> tuple[Tensor, pd.DataFrame]:
    """Fit the generator, and return the shapes' codes and the curves."""
    rng = np.random.default_rng(config.seed)
    codes = nn.Parameter(initial_codes(scans, config.generator.geometry_dim - 3).to(device))
    boxes = box_code(torch.tensor(np.stack([scan["box"] for scan in scans])).to(codes) / config.generator.cube)
    initialize(generator)
    hidden = [layer.weight for layer in generator.modules() if isinstance(layer, ModulatedConv)]
    trainer = Trainer(generator, hidden, (config.rate, config.rate / 5), config.steps, "backbone")
    trainer.add(codes, 0.005)
    errors, shared = np.ones(len(scans)), SharedBatch([codes, *generator.parameters()], min(config.batch, len(scans)))
    curve: list[dict] = []
    for step in trainer.run(memo, codes, rng, errors, curve):
        # Shapes that fit worst come up most: a slatted chair needs many more looks than a van.
        shapes = rng.choice(len(scans), shared.batch, replace=False, p=errors**1.5 / (errors**1.5).sum())
        examples = [draw_example(scans[shape], rng) for shape in shapes]
        noise = rng.normal(0, config.code_noise, (shared.batch, codes.shape[1]))
        batch = [torch.tensor(shapes, device=device), torch.from_numpy(noise).to(codes), boxes[shapes]]
        batch += [torch.from_numpy(np.stack(column)).to(codes) for column in zip(*examples, strict=True)]
        terms = shared.backward(partial(fit_losses, generator, codes, batch)).cpu()
        trainer.step(terms[:, 0].mean())
        if finite := bool(terms.isfinite().all()):
            errors[shapes] = 0.3 * errors[shapes] + 0.7 * terms[:, 1].numpy()
        shape_loss, color_loss = terms[:, 1:].mean(0).tolist()
        curve.append({"step": step, "shape": shape_loss, "color": color_loss, "skipped": not finite})
    return torch.cat([codes.detach(), boxes], 1), pd.DataFrame(curve)


def make_backbone(
    objects: pd.DataFrame,
    scans: Mapping[str, Arrays],
    config: BackboneConfig,
    device: torch.device,
    memo: Memo = NO_MEMO,
) -> Backbone:
    """A published generator, or one fitted to the train split with unconditional mappers that sample its codes."""
    if config.published.category:
        shapes = pd.DataFrame(columns=["object_id", "category", "code", "texture", "stretch"])
        return Backbone(load_published(config.published), shapes, pd.DataFrame(columns=["step", "shape", "color"]))
    torch.manual_seed(config.seed)
    shapes = objects.loc[objects.split == "train", ["object_id", "category"]]
    targets = [scans[object_id] for object_id in shapes.object_id]
    categories = sorted(shapes.category.unique())
    model = Model(
        ModelCard(generator=config.generator, flow=config.prior, text_dim=0, clip=None, categories=categories)
    ).to(device)
    codes, curve = fit_generator(model.generator, targets, config, device, memo)
    textures = texture_code(np.stack([target["palette"] for target in targets]))
    shapes = shapes.assign(code=list(codes.cpu().numpy()), texture=list(textures), stretch=config.stretch)
    palettes = torch.tensor(textures, device=device)
    examples = Examples(torch.arange(len(codes), device=device), palettes, codes[:, :0], codes[:, :0])
    fit_flows(model.mappers, CodeCloud(shapes, 0, device), examples, config.prior_steps, memo=memo)
    return Backbone(model, shapes, curve)
