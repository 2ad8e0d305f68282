"""A mapper that carries noise to a code in a few learned steps (rectified flow).

Codes of different sub-types lie far apart. A one-pass mapper must put some noise in the gaps, where shapes break.
"""

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.models.words import WordReader
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import compiled_if_chosen

TIME_FREQUENCIES = 8
RESTART = 0.5  # the time from which a flow runs again


class FlowConfig(Config):
    width: int = Field(ge=1, le=8192)
    depth: int = Field(ge=1, le=64)
    steps: int = Field(ge=1, le=1000)
    guidance: PositiveFloat
    restarts: int = Field(ge=0, le=100)


class Standardize(nn.Module):
    """Centres vectors and brings them to unit scale, keeping their shape."""

    mean: Tensor
    scale: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(dim))
        self.register_buffer("scale", torch.ones([]))

    def fit(self, x: Tensor) -> None:
        self.mean, self.scale = x.mean(0), (x - x.mean(0)).square().mean().sqrt().clamp(min=1e-3)

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.scale


class GatedBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.inward, self.outward = nn.LayerNorm(width), nn.Linear(width, width), nn.Linear(width, width)
        self.gate = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(x)
        return self.outward(F.silu(self.inward(x)) * self.gate(x))


class FlowMapper(nn.Module):
    """Maps noise to a code of the same size, given a text and another code if their sizes are not zero.

    A text is one embedding, or with a `reader` a row of words.
    """

    def __init__(
        self, config: FlowConfig, dim: int, text_dim: int, context_dim: int, reader: WordReader | None = None
    ) -> None:
        super().__init__()
        self.config, self.noise_dim, self.context_dim, width = config, dim, context_dim, config.width
        self.code_scale, self.text_scale = Standardize(dim), nn.Identity() if reader else Standardize(text_dim)
        self.text: nn.Module | None = reader
        if text_dim and not reader:
            self.text = nn.Sequential(nn.Linear(text_dim, width), nn.SiLU(), nn.Linear(width, width))
        self.first = nn.Linear(dim + context_dim + 2 * TIME_FREQUENCIES, width)
        self.blocks = nn.ModuleList(GatedBlock(width) for _ in range(config.depth))
        self.last = nn.Linear(width, dim)

    def condition(self, text: Tensor) -> Tensor:
        """What the flow takes from texts: [B, width], at unit scale. Zero stands for no text."""
        if self.text is None:
            return text.new_zeros(len(text), self.config.width)
        return F.rms_norm(self.text(self.text_scale(text)), [self.config.width])

    @compiled_if_chosen
    def guess(self, x: Tensor, time: Tensor, condition: Tensor, context: Tensor) -> Tensor:
        """The standardised code [B, D] that `x` is on its way to, at times [B, 1] from 0 (noise) to 1 (a code).

        A small network guesses codes far more exactly than velocities, which would carry all of the noise.
        """
        angles = time * torch.arange(1, TIME_FREQUENCIES + 1, device=x.device) * 2
        hidden = self.first(torch.cat([x, context[:, : self.context_dim], angles.sin(), angles.cos()], 1))
        for block in self.blocks:
            hidden = hidden + block(hidden + condition)
        return self.last(hidden).float()

    def settle(self, codes: Tensor, noise: Tensor, condition: Tensor, context: Tensor) -> Tensor:
        """Codes [B, D] that may lie between sound ones, shaken and carried to one of those."""
        first = round(RESTART * self.config.steps)
        start = noise.lerp(self.code_scale(codes), first / self.config.steps)
        return self._run(start, first, condition, context) * self.code_scale.scale + self.code_scale.mean

    def forward(self, noise: Tensor, text: Tensor, context: Tensor) -> Tensor:
        condition = self.condition(text)
        restarts, first = self.config.restarts, round(RESTART * self.config.steps)
        # Noise that falls between two kinds of shape ends in the gap. Shaken and run again, it settles on one side.
        # A restart forgets most of what came before, so only the last run takes a gradient.
        x = noise
        for run in range(restarts + 1):
            with torch.set_grad_enabled(torch.is_grad_enabled() and run == restarts):
                start = noise.roll(run, 1).lerp(x, first / self.config.steps) if run else noise
                x = self._run(start, first if run else 0, condition, context)
        return x * self.code_scale.scale + self.code_scale.mean

    def _run(self, x: Tensor, first: int, condition: Tensor, context: Tensor) -> Tensor:
        steps, doubled = self.config.steps, (torch.cat([0 * condition, condition]), context.repeat(2, 1))
        for step in range(first, steps):
            # Guidance helps while the flow picks a kind of shape. Later it would only exaggerate.
            if self.text is not None and self.config.guidance != 1 and step < steps / 2:
                plain, guided = self.guess(x.repeat(2, 1), x.new_full((2 * len(x), 1), step / steps), *doubled).chunk(2)
                guess = plain.lerp(guided, self.config.guidance)
            else:
                guess = self.guess(x, x.new_full((len(x), 1), step / steps), condition, context)
            x = x.lerp(guess, 1 / (steps - step))
        return x
