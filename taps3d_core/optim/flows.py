"""Fitting mappers to known codes, which needs no rendering and no CLIP gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.models.box import reshaped, stretched
from taps3d_core.models.flow import FlowMapper, Standardize
from taps3d_core.models.layers import Dense
from taps3d_core.models.mappers import Mappers, Noise, adventure_context
from taps3d_core.optim.trainer import Trainer
from taps3d_core.runtime.device import autocast
from taps3d_core.runtime.files import NO_MEMO, Memo

BATCH, NEIGHBOURS = 256, 6
CODES = 4  # geometry codes a text, which cost less than as many texts
FULL_ADVENTURE = 0.5  # from here on, every shape that has grafts gives one
TIMID = 0.8  # how much rarer a shape without grafts becomes there
NO_TEXT = 0.1  # share of steps without the text, which guidance needs


class CodeCloud:
    """Where sound geometry codes lie: at the shapes' and their grafts', varied as neighbours vary, and stretched."""

    def __init__(self, shapes: pd.DataFrame, blend: float, device: torch.device, grafts: Sequence[Tensor] = ()) -> None:
        """`grafts` has the codes [K, D] of each shape's, from the least new to the newest."""
        self.codes, self.blend = torch.tensor(np.stack(shapes.code), device=device), blend
        self.stretch = float(shapes.stretch.max())
        self.counts = torch.tensor([len(own) for own in grafts] or [0] * len(shapes), device=device)
        self.plenty = min(int(self.counts.max()), 4)
        self.starts, self.grafts = self.counts.cumsum(0) - self.counts, torch.cat([*grafts, self.codes[:1]])
        category = torch.tensor(pd.factorize(shapes.category)[0], device=device)
        distances = torch.cdist(self.codes, self.codes).masked_fill(category[:, None] != category, torch.inf)
        nearest, rows = distances.topk(min(NEIGHBOURS + 1, len(shapes)), largest=False)
        # A shape unlike any other is its own neighbour.
        close = nearest < 1.5 * nearest[:, -1].median()
        self.neighbours = torch.where(close, rows, rows[:, :1])

    def adventures(self, shapes: Tensor) -> Tensor:
        """One at random for each of these shapes [B]. The ends of the range come up often, to be learned exactly.

        A shape with few grafts mostly gets a low one, so that a daring draw prefers the shapes that can vary.
        """
        adventure, chance = torch.rand(2, len(shapes), device=shapes.device)
        timid = chance < TIMID * (self.plenty - self.counts[shapes]) / max(self.plenty, 1)
        return (1.2 * adventure * torch.where(timid, 0.4, 1) - 0.1).clamp(0, 1)

    def draw(self, shapes: Tensor, adventure: Tensor, whole: Tensor | bool = False) -> Tensor:
        """A code [B, D] near each of these shapes [B]. With more adventure [B], more are grafts, and newer ones.

        None is a graft if it must stay `whole` [B].
        """
        a, b = (self.neighbours[shapes, torch.randint_like(shapes, self.neighbours.shape[1])] for _ in range(2))
        daring, counts = (adventure / FULL_ADVENTURE).clamp(max=1), self.counts[shapes]
        rank = torch.rand_like(adventure) ** (2 ** (4 * (FULL_ADVENTURE - adventure)))
        grafted = (torch.rand_like(adventure) < daring) & (counts > 0) & (whole == 0)
        graft = self.grafts[self.starts[shapes] + (0.999 * rank * counts).long()]
        # Moving along the difference of two neighbours keeps the spread that moving towards one would shrink.
        varied = self.codes[shapes] + self.blend * (self.codes[a] - self.codes[b])
        codes = graft.where(grafted[:, None], varied)
        return stretched(codes, self.stretch * daring[:, None]) if self.stretch else codes


@dataclass(frozen=True)
class Examples:
    shapes: Tensor  # [N], into the cloud
    textures: Tensor  # codes [N, D]
    texts: Tensor  # [N, T], embeddings or rows of words; T is 0 for a prior
    colorless: Tensor | None = None  # [N, T], embeddings of the same texts without their colours
    factors: Tensor | None = None  # [N, 3], by which the texts ask for the shapes to be stretched
    whole: Tensor | None = None  # [N], whether a text is true only of the shape without a graft

    def draw(self, cloud: CodeCloud, rows: Tensor, adventure: Tensor) -> Tensor:
        """A geometry code [B, D] for each of these examples [B]."""
        codes = cloud.draw(self.shapes[rows], adventure, False if self.whole is None else self.whole[rows])
        return codes if self.factors is None else reshaped(codes, self.factors[rows])


def flow_loss(flow: FlowMapper, codes: Tensor, condition: Tensor, context: Tensor) -> Tensor:
    """Rectified flow: from a point on the straight line between noise and a code, guess the code."""
    end = flow.code_scale(codes)
    start, time = torch.randn_like(end), torch.rand_like(end[:, :1]) ** 0.8
    condition = condition * (torch.rand_like(time) > NO_TEXT)
    guess = flow.guess(start.lerp(end, time), time, condition, context)
    return ((guess - end) / (1 - time).clamp(min=0.25)).square().mean()


def fit_flows(
    mappers: Mappers, cloud: CodeCloud, examples: Examples, steps: int, color_penalty: float = 0, memo: Memo = NO_MEMO
) -> list[float]:
    """Fit both flows, and return the losses."""
    geometry, texture = mappers.geometry, mappers.texture
    assert isinstance(geometry, FlowMapper) and isinstance(texture, FlowMapper)

    everyone = torch.arange(len(examples.shapes), device=examples.shapes.device)
    shapes = examples.draw(cloud, everyone, cloud.adventures(examples.shapes))
    for flow, codes in ((geometry, shapes), (texture, examples.textures)):
        flow.code_scale.fit(codes)
        if mappers.text_dim and isinstance(flow.text_scale, Standardize):
            flow.text_scale.fit(examples.texts)
    hidden = [
        weight
        for weight in mappers.parameters()
        if weight.ndim == 2 and len(weight.T) >= len(weight) == geometry.config.width
    ]
    label, batch, copies = ("warm start", 2 * BATCH, CODES) if mappers.text_dim else ("prior", BATCH, 1)
    trainer, device = Trainer(mappers, hidden, (0.01, 0.008), steps, label, 3), examples.texts.device
    for _ in trainer.run(memo):
        rows = torch.randint(len(examples.texts), [batch], device=device)
        adventure = cloud.adventures(examples.shapes[rows.repeat(copies)])
        shape, text = examples.draw(cloud, rows.repeat(copies), adventure), examples.texts[rows]
        with autocast(device):
            # A seed should keep its shape when a colour word changes, but one embedding mixes all words. So the flow
            # learns from the colourless text, and a penalty draws the whole text's condition to that one's.
            plain = condition = geometry.condition(text)
            if color_penalty and examples.colorless is not None:
                plain = geometry.condition(examples.colorless[rows])
            loss = flow_loss(geometry, shape, plain.repeat(copies, 1), adventure_context(adventure[:, None]))
            loss = loss + color_penalty * F.mse_loss(condition.float(), plain.float())
            loss = loss + flow_loss(texture, examples.textures[rows], texture.condition(text), shape[:batch])
        trainer.step(loss)
    return trainer.losses


def distil(student: Mappers, teacher: Mappers, texts: Tensor, steps: int, memo: Memo = NO_MEMO) -> list[float]:
    """Teach the paper's one-pass mappers to give what flows give for the same noise, and return the losses."""
    layers = [layer for layer in student.modules() if isinstance(layer, Dense)]
    rate = 0.05 / layers[0].multiplier
    trainer = Trainer(student, [layer.weight for layer in layers], (rate, rate / 20), steps, "distil")
    for _ in trainer.run(memo):
        text = texts[torch.randint(len(texts), [BATCH], device=texts.device)]
        noise = Noise(*torch.randn(2, BATCH, student.geometry.noise_dim, device=texts.device))
        with autocast(texts.device):
            with torch.no_grad():
                # The texture flow sees a shape, and its student cannot. So that shape comes from the texture noise too:
                # were it the geometry noise's, the student could only learn the average colour.
                own, unrelated = (teacher.shape_code(z.flip(1)[:, : teacher.geometry.noise_dim], text) for z in noise)
                target = own, teacher.texture(noise.texture[:, : teacher.texture.noise_dim], text, unrelated)
            codes = student(noise, text)
        trainer.step(F.l1_loss(codes[0].float(), target[0]) + F.l1_loss(codes[1].float(), target[1]))
    return trainer.losses
