"""GET3D's synthesis network at any size: that of its checkpoints, and of model formats 1 to 4."""

from dataclasses import dataclass

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.geometry.tets import lattice
from taps3d_core.models.box import sides, without_box
from taps3d_core.models.generator import Codes, Fields, Generator
from taps3d_core.models.layers import GAIN, SLOPE, ModulatedConv, ModulatedDense, Projection, upsample
from taps3d_core.models.on_lattice import on_lattice
from taps3d_core.models.triplane import lookup
from taps3d_core.runtime.config import Config

TEXTURE_FEATURES = 16
CHUNK = 2048  # points that a CPU evaluates at a time, which keeps the heads' activations in its cache
Affine = tuple[Tensor, Tensor]  # a bias, and a matrix for each shape [B, inputs, outputs]


class StyleConfig(Config):
    geometry_dim: PositiveInt
    texture_dim: PositiveInt
    widths: list[PositiveInt] = Field(min_length=1, max_length=9)  # channels at 4, 8, 16, ... pixels
    plane_channels: PositiveInt
    head_width: PositiveInt
    cube: PositiveFloat  # side of the volume that the planes span, or what the sides of a box are shares of
    lattice: int = Field(ge=8, le=384)
    deform: bool
    positions: bool
    boxed: bool  # the planes and the lattice span a box that the geometry code gives


PUBLISHED = StyleConfig(
    geometry_dim=512,
    texture_dim=512,
    widths=[512, 512, 512, 512, 512, 256, 128],
    plane_channels=32,
    head_width=32,
    cube=1.0,
    lattice=90,
    deform=True,
    positions=False,
    boxed=False,
)


@dataclass(frozen=True)
class StyleFields(Fields):
    geometry: Tensor  # planes [B, 3 C, R, R]
    texture: Tensor  # planes [B, 3 C, R, R]
    geometry_heads: Tensor  # the last two slots of that code [B, 2, D]
    texture_heads: Tensor


class Block(nn.Module):
    def __init__(self, config: StyleConfig, level: int) -> None:
        super().__init__()
        width, resolution, w_dim = config.widths[level], 4 << level, config.geometry_dim
        if level == 0:
            self.const = nn.Parameter(torch.randn(width, 4, 4))
        else:
            self.conv0 = ModulatedConv(config.widths[level - 1], width, w_dim, resolution, True, config.positions)
        self.conv1 = ModulatedConv(width, width, w_dim, resolution)
        self.togeo = Projection(width, 3 * config.plane_channels, w_dim)
        self.totex = Projection(width, 3 * config.plane_channels, config.texture_dim)


class Head(nn.Module):
    def __init__(self, config: StyleConfig, outputs: int, w_dim: int) -> None:
        super().__init__()
        hidden = config.head_width
        self.layers = nn.ModuleList(
            [ModulatedDense(config.plane_channels, hidden, w_dim), ModulatedDense(hidden, outputs, w_dim)]
        )

    def matrices(self, w: Tensor) -> list[Affine]:
        """The two layers for codes [B, 2, D]. The activation's gain is folded into the second."""
        first, second = self.layers
        assert isinstance(first, ModulatedDense) and isinstance(second, ModulatedDense)
        return [(first.bias, first.matrix(w[:, 0])), (second.bias, GAIN * second.matrix(w[:, 1]))]


class StyleGenerator(Generator[StyleFields]):
    def __init__(self, config: StyleConfig) -> None:
        super().__init__(config.geometry_dim, config.texture_dim, config.lattice)
        self.config = config
        self.blocks = nn.ModuleList(Block(config, level) for level in range(len(config.widths)))
        self.sdf_head = Head(config, 1, config.geometry_dim)
        self.deform_head = Head(config, 3, config.geometry_dim) if config.deform else None
        self.texture_head = Head(config, TEXTURE_FEATURES, config.texture_dim)
        self.to_rgb = Projection(TEXTURE_FEATURES, 3, config.texture_dim)

    def forward(self, codes: Codes) -> StyleFields:
        levels = len(self.blocks)
        geo, tex = (
            w if w.ndim == 3 else w[:, None].expand(-1, slots, -1)
            for w, slots in zip(codes, (3 * levels + 1, levels + 2), strict=True)
        )
        box, geo = (sides(geo[:, :1]), without_box(geo)) if self.config.boxed else (geo.new_ones(len(geo), 1, 3), geo)
        planes: list[Tensor] = []
        for n, block in enumerate(self.blocks):
            assert isinstance(block, Block)
            if n == 0:
                x = block.const.expand(len(geo), -1, -1, -1).contiguous(memory_format=torch.channels_last)
            else:
                x = block.conv0(x, geo[:, 3 * n - 1])
            x = block.conv1(x, geo[:, 3 * n])
            texels = x.permute(0, 2, 3, 1).flatten(1, 2)
            new = [block.togeo(texels, geo[:, 3 * n + 1]), block.totex(texels, tex[:, n])]
            new = [plane.unflatten(1, x.shape[2:]).permute(0, 3, 1, 2) for plane in new]
            planes = [upsample(old).add_(plane) for old, plane in zip(planes, new, strict=True)] if n else new
        return StyleFields(box * self.config.cube, planes[0], planes[1], geo[:, -2:], tex[:, -2:])

    def sdf(self, fields: StyleFields, points: Tensor) -> Tensor:
        head = self.sdf_head.matrices(fields.geometry_heads)
        return self._decode(fields.geometry, points / fields.box, *head)[..., 0]

    def deformed(self, fields: StyleFields, points: Tensor) -> Tensor:
        if self.deform_head is None:
            return points
        raw = self._decode(fields.geometry, points / fields.box, *self.deform_head.matrices(fields.geometry_heads))
        return points + raw.tanh() / self.config.lattice

    def color(self, fields: StyleFields, points: Tensor, normals: Tensor, anchors: Tensor | None = None) -> Tensor:
        hidden, (bias, matrix) = self.texture_head.matrices(fields.texture_heads)
        to_rgb = self.to_rgb.matrix(fields.texture_heads[:, 1]) / 2  # no activation comes between these two layers
        last = (bias @ to_rgb + (self.to_rgb.bias + 1) / 2)[:, None], matrix @ to_rgb
        return self._decode(fields.texture, points / fields.box, hidden, last)

    @torch.no_grad()
    def lattice_sdf(self, shapes: StyleFields) -> Tensor:
        vertices = lattice(self.config.lattice, shapes.geometry.device).vertices
        if not vertices.is_cpu:
            return self.sdf(shapes, vertices * shapes.box)
        (bias, firsts), (offset, lasts) = self.sdf_head.matrices(shapes.geometry_heads)
        each = zip(shapes.geometry, firsts, lasts[:, :, 0], strict=True)
        return torch.stack([on_lattice(x, vertices, self.config.lattice, bias, a, b) for x, a, b in each]) + offset

    def _decode(self, planes: Tensor, points: Tensor, first: Affine, last: Affine) -> Tensor:
        """[B, N, outputs] at points in -0.5..0.5. Channels come first inside, which suits products with so few."""
        features, outputs = lookup(planes, 2 * points).mT, []
        inward, outward = first[1].mT.contiguous(), last[1].mT.contiguous()
        for chunk in features.split(CHUNK, 2) if features.is_cpu and not inward.requires_grad else [features]:
            outputs.append(torch.bmm(outward, F.leaky_relu_(torch.bmm(inward, chunk).add_(first[0][:, None]), SLOPE)))
        return torch.cat(outputs, 2).mT + last[0]
