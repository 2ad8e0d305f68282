"""Fitting mappers to known codes, which needs no rendering and no CLIP gradient."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.models.box import reshaped
from taps3d_core.models.flow import FlowMapper, Standardize
from taps3d_core.models.layers import Dense, rms_normalize
from taps3d_core.models.mappers import Mappers, Noise, adventure_context
from taps3d_core.optim.code_cloud import CodeCloud
from taps3d_core.optim.trainer import Trainer
from taps3d_core.runtime.device import autocast
from taps3d_core.runtime.files import NO_MEMO, Memo

BATCH = 256
CODES = 4  # geometry codes a text, which cost less than as many texts
DISTILLED = 4  # entries of its noise that a distilled mapper learns to follow
NO_TEXT = 0.1  # share of steps without the text, which guidance needs


@dataclass(frozen=True)
class Examples:
    shapes: Tensor  # [N], into the cloud
    textures: Tensor  # codes [N, D]
    texts: Tensor  # [N, T], embeddings or rows of words; T is 0 for a prior
    colorless: Tensor | None = None  # [N, T], embeddings of the same texts without their colours
    factors: Tensor | None = None  # [N, 3], by which the texts ask for the shapes to be stretched
    needs: Tensor | None = None  # [N], the marks that a guest must have for the text to stay true

    def draw(self, cloud: CodeCloud, rows: Tensor) -> tuple[Tensor, Tensor]:
        """A geometry code [B, D] for each of these examples [B], and the adventure [B] that it was drawn with."""
        shapes, needs = self.shapes[rows], 0 if self.needs is None else self.needs[rows]
        codes = cloud.draw(shapes, adventure := cloud.adventures(shapes, needs), needs)
        return codes if self.factors is None else reshaped(codes, self.factors[rows]), adventure


def flow_loss(
    flow: FlowMapper, codes: Tensor, condition: Tensor, context: Tensor, seen: Tensor | None = None
) -> Tensor:
    """Rectified flow: from a point on the straight line between noise and a code, or what is `seen` of it, guess it."""
    end = flow.code_scale(codes)
    start, time = torch.randn_like(end), torch.rand_like(end[:, :1]) ** 0.8
    condition = condition * (torch.rand_like(time) > NO_TEXT)
    guess = flow.guess(start.lerp(end if seen is None else flow.code_scale(seen), time), time, condition, context)
    return ((guess - end) / (1 - time).clamp(min=0.25)).square().mean()


def fit_flows(
    mappers: Mappers, cloud: CodeCloud, examples: Examples, steps: int, color_penalty: float = 0, memo: Memo = NO_MEMO
) -> list[float]:
    """Fit both flows, and return the losses."""
    geometry, texture = mappers.geometry, mappers.texture
    assert isinstance(geometry, FlowMapper) and isinstance(texture, FlowMapper)

    everyone = torch.arange(len(examples.shapes), device=examples.shapes.device)
    shapes, _ = examples.draw(cloud, everyone)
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
        (shape, adventure), text = examples.draw(cloud, rows.repeat(copies)), examples.texts[rows]
        seen, context = cloud.misled(examples.shapes[rows.repeat(copies)], shape), adventure_context(adventure[:, None])
        with autocast(device):
            # A seed should keep its shape when a colour word changes, but one embedding mixes all words. So the flow
            # learns from the colourless text, and a penalty draws the whole text's condition to that one's.
            plain = condition = geometry.condition(text)
            if color_penalty and examples.colorless is not None:
                plain = geometry.condition(examples.colorless[rows])
            loss = flow_loss(geometry, shape, plain.repeat(copies, 1), context, seen)
            loss = loss + color_penalty * F.mse_loss(condition.float(), plain.float())
            loss = loss + flow_loss(texture, examples.textures[rows], texture.condition(text), shape[:batch])
        trainer.step(loss)
    return trainer.losses


def distil(student: Mappers, teacher: Mappers, texts: Tensor, steps: int, memo: Memo = NO_MEMO) -> list[float]:
    """Teach the paper's one-pass mappers to give what flows give for the same noise, and return the losses.

    Only the first few entries of that noise reach the flows. From all of them, a student learns little but the mean.
    """
    widest = max(teacher.geometry.noise_dim, teacher.texture.noise_dim)
    spread = torch.randn(2, DISTILLED, widest, generator=torch.Generator().manual_seed(0)).to(texts.device)
    layers = [layer for layer in student.modules() if isinstance(layer, Dense)]
    rate = 0.05 / layers[0].multiplier
    trainer = Trainer(student, [layer.weight for layer in layers], (rate, rate / 20), steps, "distil", 3)
    for _ in trainer.run(memo):
        text = texts[torch.randint(len(texts), [BATCH], device=texts.device)]
        noise = Noise(*torch.randn(2, BATCH, student.geometry.noise_dim, device=texts.device))
        with autocast(texts.device):
            with torch.no_grad():
                # The texture flow sees a shape, and its student cannot. So that shape comes from the texture noise too:
                # were it the geometry noise's, the student could only learn the average colour.
                (shaping, _), (other, painting) = (rms_normalize(z[:, :DISTILLED] @ spread) for z in noise)
                own, unrelated = (
                    teacher.shape_code(z[:, : teacher.geometry.noise_dim], text) for z in (shaping, other)
                )
                target = own, teacher.texture(painting[:, : teacher.texture.noise_dim], text, unrelated)
            codes = student(noise, text)
        trainer.step(F.l1_loss(codes[0].float(), target[0]) + F.l1_loss(codes[1].float(), target[1]))
    return trainer.losses
