"""New shapes to train the mappers on: parts of like training shapes, joined where their cross-sections agree.

Where the join is level and lies within one paint, what is above it also comes taller and lower: a warp.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.geometry.mesh import TRUNCATION
from taps3d_core.models.box import FRAME_DIM, reshaped, resized, sides
from taps3d_core.models.compact import CompactGenerator
from taps3d_core.models.generator import Codes
from taps3d_core.models.graft import ENTRIES, SECTION, Graft, Section, across, grid
from taps3d_core.runtime.device import side_by_side
from taps3d_core.runtime.seeds import rng_for

LAYERS = np.arange(4, SECTION - 4, 2) + np.repeat([0, 1], (SECTION - 8) // 4)  # of a form's grid, where it may be cut
CUTS = LAYERS / (SECTION - 1) - 0.5
PEERS = 64  # a larger category is searched in groups of about this many
TRIES, MEASURED = 200, 3  # for each shape: the sections compared exactly, and the sound grafts for each one kept
AGREEMENT, SAME_PAINTS = 0.9, 0.85  # the least shares of two sections, and of their outlines' paints, that agree
KINK = 0.35  # the most by which two shapes may flare differently at a cut
LEVEL = 0.012  # and by which their lowest points may differ once they are lined up
SCALES = (0.75, 1.4)  # by which a guest may grow
LEAST_HOST, LEAST_GUEST = 0.45, 0.15  # shares of the new shape's surface. The host's caption has to describe it
LEAST_WHOLE = 0.7  # of the host's own surface
LEAST_NOVELTY = 0.16
LEAN = 0.7  # a new shape may lean this far, or as far as its host
WARP = 1.4  # by which the upper part of a graft may grow or shrink
OWN_WARPS, FEW = ((1.42, 1.75), (0.7, 0.56)), 4  # and that of a shape itself, if it has fewer grafts than this
PLAIN = 0.95  # a section lies within one paint if that has this share of its outline
SKIN, SHEET = 0.35, 3  # the depth of a surface, in truncations; and a sheet's most thickness, in growths
LOUD = 0.08  # a shape whose colours spread more than this within a paint is a picture, and cannot be cut


class Survey(NamedTuple):
    """One form's cuts, each [3 axes, layers, ...]."""

    sections: list[list[Section]]
    signature: np.ndarray  # what is left of a section's outline when its place and size are taken away
    size: np.ndarray  # [..., 2], the spread as a length
    flare: np.ndarray  # how fast that grows along the axis
    floor: np.ndarray  # how many spreads its centre lies above the shape's lowest point, for an upright section
    paints: np.ndarray  # [..., K], their shares of its outline
    before: np.ndarray  # [..., K], the area of each that lies before it
    area: np.ndarray  # [K], in all
    sides: np.ndarray  # [3]
    symmetric: np.ndarray  # [3], whether it is its own mirror image along that level axis
    leafy: bool  # whether it is mostly sheets, which would tear if they were squashed


def signature(section: Section) -> np.ndarray:
    places = (np.argwhere(section.distances > 0) / (SECTION - 1) - 0.5 - section.centre) / section.spread
    weights = np.exp(-((places[:, :, None] - np.linspace(-2, 2, 7)) ** 2) / 0.5)
    blurred = weights[:, 0].T @ weights[:, 1]
    return (blurred / max(np.linalg.norm(blurred), 1e-9)).ravel()


def survey(generator: CompactGenerator, codes: Codes) -> Survey:
    fields, box = generator(codes), sides(codes.geometry)[0].cpu().numpy()
    points = grid(SECTION).to(fields.box) * fields.box[0, 0]
    volume = generator.sdf(fields, points.view(1, -1, 3)).view(points.shape[:3]).cpu().numpy()
    skin, paint = (volume > -SKIN) & (volume < 0), np.full(volume.shape, -1)
    count = generator.config.paints
    paint[skin] = generator.paint_shares(fields, points[torch.from_numpy(skin)][None])[0].argmax(1).cpu().numpy()
    turned = [(axis, *across(axis)) for axis in range(3)]
    sections = [[Section.of(layer) for layer in volume.transpose(order)[LAYERS]] for order in turned]
    filled = volume > 0
    mirrored = [(filled & np.flip(filled, axis)).sum() > 0.8 * filled.sum() for axis in range(3)]
    size = np.array([[section.spread * box[across(axis)] for section in row] for axis, row in enumerate(sections)])
    floor = np.zeros((3, len(LAYERS)))
    for axis, up in ((0, 0), (2, 1)):
        lowest = filled.any((0, 2)).argmax() / (SECTION - 1) - 0.5
        floor[axis] = [(section.centre[up] - lowest) / section.spread[up] for section in sections[axis]]
    layers = np.array([[np.bincount(x[x >= 0], minlength=count) for x in paint.transpose(order)] for order in turned])
    paints, before = layers[:, LAYERS], layers.cumsum(1) * box.prod()
    return Survey(
        sections,
        np.array([[signature(section) for section in row] for row in sections], np.float32),
        size,
        np.gradient(size.mean(2), CUTS, axis=1) / box[:, None],
        floor,
        paints / np.maximum(paints.sum(2, keepdims=True), 1),
        before[:, LAYERS],
        before[0, -1],
        box,
        np.array(mirrored) & [True, False, True],
        bool(2 * filled.sum() * SKIN * TRUNCATION < SHEET * generator.growth * skin.sum()),
    )


def matching(host: Survey, guest: Survey) -> tuple[np.ndarray, np.ndarray]:
    """For each axis, layer of the host and layer of the guest: how unlike they are, and the guest's scale."""

    def gap(measure: str) -> np.ndarray:
        return np.abs(getattr(host, measure)[:, :, None] - getattr(guest, measure)[:, None])

    scales = host.size[:, :, None] / guest.size[:, None]
    unlike = 1 - host.signature @ guest.signature.transpose(0, 2, 1) + 0.02 * np.ptp(np.log(scales), axis=3)
    fit = (scales.min(3) > SCALES[0]) & (scales.max(3) < SCALES[1]) & (unlike < 0.04) & (gap("flare") < KINK)
    fit &= np.minimum(host.paints[:, :, None], guest.paints[:, None]).sum(3) > SAME_PAINTS
    fit &= gap("floor") * np.array([host.size[0, :, 0], 0 * CUTS, host.size[2, :, 1]])[:, :, None] < LEVEL
    # Parts of several paints, such as wheels on a body, go together only where both shapes are cut alike.
    fit &= (host.paints.max(2) > PLAIN)[:, :, None] | (np.abs(CUTS[:, None] - CUTS) < 0.07)
    # Half of one symmetric shape and half of another is lopsided. Such a shape can only gain or lose an even middle.
    middle = host.signature[:, len(LAYERS) // 2, :, None]
    even = ((host.signature @ middle > 0.99) & (np.abs(host.flare) < 0.03)[..., None]) & np.eye(
        len(LAYERS), dtype=bool
    )[::-1]
    for axis in (0, 2):
        fit[axis] &= even[axis] & host.symmetric[axis] if guest is host else not host.symmetric[axis]
    if guest is host:
        fit &= np.abs(CUTS[:, None] - CUTS) > 0.15
    return np.where(fit, unlike, np.inf), np.sqrt(scales.prod(3))


def in_proportion(ours: np.ndarray, theirs: np.ndarray, host: np.ndarray, guest: np.ndarray) -> np.ndarray:
    """Whether two parts make a whole [N], by the areas of their paints [N, K] and of the two shapes' [K].

    Neither may be a scrap, and no paint that both shapes have may dwindle or swell: a car keeps its windows.
    """
    whole, usual = ours.sum(1) + theirs.sum(1), np.stack([host / host.sum(), guest / guest.sum()])
    shares = (ours + theirs) / (whole[:, None] + 1e-9)
    painted = ((shares > 0.6 * usual.min(0) - 0.01) & (shares < 1.6 * usual.max(0) + 0.02)).all(1)
    balanced = (ours.sum(1) > LEAST_HOST * whole) & (theirs.sum(1) > LEAST_GUEST * whole)
    return painted & balanced & (whole > LEAST_WHOLE * host.sum())


def candidates(row: int, surveys: list[Survey], rng: np.random.Generator) -> list[tuple[int, Graft, int, int]]:
    """Promising grafts onto one shape, the most promising first: the guest's row, the graft, and the two layers."""
    host, found = surveys[row], []
    for other, guest in enumerate(surveys):
        unlike, scale = matching(host, guest)
        axes, a, b = np.nonzero(np.isfinite(unlike))
        for side in (1, -1):
            ours = (host.before if side > 0 else host.area - host.before)[axes, a]
            theirs = (guest.area - guest.before if side > 0 else guest.before)[axes, b] * scale[axes, a, b, None] ** 2
            options = rng.permutation(np.flatnonzero(in_proportion(ours, theirs, host.area, guest.area)))
            for place in zip(*(index[options[:3]] for index in (axes, a, b)), strict=True):
                axis, ours_at, theirs_at = map(int, place)
                length = scale[place] * guest.sides[axis] / host.sides[axis]
                graft = Graft(axis, side, CUTS[ours_at], CUTS[theirs_at], length)
                found.append((unlike[place] + 0.03 * rng.random(), (other, graft, ours_at, theirs_at)))
    return [candidate for _, candidate in sorted(found, key=lambda pair: pair[0])]


class Silhouettes(NamedTuple):
    filled: Tensor  # [N, 16 ** 3], how full each shape's box is around each place
    boxes: Tensor  # [N, 3]
    lean: Tensor  # [N], how far its centre of mass lies from that of its foot, in spreads of the foot


def silhouettes(generator: CompactGenerator, codes: Tensor) -> Silhouettes:
    fields = generator(Codes(codes, codes.new_zeros(len(codes), generator.texture_dim)))
    places = 0.94 * grid(18).view(-1, 3).to(codes)
    filled = torch.cat([(1 + 1.7 * generator.sdf(shape, places * shape.box)).clamp(0, 1) for shape in fields.unbind()])
    whole, foot = (F.normalize(weights, p=1) for weights in (filled, filled * (places[:, 1] < -0.4)))
    level = places[:, [0, 2]]
    spread = (foot @ level**2 - (foot @ level) ** 2).clamp(min=1e-4).sqrt()
    lean = (((whole - foot) @ level) / spread).norm(dim=1)
    return Silhouettes(F.avg_pool3d(filled.view(-1, 18, 18, 18), 3, 1).flatten(1), fields.box[:, 0], lean)


def warped(code: Tensor, factor: float) -> Tensor:
    """The code [D] of a level graft, with what lies above its join taller by this factor."""
    graft, code = Graft.of(code[ENTRIES]), code.clone()
    assert graft
    code[ENTRIES] = graft._replace(length=graft.length * factor**graft.side).entries()
    return code if graft.side > 0 else reshaped(code[None], code.new_tensor([[1, factor, 1]]))[0]


def own_warps(host: Survey) -> list[Graft]:
    """Where a shape can be warped by itself: the plain level cut that has about half of it above, if there is one."""
    below = host.before[1].sum(1) / max(host.area.sum(), 1e-9)
    cost = np.where((host.paints[1].max(1) > PLAIN) & (abs(below - 0.5) < 0.42), abs(CUTS) + abs(host.flare[1]), np.inf)
    return [Graft(1, 1, CUTS[cost.argmin()], CUTS[cost.argmin()])] if np.isfinite(cost.min()) else []


def grafts_of(
    generator: CompactGenerator,
    row: int,
    codes: Tensor,
    surveys: list[Survey],
    known: Silhouettes,
    count: int,
    seed: int,
) -> Tensor:
    """Up to `count` new shapes with this host, from the least new to the newest. Each is a range of codes [K, 2, D]."""
    dim, host, own = generator.config.form_dim, surveys[row], sides(codes[row])

    def joined(other: int, graft: Graft) -> Tensor:
        return torch.cat([codes[row, :dim], codes[other, :dim], graft.entries().to(codes), codes[row, -FRAME_DIM:]])

    def judged(new: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Codes [N, D] at their host's size, which their scale makes up for; how new they are; and whether sound."""
        filled, boxes, lean = silhouettes(generator, new)
        apart = torch.cdist(filled, known.filled, p=1)
        novelty = (2 * apart / (filled.sum(1)[:, None] + known.filled.sum(1) + apart)).amin(1)  # 1 less their IoU
        shrink = torch.minimum(own.norm() / boxes.norm(dim=1), 0.96 / boxes.amax(1))
        sound = (shrink > (0.8 if host.leafy else 0.74)) & (shrink < 1.3) & (lean < known.lean[row].clamp(min=LEAN))
        return resized(new, shrink), novelty, sound

    made, plain = list[Tensor](), list[bool]()
    for other, graft, a, b in candidates(row, surveys, rng_for(seed, "grafts", row))[:TRIES]:
        ours, theirs = host.sections[graft.axis][a], surveys[other].sections[graft.axis][b]
        if len(made) < MEASURED * count and ours.agreement(theirs) >= AGREEMENT:
            made.append(joined(other, graft))
            plain.append(graft.axis == 1 and host.paints[1, a].max() > PLAIN)
    ranges, novelties = [], []
    if made:
        new, novelty, sound = judged(torch.stack(made))
        for index in (sound & (novelty > LEAST_NOVELTY)).nonzero()[:count, 0].tolist():
            ends = new[[index, index]]
            if plain[index]:
                far, _, fits = judged(
                    torch.stack([warped(made[index], x) for x in (1 if host.leafy else 1 / WARP, WARP)])
                )
                ends = far.where(fits[:, None], ends)
            ranges.append(ends)
            novelties.append(float(novelty[index]))
    for graft, factors in product(own_warps(host) if len(ranges) < FEW else [], OWN_WARPS[: 2 - host.leafy]):
        ends, _, sound = judged(torch.stack([warped(joined(row, graft), x) for x in factors]))
        if sound[0] and len(ranges) < count:
            ranges.append(ends.where(sound[:, None], ends[0]))
            novelties.append(0)
    return torch.stack(ranges)[np.argsort(novelties, kind="stable")] if ranges else codes.new_zeros(0, 2, len(codes.T))


def find_grafts(generator: CompactGenerator, shapes: pd.DataFrame, count: int, seed: int) -> list[Tensor]:
    """For each row of the table of training shapes, what `grafts_of` gives with it as host."""
    codes = Codes(*(generator.palette.new_tensor(np.stack(column)) for column in (shapes.code, shapes.texture)))
    found = [codes.geometry.new_zeros(0, 2, generator.geometry_dim)] * len(shapes)
    cuttable = np.stack(shapes.spreads).max(1) <= LOUD
    for rows in shapes.groupby("category").indices.values() if count else []:
        for group in np.array_split(rows[cuttable[rows]], -(-len(rows) // PEERS)):
            if not len(group):
                continue
            own = codes.geometry[group]
            surveys = side_by_side(survey, [(generator, Codes(*(w[[row]] for w in codes))) for row in group])
            known = silhouettes(generator, own)
            jobs = [(generator, row, own, surveys, known, count, seed) for row in range(len(group))]
            for row, grafts in zip(group, side_by_side(grafts_of, jobs), strict=True):
                found[row] = grafts
    return found
