"""The compact generator, which is small enough to fit on a CPU.

A geometry code gives planes and lines of features through one wide linear layer. One head reads distance from them,
and another which of the shape's paints lies there. The texture code says what each paint looks like.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.geometry.mesh import TRUNCATION
from taps3d_core.geometry.tets import lattice
from taps3d_core.models.box import FRAME_DIM, pivot_of, scale_of, sides
from taps3d_core.models.generator import Codes, Fields, Generator, placed
from taps3d_core.models.graft import ENTRIES, GRAFT_DIM, Distance, Graft, firmest, layout
from taps3d_core.models.grids import CHANNELS, decoded, head
from taps3d_core.models.palette import COLOR, FINISH, GRAIN, MOTIF, PAINT_DIM, PATTERN, paints_of, settled_paints
from taps3d_core.models.patterns import Patterns, facing, on_sides, towards, with_motifs
from taps3d_core.runtime.config import Config

COARSE_PLANE, COARSE_LINE = 12, 16  # texels of a second, coarse copy, which learns broad forms sooner
SHARPNESS = 6  # of the borders between paints, over what training gives them


class CompactSize(Config):
    """What a user chooses."""

    form_dim: int = Field(ge=1, le=1024)
    hidden: int | None = Field(ge=2, le=2048)
    planes: int = Field(ge=8, le=512)
    head_width: int = Field(ge=4, le=1024)
    paints: int = Field(ge=2, le=64)
    pattern_size: int = Field(ge=8, le=1024)
    lattice: int = Field(ge=16, le=384)


class CompactConfig(CompactSize):
    """And what the collection decides."""

    hidden: int = Field(ge=2, le=2048)
    patterns: NonNegativeInt = Field(le=2048)  # independent ones
    palette: PositiveInt = Field(le=4096)  # distinct paints
    growth: PositiveFloat
    tolerance: PositiveFloat
    axes: list[list[float]]  # [3, 3], from ours to the collection's, at its usual scale


@dataclass(frozen=True)
class CompactFields(Fields):
    """The second axis of `planes`, `lines` and `maps` runs over the host and the guest."""

    hidden: Tensor  # [B, H], the host's
    planes: Tensor  # [B, 2, 3, R, R, CHANNELS]
    lines: Tensor  # [B, 2, 3, 4 R, CHANNELS]
    maps: Tensor  # [B, 2, 2, 3], the scale and the offset that take points to places in each one's box
    cut: Tensor  # [B, 4], a plane that is positive on the guest's side
    paints: Tensor  # [B, K, PAINT_DIM]

    def beyond_cut(self, points: Tensor) -> Tensor:
        """How far [B, N, 1] points [B, N, 3] lie on the guest's side."""
        return points @ self.cut[:, :3, None] + self.cut[:, None, 3:]

    def places(self, part: int, points: Tensor) -> Tensor:
        return self.maps[:, part, 1:].addcmul(self.maps[:, part, :1], points)


def upsampling(coarse: int, fine: int) -> Tensor:
    """The matrix [fine, coarse] of linear interpolation."""
    return F.relu(1 - (torch.linspace(0, coarse - 1, fine)[:, None] - torch.arange(coarse)).abs())


def blurred(lines: Tensor) -> Tensor:
    """Lines [..., L, CHANNELS] for paint, whose borders their finest detail would fray. Twice, a mean of three."""
    size = lines.shape[-2]
    once = F.normalize(((steps := torch.arange(size, device=lines.device)) - steps[:, None]).abs().le(1).float(), 1)
    return (lines.mT.flatten(0, -2) @ (once @ once).T).view(lines.mT.shape).mT


class CompactGenerator(Generator[CompactFields]):
    grafts = paints = True
    palette: Tensor  # the collection's colours and finishes [P, 5]
    finer_planes: Tensor
    finer_lines: Tensor

    def __init__(self, config: CompactConfig) -> None:
        super().__init__(2 * config.form_dim + GRAFT_DIM + FRAME_DIM, config.paints * PAINT_DIM, config.lattice)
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

    def texel_inputs(self, hidden: Tensor) -> Tensor:
        """What `texels` is multiplied by [B, H]."""
        return hidden * (64 / hidden.shape[1])

    def grids(self, texels: Tensor) -> tuple[Tensor, Tensor]:
        """Planes and lines, as `features` takes them, from each shape's own texels [B, T]."""
        size, batch = self.config.planes, len(texels)
        planes, coarse, lines, coarse_lines = texels.split(self._sizes, 1)
        coarse = self.finer_planes @ coarse.reshape(-1, COARSE_PLANE, CHANNELS)
        coarse = self.finer_planes @ coarse.view(3 * batch, COARSE_PLANE, -1)
        coarse_lines = self.finer_lines @ coarse_lines.view(batch, 3, COARSE_LINE, CHANNELS)
        return (
            coarse.view(batch, 3, size, size, CHANNELS).add(planes.view(batch, 3, size, size, CHANNELS), alpha=0.3),
            coarse_lines.add(lines.view(batch, 3, -1, CHANNELS), alpha=0.3),
        )

    def forward(self, codes: Codes) -> CompactFields:
        with torch.autocast(codes.geometry.device.type, enabled=False):  # bfloat16 would show as ripples
            hidden, planes, lines = self._parts(codes.geometry)
            layouts = self._layouts(codes.geometry.detach(), planes, lines)
        box, maps, cut = (planes.new_tensor(np.stack(column)) for column in zip(*layouts, strict=True))
        return CompactFields(box[:, None], hidden[:, 0], planes, lines, maps, cut, paints_of(codes.texture))

    def sdf(self, fields: CompactFields, points: Tensor) -> Tensor:
        # Each part is grown past the cut as it is all round, so a ledge there is as crisp as any other face.
        beyond, found = fields.beyond_cut(points), points.new_full([*points.shape[:2], 1], -1)
        for part, short in enumerate((self.growth - beyond, self.growth + beyond)):
            rows, distance = self._read(self.distance_head, fields, part, points, short > -TRUNCATION)
            found = found.maximum(torch.full_like(found, -1).index_copy(1, rows, distance).minimum(short / TRUNCATION))
        return found[..., 0]

    def paint_shares(self, fields: CompactFields, points: Tensor) -> Tensor:
        """How much [B, N, K] of each paint lies at points [B, N, 3]: all of one, except along a border."""
        guests, logits = fields.beyond_cut(points) > 0, points.new_zeros(*points.shape[:2], self.config.paints)
        fields = replace(fields, lines=blurred(fields.lines))
        for part, own in enumerate((~guests, guests)):
            rows, found = self._read(self.paint_head, fields, part, points, own)
            logits = logits.index_add(1, rows, found * own[:, rows])
        return (SHARPNESS * logits).softmax(2)

    def color(self, fields: CompactFields, points: Tensor, normals: Tensor, anchors: Tensor | None = None) -> Tensor:
        paint = self.paint_shares(fields, points if anchors is None else anchors).detach() @ fields.paints
        side = facing(normals)
        plain = with_motifs(paint[..., COLOR], points, side, paint[..., MOTIF])
        if not self.config.patterns:
            return plain
        shown = paint[..., PATTERN] * (fields.beyond_cut(points) <= 0)  # a pattern is the host's
        grain, places = self.patterns.grain(points, side, paint[..., GRAIN], 1 - shown), fields.places(0, points)
        pattern = on_sides(self.patterns.pictures(fields.hidden), places, side, towards(places, side) < 0)
        return plain * (1 + grain) + shown * pattern

    def finish(self, fields: CompactFields, points: Tensor) -> Tensor:
        return fields.paints[..., FINISH].take_along_dim(self.paint_shares(fields, points).argmax(2, True), 1)

    def span(self, shape: CompactFields) -> Tensor:
        """A cube, so that the lattice is never stretched."""
        return shape.box.amax(2, True).clamp(min=1).expand_as(shape.box)

    @torch.no_grad()
    def lattice_sdf(self, shapes: CompactFields) -> Tensor:
        vertices, span = lattice(self.resolution, shapes.box.device).vertices, self.span(shapes)
        if vertices.is_cpu and len(span) > 1:  # alone, a shape costs only the vertices in its own box
            return torch.cat([self.lattice_sdf(shape) for shape in shapes.unbind()])
        within = (vertices.abs() < shapes.box / span / 2).all(2)
        rows = within.any(0).nonzero()[:, 0]
        found = self.sdf(shapes, vertices.index_select(0, rows) * span)
        return found.new_full(within.shape, -1).index_copy_(1, rows, found).masked_fill_(~within, -1)

    def settled(self, codes: Codes, own_colors: bool = False) -> Codes:
        geometry = codes.geometry.clone()
        for code in geometry:
            if graft := Graft.of(entries := code[ENTRIES]):
                _, [planes], [lines] = self._parts(code[None])
                graft = firmest(graft, sides(code).cpu().numpy(), *self._distances(planes, lines), code.device)
                entries[:] = graft.entries() if graft else 0
        return Codes(geometry, settled_paints(codes.texture, self.palette, own_colors))

    def placement(self, code: Tensor, bounds: np.ndarray) -> np.ndarray:
        return placed(np.array(self.config.axes) * float(scale_of(code)), pivot_of(code).cpu().numpy(), bounds)

    def _parts(self, geometry: Tensor) -> tuple[Tensor, ...]:
        """The hidden units, planes and lines [B, 2, ...] of hosts and guests."""
        hidden = self.hidden(geometry[:, : 2 * self.config.form_dim].reshape(-1, self.config.form_dim))
        grids = self.grids(self.texel_inputs(hidden) @ self.texels)
        return tuple(x.unflatten(0, (-1, 2)) for x in (hidden, *grids))

    def _distances(self, planes: Tensor, lines: Tensor) -> tuple[Distance, Distance]:
        """Of one shape's host and guest."""

        @torch.no_grad()
        def distance(part: int, places: Tensor) -> Tensor:
            return decoded(self.distance_head, planes[part][None], lines[part][None], places[None])[0, :, 0]

        return partial(distance, 0), partial(distance, 1)

    def _layouts(self, codes: Tensor, planes: Tensor, lines: Tensor) -> list[tuple[np.ndarray, ...]]:
        """Each shape's `box`, `maps` and `cut`. Only a graft needs work of its own on the device."""
        codes, found = codes.cpu(), list[tuple[np.ndarray, ...]]()
        grafts = map(Graft.of, codes[:, ENTRIES].numpy())
        for row, (own, graft) in enumerate(zip(sides(codes).numpy(), grafts, strict=True)):
            if graft is None:
                found.append((own, np.array([[1 / own, 0 * own]] * 2), np.array([0, 0, 0, -1])))
            else:
                found.append(layout(graft, own, *self._distances(planes[row], lines[row]), planes.device))
        return found

    def _read(
        self, layers: nn.Module, fields: CompactFields, part: int, points: Tensor, wanted: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The rows [M] of the points that any shape `wanted` [B, N, 1], and a head's outputs [B, M, ...] there."""
        rows = wanted.any(0)[:, 0].nonzero()[:, 0]
        places = fields.places(part, points.index_select(1, rows))
        return rows, decoded(layers, fields.planes[:, part], fields.lines[:, part], places)
