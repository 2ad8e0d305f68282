"""GET3D's synthesis network at any size: two codes in, a textured surface out."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.geometry.tets import Surface, crossings, distinct, lattice, surface_vertices
from taps3d_core.models.box import sides, without_box
from taps3d_core.models.layers import GAIN, SLOPE, ModulatedConv, ModulatedDense, Projection, upsample
from taps3d_core.models.on_lattice import on_lattice
from taps3d_core.models.triplane import lookup
from taps3d_core.runtime.config import Config

TEXTURE_FEATURES = 16
CHUNK = 2048  # points that a CPU evaluates at a time, which keeps the heads' activations in its cache
Affine = tuple[Tensor, Tensor]  # a bias, and a matrix for each shape [B, inputs, outputs]


class GeneratorConfig(Config):
    geometry_dim: PositiveInt
    texture_dim: PositiveInt
    widths: list[PositiveInt] = Field(min_length=1)  # channels at 4, 8, 16, ... pixels
    plane_channels: PositiveInt
    head_width: PositiveInt
    cube: PositiveFloat  # side of the volume that the planes span, or what the sides of a box are shares of
    lattice: int = Field(ge=8)
    deform: bool
    positions: bool
    boxed: bool  # the planes and the lattice span a box that the geometry code gives


PUBLISHED = GeneratorConfig(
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


class Codes(NamedTuple):
    """The two latents w, each [B, D], or [B, slots, D] to give each layer its own."""

    geometry: Tensor
    texture: Tensor


@dataclass(frozen=True)
class Fields:
    """A batch of shapes, ready to be sampled at points."""

    geometry: Tensor  # planes [B, 3 C, R, R]
    texture: Tensor  # planes [B, 3 C, R, R]
    heads: Codes  # the last two slots of each code [B, 2, D]
    box: Tensor  # the sides [B, 1, 3] of the centred volume that the planes and the lattice span

    def unbind(self) -> list["Fields"]:
        """Each shape as a batch of one."""
        parts = zip(*(tensor.split(1) for tensor in (self.geometry, self.texture, *self.heads, self.box)), strict=True)
        return [Fields(geometry, texture, Codes(*heads), box) for geometry, texture, *heads, box in parts]


class Block(nn.Module):
    def __init__(self, config: GeneratorConfig, level: int) -> None:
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
    def __init__(self, config: GeneratorConfig, outputs: int, w_dim: int) -> None:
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


class Generator(nn.Module):
    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__()
        self.config = config
        self.blocks = nn.ModuleList(Block(config, level) for level in range(len(config.widths)))
        self.sdf_head = Head(config, 1, config.geometry_dim)
        self.deform_head = Head(config, 3, config.geometry_dim) if config.deform else None
        self.texture_head = Head(config, TEXTURE_FEATURES, config.texture_dim)
        self.to_rgb = Projection(TEXTURE_FEATURES, 3, config.texture_dim)

    def forward(self, codes: Codes) -> Fields:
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
        return Fields(planes[0], planes[1], Codes(geo[:, -2:], tex[:, -2:]), box * self.config.cube)

    def sdf(self, fields: Fields, points: Tensor) -> Tensor:
        """Signed distances [B, N], positive inside and of no fixed scale, at world points [B, N, 3]."""
        head = self.sdf_head.matrices(fields.heads.geometry)
        return self._decode(fields.geometry, points / fields.box, *head)[..., 0]

    def deformed(self, fields: Fields, points: Tensor) -> Tensor:
        """Where lattice vertices [B, N, 3] move to."""
        if self.deform_head is None:
            return points
        raw = self._decode(fields.geometry, points / fields.box, *self.deform_head.matrices(fields.heads.geometry))
        return points + raw.tanh() / self.config.lattice

    def color(self, fields: Fields, points: Tensor) -> Tensor:
        """Colours [B, N, 3], nominally in 0..1."""
        hidden, (bias, matrix) = self.texture_head.matrices(fields.heads.texture)
        to_rgb = self.to_rgb.matrix(fields.heads.texture[:, 1]) / 2  # no activation comes between these two layers
        last = (bias @ to_rgb + (self.to_rgb.bias + 1) / 2)[:, None], matrix @ to_rgb
        return self._decode(fields.texture, points / fields.box, hidden, last)

    @torch.no_grad()
    def lattice_sdf(self, shape: Fields) -> Tensor:
        """One shape's `sdf` [V] at every lattice vertex."""
        vertices = lattice(self.config.lattice, shape.geometry.device).vertices
        if not vertices.is_cpu:
            return self.sdf(shape, vertices * shape.box)[0]
        (bias, first), (offset, last) = self.sdf_head.matrices(shape.heads.geometry)
        return on_lattice(shape.geometry[0], vertices, self.config.lattice, bias, first[0], last[0, :, 0]) + offset

    @torch.no_grad()
    def inside(self, fields: Fields) -> Tensor:
        """Which lattice vertices [B, V] each shape holds. A GAN may have learned either sign, so the border decides."""
        grid = lattice(self.config.lattice, fields.geometry.device)
        positive = torch.stack([self.lattice_sdf(shape) > 0 for shape in fields.unbind()])
        return positive != (2 * (positive & grid.border).count_nonzero(1) > grid.border.count_nonzero())[:, None]

    def surfaces(self, fields: Fields, inside: Tensor) -> list[Surface]:
        """The closed mesh around each row of `inside`, with differentiable vertices. It is empty if the row is."""
        grid, surfaces = lattice(self.config.lattice, inside.device), []
        for shape, cut in zip(fields.unbind(), crossings(grid.tets, inside & ~grid.border), strict=True):
            # Only the ends of crossed edges are evaluated again, with gradients, and each of them once.
            used, ends = distinct(cut.edges.flatten(), len(grid.vertices))
            points = grid.vertices.index_select(0, used) * shape.box
            sdf = (self.sdf(shape, points)[0].abs() + 1e-6).gather(0, ends).view(-1, 2)
            places = self.deformed(shape, points)[0].index_select(0, ends).view(-1, 2, 3)
            surfaces.append(Surface(surface_vertices(places, torch.stack([sdf[:, 0], -sdf[:, 1]], 1)), cut.faces))
        return surfaces

    def _decode(self, planes: Tensor, points: Tensor, first: Affine, last: Affine) -> Tensor:
        """[B, N, outputs] at points in -0.5..0.5. Channels come first inside, which suits products with so few."""
        features, outputs = lookup(planes, 2 * points).mT, []
        inward, outward = first[1].mT.contiguous(), last[1].mT.contiguous()
        for chunk in features.split(CHUNK, 2) if features.is_cpu and not inward.requires_grad else [features]:
            outputs.append(torch.bmm(outward, F.leaky_relu_(torch.bmm(inward, chunk).add_(first[0][:, None]), SLOPE)))
        return torch.cat(outputs, 2).mT + last[0]
