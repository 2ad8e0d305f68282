"""The unconditional model: a published generator, or a compact one fitted to the train split."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveInt

from taps3d_core.backbone.forms import FitConfig, Targets, fit_forms, initial_forms
from taps3d_core.backbone.grains import learn_grains
from taps3d_core.backbone.paints import collection_palette, in_slots, own_paints, paint_places
from taps3d_core.backbone.patterns import fit_patterns
from taps3d_core.models.box import frame_code
from taps3d_core.models.compact import CompactConfig, CompactGenerator, CompactSize
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import ON_THE_GROUND, Codes
from taps3d_core.models.get3d import PublishedConfig, load_published
from taps3d_core.models.graft import ungrafted
from taps3d_core.models.palette import PAINT_DIM, texture_code
from taps3d_core.models.store import Model, ModelCard
from taps3d_core.optim.code_cloud import CodeCloud
from taps3d_core.optim.flows import Examples, fit_flows
from taps3d_core.runtime.files import NO_MEMO, Arrays, Memo

BUSY = 0.05  # where colours spread less than this within paints, patterns take half the size and grains do the rest
COLUMNS = ["object_id", "category", "code", "texture", "shares", "spreads", "places", "stretch"]


class BackboneConfig(FitConfig):
    published: PublishedConfig
    generator: CompactSize
    stretch: float = Field(ge=0, le=0.3)
    prior: FlowConfig
    prior_steps: PositiveInt


@dataclass(frozen=True)
class Backbone:
    """`shapes` has each training object's geometry `code` and its `texture` code, and how far its box may
    `stretch`. By paint, it has the `shares` of its surface, the `spreads` of its colours, and their `places`, in a row.
    """

    model: Model
    shapes: pd.DataFrame
    curve: pd.DataFrame


def frames_of(scans: Sequence[Arrays]) -> tuple[torch.Tensor, np.ndarray]:
    """Each shape's frame [N, FRAME_DIM], and the map [3, 3] to the collection's axes at its usual scale."""
    placements, (low, high) = np.stack([scan["placement"] for scan in scans]), np.stack([s["bounds"] for s in scans], 1)
    scales = np.linalg.norm(placements[:, 0, :3], axis=1, keepdims=True)
    pivots = (np.linalg.solve(placements[..., :3], -placements[..., 3:])[..., 0] - low) / np.maximum(high - low, 1e-6)
    pivots[(np.abs(pivots - 0.5) > 1.5).any(1)] = ON_THE_GROUND  # far from its model, it is a place in some scene
    parts = scales / np.median(scales), pivots, np.stack([scan["box"] for scan in scans])
    return frame_code(*map(torch.tensor, parts)).float(), placements[0, :, :3] / scales[0] * np.median(scales)


def tolerance_for(triangles: float) -> float:
    """The error that export may make: a low-poly kit wants broad facets, and a collection of fine meshes its curves."""
    return float(np.interp(np.log10(triangles), [2, 3], [0.0016, 0.0008]))


def hidden_for(shapes: int) -> int:
    """Planes are linear in the hidden units, so unlike shapes need one each."""
    return min(max(32 * math.ceil(shapes / 32), 64), 192)


def slotted_paints(
    scans: Sequence[Arrays], grains: Sequence[np.ndarray], categories: pd.Series, most: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """As `in_slots`, for all categories, with as many slots as any of them needs."""
    own, places = list(map(own_paints, scans, grains, strict=True)), [paint_places(s, len(s["looks"])) for s in scans]
    paints, slots = np.empty((len(scans), most, PAINT_DIM), np.float32), list(own)
    for rows in categories.groupby(categories).indices.values():
        paints[rows], found = in_slots([own[row] for row in rows], [places[row] for row in rows], most)
        for row, slot in zip(rows, found, strict=True):
            slots[row] = slot
    return paints[:, : np.concatenate(slots).max() + 1], slots


def make_backbone(
    objects: pd.DataFrame,
    records: Mapping[str, Arrays],
    config: BackboneConfig,
    device: torch.device,
    memo: Memo = NO_MEMO,
) -> Backbone:
    """With unconditional mappers that sample the training shapes' codes."""
    if config.published.category:
        curve = pd.DataFrame(columns=["step", "shape", "color"])
        return Backbone(load_published(config.published), pd.DataFrame(columns=COLUMNS), curve)
    torch.manual_seed(config.seed)
    shapes, size = objects.loc[objects.split == "train", ["object_id", "category"]], config.generator
    # The many points that only patterns need stay on disk until then.
    scans = [{key: x for key, x in records[name].items() if not key.startswith("seen_")} for name in shapes.object_id]
    patterned = [row for row, scan in enumerate(scans) if scan["spread"].any()]
    busy = np.mean([scan["share"] @ scan["spread"] ** 2 for scan in scans]) > BUSY**2
    pattern_size = size.pattern_size if busy else max(size.pattern_size // 2, 8)
    (tiles, grains), (frames, axes) = learn_grains(scans, pattern_size), frames_of(scans)
    paints, slots = slotted_paints(scans, grains, shapes.category, size.paints)
    count, palette = paints.shape[1], collection_palette(scans)
    hidden = size.hidden or hidden_for(len(shapes))
    made = CompactConfig(
        **size.model_dump() | {"paints": count, "pattern_size": pattern_size, "hidden": hidden},
        patterns=min(len(patterned), hidden),
        palette=len(palette),
        growth=float(scans[0]["growth"][0]),
        tolerance=tolerance_for(np.median([scan["triangles"] for scan in scans])),
        axes=axes.tolist(),
    )
    categories = sorted(shapes.category.unique())
    model = Model(ModelCard(generator=made, flow=config.prior, text_dim=0, clip=None, categories=categories)).to(device)
    generator = model.generator
    assert isinstance(generator, CompactGenerator)
    generator.palette.copy_(torch.tensor(palette))
    generator.patterns.grains.copy_(torch.tensor(tiles))

    start, frames = initial_forms(scans, size.form_dim).to(device), frames.to(device)
    for scan, slot in zip(scans, slots, strict=True):
        scan["paint"] = slot.astype(np.uint8)[scan["paint"]]
    places = [paint_places(scan, count).ravel() for scan in scans]
    targets = Targets(*(torch.from_numpy(np.stack([s.pop(key) for s in scans])).to(device) for key in Targets._fields))
    forms, curve = fit_forms(generator, start, frames, targets, config, memo)
    codes = Codes(ungrafted(forms, frames), forms.new_tensor(texture_code(paints)))
    if patterned:
        own = ((Codes(*(w[[row]] for w in codes)), records[shapes.object_id.iloc[row]]) for row in patterned)
        fit_patterns(generator, own, config.code_noise / 2)

    shares, spreads = (
        [np.bincount(slot, scan[key], count) for scan, slot in zip(scans, slots, strict=True)]
        for key in ("share", "spread")
    )
    code, texture = (list(w.cpu().numpy()) for w in codes)
    shapes = shapes.assign(code=code, texture=texture, shares=shares, spreads=spreads, places=places)
    shapes["stretch"] = config.stretch
    examples = Examples(torch.arange(len(forms), device=device), codes.texture, forms[:, :0])
    fit_flows(model.mappers, CodeCloud(shapes, 0, device), examples, config.prior_steps, memo=memo)
    return Backbone(model, shapes, curve)
