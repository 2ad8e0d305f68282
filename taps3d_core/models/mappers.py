"""Mapping networks: noise and a text embedding in, the generator's two codes out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from taps3d_core.models.flow import FlowConfig, FlowMapper
from taps3d_core.models.generator import Codes, Generator
from taps3d_core.models.layers import Dense, activate, rms_normalize
from taps3d_core.models.words import LexiconCard, WordReader
from taps3d_core.runtime.seeds import rng_for

WIDTH, DEPTH, MULTIPLIER = 512, 8, 0.01
ADVENTURE = 0.85  # by default: 0 gives the training shapes, and 1 the newest


class Noise(NamedTuple):
    """The two latents z, each [B, D]."""

    geometry: Tensor
    texture: Tensor


def adventure_context(adventure: Tensor) -> Tensor:
    """What the geometry flow is told of adventures [B, 1] in 0..1."""
    return 8 * (adventure - 0.5)


class PaperMapper(nn.Module):
    """w = f_map(z, f_t(text)) (appendix B). Without text, it is GET3D's mapping network.

    For `centred` codes, which GET3D lacks, the last activation is left out: it would damp their lower half five-fold.
    """

    noise_dim = WIDTH
    w_avg: Tensor | None

    def __init__(self, dim: int, text_dim: int, truncation: float = 1, centred: bool = False) -> None:
        super().__init__()
        self.truncation, self.centred = truncation, centred
        self.register_buffer("w_avg", torch.zeros(dim) if truncation < 1 else None)
        self.text = nn.ModuleList(
            Dense(inputs, WIDTH, MULTIPLIER) for inputs in ([text_dim, WIDTH] if text_dim else [])
        )
        sizes = [2 * WIDTH if text_dim else WIDTH, *[WIDTH] * (DEPTH - 1), dim]
        self.layers = nn.ModuleList(Dense(sizes[n], sizes[n + 1], MULTIPLIER) for n in range(DEPTH))

    @torch.no_grad()
    def spread_out(self, texts: Tensor) -> None:
        """Start the first text layer so that it centres these embeddings [N, D], and half whitens them.

        Those of one category's captions are nearly parallel, so a step for one would move the codes of all alike.
        """
        layer, mean = self.text[0], texts.mean(0)
        assert isinstance(layer, Dense)
        _, spreads, axes = torch.linalg.svd(texts - mean, full_matrices=False)
        whitening = axes.T / (spreads + 0.1 * spreads[0] + 1e-6).sqrt() @ axes
        layer.weight.copy_(layer.weight @ whitening / ((texts - mean) @ whitening).std().clamp(min=1e-3))
        layer.bias.copy_(-layer.weight @ mean / len(mean) ** 0.5)

    def forward(self, noise: Tensor, text: Tensor, _context: Tensor) -> Tensor:
        x = rms_normalize(noise)
        if self.text:
            for layer in self.text:
                text = activate(layer(text))
            x = torch.cat([x, rms_normalize(text)], 1)
        for depth, layer in enumerate(self.layers, 1):
            x = layer(x) if self.centred and depth == DEPTH else activate(layer(x))
        return x if self.w_avg is None else self.w_avg.lerp(x.float(), self.truncation)


class Mappers(nn.Module):
    """Flows if `flow` is given, else the paper's networks. With `text_dim` 0 they ignore text: a backbone's prior.

    The texture flow also sees the geometry code, so that it knows whether it is painting legs or tyres.
    """

    def __init__(
        self,
        generator: Generator,
        text_dim: int,
        flow: FlowConfig | None,
        truncation: float = 1,
        lexicon: LexiconCard | None = None,
    ) -> None:
        super().__init__()
        self.text_dim, self.flow = text_dim, flow
        self.takes_adventure = bool(flow and generator.grafts)
        self.geometry: FlowMapper | PaperMapper
        self.texture: FlowMapper | PaperMapper
        if flow:
            shaping = WordReader(lexicon.words, lexicon.shaping, flow.width) if lexicon else None
            painting = WordReader(lexicon.words, lexicon.painting, flow.width) if lexicon else None
            self.geometry = FlowMapper(flow, generator.geometry_dim, text_dim, int(self.takes_adventure), shaping)
            # Paint bears more guidance than shape does, and needs it to tell two colours apart.
            once = flow.model_copy(update={"restarts": 0, "guidance": flow.guidance ** (2 if lexicon else 1)})
            self.texture = FlowMapper(once, generator.texture_dim, text_dim, generator.geometry_dim, painting)
        else:
            self.geometry = PaperMapper(generator.geometry_dim, text_dim, truncation)
            self.texture = PaperMapper(generator.texture_dim, text_dim, truncation, generator.paints)

    def shape_code(self, noise: Tensor, text: Tensor, adventure: float = ADVENTURE) -> Tensor:
        return self.geometry(noise, text, adventure_context(noise.new_full([len(noise), 1], adventure)))

    def forward(self, noise: Noise, text: Tensor, adventure: float = ADVENTURE) -> Codes:
        geometry = self.shape_code(noise.geometry, text, adventure)
        return Codes(geometry, self.texture(noise.texture, text, geometry.detach()))

    def between(self, noise: Noise, texts: Sequence[Tensor], codes: Codes, share: float, adventure: float) -> Codes:
        """Sound codes near `codes`, which lie this share of the way between those of two texts.

        A line between two forms runs through broken ones, so the flow settles the point on a shape that it knows.
        """
        assert isinstance(self.geometry, FlowMapper)
        start, end = map(self.geometry.condition, texts)
        context, geometry = adventure_context(start.new_full([1, 1], adventure)), codes.geometry
        # It never learned a mixed text, so the last runs take the nearer one.
        for run, weight in enumerate([share, *[float(share > 0.5)] * 3], 1):
            geometry = self.geometry.settle(geometry, noise.geometry.roll(run, 1), start.lerp(end, weight), context)
        start, end = (self.texture(noise.texture, text, geometry) for text in texts)
        return Codes(geometry, start.lerp(end, share))

    def start_from(self, prior: Mappers) -> None:
        """Make the paper's networks give exactly what GET3D's do, whatever the text.

        The text's weights start at zero. The noise's grow by root 2, since `Dense` scales by its doubled fan-in.
        """
        state = prior.state_dict()
        for name in ("geometry.layers.0.weight", "texture.layers.0.weight"):
            state[name] = torch.cat([2**0.5 * state[name], torch.zeros_like(state[name])], 1)
        self.load_state_dict(self.state_dict() | state)

    def noise(self, seeds: Sequence[int]) -> Noise:
        """Each seed's noise, the same on every device and in every batch."""
        device = next(self.parameters()).device

        def draw(name: str, dim: int) -> Tensor:
            return torch.from_numpy(np.stack([rng_for(name, seed).standard_normal(dim, np.float32) for seed in seeds]))

        return Noise(
            draw("geometry", self.geometry.noise_dim).to(device), draw("texture", self.texture.noise_dim).to(device)
        )
