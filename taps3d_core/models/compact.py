"""The compact generator, which is small enough to fit on a CPU.

A geometry code gives planes and lines of features through one wide linear layer. One head reads distance from them,
and another which of the shape's paints lies there. The texture code says what each paint looks like.
"""

from dataclasses import dataclass

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.geometry.tets import lattice
from taps3d_core.models.box import FRAME_DIM, pivot_of, scale_of, sides
from taps3d_core.models.generator import Codes, Fields, Generator, placed
from taps3d_core.models.grids import CHANNELS, FEATURES, features
from taps3d_core.models.palette import COLOR, FINISH, GRAIN, PAINT_DIM, PATTERN, paints_of, settled_paints
from taps3d_core.models.patterns import Patterns, facing, on_sides, towards
from taps3d_core.runtime.config import Config

COARSE_PLANE, COARSE_LINE = 12, 16  # texels of a second, coarse copy, which learns broad forms sooner
SHARPNESS = 6  # of the borders between paints, over what training gives them
CHUNK = 4096  # points that a CPU evaluates at a time, which keeps the heads' activations in its cache


class CompactSize(Config):
    """What a user chooses."""

    form_dim: int = Field(ge=1, le=1024)
    hidden: int = Field(ge=2, le=2048)
    planes: int = Field(ge=8, le=512)
    head_width: int = Field(ge=4, le=1024)
    paints: int = Field(ge=2, le=64)
    pattern_size: int = Field(ge=8, le=1024)
    lattice: int = Field(ge=16, le=384)


class CompactConfig(CompactSize):
    """And what the collection decides."""

    patterns: NonNegativeInt = Field(le=2048)  # independent ones
    palette: PositiveInt = Field(le=4096)  # distinct paints
    growth: PositiveFloat
    tolerance: PositiveFloat
    axes: list[list[float]]  # [3, 3], from ours to the collection's, at its usual scale


@dataclass(frozen=True)
class CompactFields(Fields):
    hidden: Tensor  # [B, H]
    planes: Tensor  # [B, 3, R, R, CHANNELS]
    lines: Tensor  # [B, 3, 4 R, CHANNELS]
    paints: Tensor  # [B, K, PAINT_DIM]


def upsampling(coarse: int, fine: int) -> Tensor:
    """The matrix [fine, coarse] of linear interpolation."""
    return F.relu(1 - (torch.linspace(0, coarse - 1, fine)[:, None] - torch.arange(coarse)).abs())


def head(width: int, outputs: int) -> nn.Sequential:
    first, second, last = nn.Linear(FEATURES, width), nn.Linear(width, width), nn.Linear(width, outputs)
    return nn.Sequential(first, nn.ReLU(True), second, nn.ReLU(True), last)


class CompactGenerator(Generator[CompactFields]):
    palette: Tensor  # the collection's colours and finishes [P, 5]
    finer_planes: Tensor
    finer_lines: Tensor

    def __init__(self, config: CompactConfig) -> None:
        super().__init__(config.form_dim + FRAME_DIM, config.paints * PAINT_DIM, config.lattice)
        self.config, self.growth, self.tolerance = config, config.growth, config.tolerance
        self.trunk = nn.Sequential(nn.Linear(config.form_dim, 256), nn.SiLU(), nn.Linear(256, config.hidden))
        self._sizes = [3 * CHANNELS * n for n in (config.planes**2, COARSE_PLANE**2, 4 * config.planes, COARSE_LINE)]
        self.texels = nn.Parameter(torch.zeros(config.hidden, sum(self._sizes)))
        self.texels.data.split(self._sizes, 1)[1].normal_(0, config.hidden**0.5 / 2000)
        self.distance_head, self.paint_head = head(config.head_width, 1), head(config.head_width, config.paints)
        self.patterns = Patterns(config.hidden, config.patterns, config.pattern_size)
        self.register_buffer("palette", torch.zeros(config.palette, 5))
        self.register_buffer("finer_planes", upsampling(COARSE_PLANE, config.planes), persistent=False)
        self.register_buffer("finer_lines", upsampling(COARSE_LINE, 4 * config.planes), persistent=False)

    def hidden(self, forms: Tensor) -> Tensor:
        """The units [B, H], of unit scale, that planes and patterns are linear in."""
        return F.layer_norm(self.trunk(forms), [self.config.hidden])

    def forward(self, codes: Codes) -> CompactFields:
        with torch.autocast(codes.geometry.device.type, enabled=False):  # bfloat16 would show as ripples
            hidden, size, batch = self.hidden(codes.geometry[:, :-FRAME_DIM]), self.config.planes, len(codes.geometry)
            planes, coarse, lines, coarse_lines = (hidden * (64 / self.config.hidden) @ self.texels).split(
                self._sizes, 1
            )
            coarse = self.finer_planes @ coarse.reshape(3 * batch, COARSE_PLANE, -1)
            coarse = self.finer_planes @ coarse.view(3 * batch * size, COARSE_PLANE, CHANNELS)
            coarse_lines = self.finer_lines @ coarse_lines.view(batch, 3, COARSE_LINE, CHANNELS)
        planes = coarse.view(batch, 3, size, size, CHANNELS).add(planes.view(batch, 3, size, size, CHANNELS), alpha=0.3)
        lines = coarse_lines.add(lines.view(batch, 3, -1, CHANNELS), alpha=0.3)
        return CompactFields(sides(codes.geometry[:, None]), hidden, planes, lines, paints_of(codes.texture))

    def sdf(self, fields: CompactFields, points: Tensor) -> Tensor:
        return self._read(self.distance_head, fields, points)[..., 0]

    def paint_shares(self, fields: CompactFields, points: Tensor) -> Tensor:
        """How much [B, N, K] of each paint lies at points [B, N, 3]: all of one, except along a border."""
        return (SHARPNESS * self._read(self.paint_head, fields, points)).softmax(2)

    def color(self, fields: CompactFields, points: Tensor, normals: Tensor) -> Tensor:
        paint = self.paint_shares(fields, points).detach() @ fields.paints
        if not self.config.patterns:
            return paint[..., COLOR]
        side, shown = facing(normals), paint[..., PATTERN]
        grain = self.patterns.grain(points, side, paint[..., GRAIN], 1 - shown)
        places = points / fields.box.detach()
        pattern = on_sides(self.patterns.pictures(fields.hidden), places, side, towards(places, side) < 0)
        return paint[..., COLOR] * (1 + grain) + shown * pattern

    def finish(self, fields: CompactFields, points: Tensor) -> Tensor:
        return fields.paints[..., FINISH].take_along_dim(self.paint_shares(fields, points).argmax(2, True), 1)

    def span(self, shape: CompactFields) -> Tensor:
        """A cube, whatever the box, so that the lattice is never stretched."""
        return torch.ones_like(shape.box)

    @torch.no_grad()
    def lattice_sdf(self, shape: CompactFields) -> Tensor:
        vertices = lattice(self.resolution, shape.box.device).vertices
        within = (vertices.abs() < shape.box[0] / 2).all(1).nonzero()[:, 0]
        found = self.sdf(shape, vertices.index_select(0, within)[None])[0]
        return found.new_full([len(vertices)], -1).index_copy_(0, within, found)

    def settled(self, codes: Codes, own_colors: bool = False) -> Codes:
        return Codes(codes.geometry, settled_paints(codes.texture, self.palette, own_colors))

    def placement(self, code: Tensor, bounds: np.ndarray) -> np.ndarray:
        return placed(np.array(self.config.axes) * float(scale_of(code)), pivot_of(code).cpu().numpy(), bounds)

    def _read(self, layers: nn.Module, fields: CompactFields, points: Tensor) -> Tensor:
        chunks = points.split(CHUNK, 1) if points.is_cpu and not fields.planes.requires_grad else [points]
        return torch.cat([layers(features(fields.planes, fields.lines, chunk / fields.box)) for chunk in chunks], 1)
