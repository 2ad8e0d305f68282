"""Fitting mappers to known codes, which needs no rendering and no CLIP gradient."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.device import autocast
from taps3d_core.models.flow import FlowMapper
from taps3d_core.models.generator import Codes
from taps3d_core.models.layers import Dense
from taps3d_core.models.mappers import Mappers, Noise
from taps3d_core.training.optimization import Descent

BATCH = 256
NO_TEXT = 0.1  # share of steps without the text, which guidance needs


@dataclass(frozen=True)
class Examples:
    codes: Codes  # [N, D] each
    spread: Tensor  # [N, D], the deviation of the noise that each geometry code takes
    texts: Tensor  # [N, T]; T is 0 for a prior
    colorless: Tensor  # [N, T], the same texts without their colours


def flow_loss(flow: FlowMapper, codes: Tensor, condition: Tensor, context: Tensor) -> Tensor:
    """Rectified flow: on the straight line from noise to a code, predict the line's direction."""
    end = flow.code_scale(codes)
    start, time = torch.randn_like(end), torch.rand_like(end[:, :1]) ** 1.5  # the early steps decide the most
    condition = condition * (torch.rand_like(time) > NO_TEXT)
    return F.mse_loss(flow.velocity(start.lerp(end, time), time, condition, context).float(), end - start)


def fit_flows(mappers: Mappers, examples: Examples, steps: int, label: str) -> list[float]:
    """Fit both flows, and return the losses."""
    geometry, texture = mappers.geometry, mappers.texture
    assert isinstance(geometry, FlowMapper) and isinstance(texture, FlowMapper)
    for flow, codes in zip((geometry, texture), examples.codes, strict=True):
        flow.code_scale.fit(codes)
        if mappers.text_dim:
            flow.text_scale.fit(examples.texts)
    hidden = [weight for weight in mappers.parameters() if weight.ndim == 2 and min(weight.shape) >= geometry.config.width]
    descent, device = Descent(mappers, hidden, (0.004, 0.002), steps, label), examples.texts.device
    for _ in descent:
        rows = torch.randint(len(examples.texts), [BATCH], device=device)
        shape, text = examples.codes.geometry[rows], examples.texts[rows]
        shape = shape + examples.spread[rows] * torch.randn_like(shape)
        with autocast(device):
            condition = geometry.condition(text)
            loss = flow_loss(geometry, shape, condition, shape)
            loss = loss + flow_loss(texture, examples.codes.texture[rows], texture.condition(text), shape)
            # Colour words should not reach the shape, so that a seed keeps its shape when they change.
            loss = loss + 2 * F.mse_loss(condition.float(), geometry.condition(examples.colorless[rows]).float())
        descent.step(loss)
    return descent.losses


def distil(student: Mappers, teacher: Mappers, texts: Tensor, steps: int) -> list[float]:
    """Teach the paper's one-pass mappers to give what flows give for the same noise, and return the losses."""
    layers = [layer for layer in student.modules() if isinstance(layer, Dense)]
    rate = 0.05 / layers[0].multiplier
    descent = Descent(student, [layer.weight for layer in layers], (rate, rate / 20), steps, "distil")
    for _ in descent:
        text = texts[torch.randint(len(texts), [BATCH], device=texts.device)]
        noise = Noise(*torch.randn(2, BATCH, student.geometry.noise_dim, device=texts.device))
        with autocast(texts.device):
            with torch.no_grad():
                target = teacher(Noise(noise[0][:, : teacher.geometry.noise_dim], noise[1][:, : teacher.texture.noise_dim]), text)
            codes = student(noise, text)
        descent.step(F.l1_loss(codes[0].float(), target[0]) + F.l1_loss(codes[1].float(), target[1]))
    return descent.losses


def fit_gate(gate: nn.Module, known: Tensor, foreign: Tensor, steps: int) -> None:
    """Fit a classifier of text embeddings: positive for the learned categories."""
    optimizer = torch.optim.AdamW(gate.parameters(), 0.01, weight_decay=0.05)
    labels = torch.tensor([1.0, 0.0], device=known.device).repeat_interleave(BATCH // 2)
    for _ in range(steps):
        texts = torch.cat([group[torch.randint(len(group), [BATCH // 2], device=known.device)] for group in (known, foreign)])
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(gate(texts + 0.02 * torch.randn_like(texts))[:, 0], labels).backward()
        optimizer.step()
