"""Shapes from the model, from its baselines and from the training objects' codes, stored as the judges need them."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from taps3d_core.export.meshing import EmptyShapeError, textured_mesh
from taps3d_core.geometry.materials import PLAIN, png
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.geometry_scores import evidence
from taps3d_core.metrics.judges import is_closed
from taps3d_core.metrics.prompts import PICTURED, SampleConfig, in_turns
from taps3d_core.models.generator import Codes, Generator
from taps3d_core.models.store import Model
from taps3d_core.render.camera import SHOWCASE, random_cameras
from taps3d_core.render.views import render_views, view_record
from taps3d_core.runtime.device import side_by_side
from taps3d_core.runtime.files import Arrays, Memo
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import write_shard

SHARD_SIZE = 20
STILL = 200  # pixels a side of the picture that the report may show of a shape
Variant = tuple[pd.DataFrame, Codes]  # a way to make shapes: its prompts, and their codes


def prior_codes(backbone: Model, shapes: pd.DataFrame, prompts: pd.DataFrame) -> Codes:
    """An unconditional sample for each prompt: the next whose nearest training code is of the prompt's category."""
    attempts = range(6 if len(backbone.card.categories) > 1 else 1)
    noise = backbone.mappers.noise([int(seed) + attempt for attempt in attempts for seed in prompts.seed])
    codes = backbone.mappers(noise, noise.geometry[:, :0])
    if len(attempts) == 1:
        return codes
    distances = torch.cdist(codes.geometry.cpu(), torch.tensor(np.stack(shapes.code))).numpy()
    rows = np.zeros(len(prompts), int)
    for category, places in prompts.groupby("category").indices.items():
        detour = distances[:, (shapes.category == category).to_numpy()].min(1) - distances.min(1)
        rows[places] = np.argsort(detour, kind="stable")[: len(places)]
    return Codes(codes.geometry[rows], codes.texture[rows])


def prompted(model: TextTo3D, prompts: pd.DataFrame) -> Variant:
    return prompts, model.codes(list(prompts.prompt), list(prompts.seed))


def baselines(warm: TextTo3D, backbone: Model, shapes: pd.DataFrame, prompts: pd.DataFrame) -> dict[str, Variant]:
    """The "warm_start" (the model before L_clip + L_img) and the "unconditional" backbone, on the captions."""
    captions = prompts[prompts.kind.isin(PICTURED)]
    return {
        "warm_start": prompted(warm, captions),
        "unconditional": (captions, prior_codes(backbone, shapes, captions)),
    }


def rebuilds(shapes: pd.DataFrame, config: SampleConfig, device: torch.device) -> dict[str, Variant]:
    """Training objects of each category in turn, with their own codes. A published backbone knows none."""
    chosen = in_turns(shapes.sample(frac=1, random_state=rng_for(config.seed, "rebuilds")), config.rebuilds)
    if chosen.empty:
        return {}
    codes = Codes(*(torch.tensor(np.stack(column), device=device) for column in (chosen.code, chosen.texture)))
    return {"rebuild": (chosen[["object_id", "category"]].assign(kind="rebuild", seed=0), codes)}


@torch.no_grad()
def unrepaired(generator: Generator, codes: Codes) -> Mesh:
    """The surface of a batch of one as the generator gives it, before export drops, joins or smooths anything."""
    fields = generator(codes)
    vertices, faces = generator.surface(fields, generator.inside(fields))
    return Mesh.painted(vertices.cpu().numpy(), faces.cpu().numpy(), PLAIN)


def write_samples(
    model: Model, variants: dict[str, Variant], config: SampleConfig, out: Path, memo: Memo
) -> pd.DataFrame:
    """Write a record for each shape that is not empty to shards in `out`, and return the table of them all."""
    table = pd.concat([rows.assign(variant=name) for name, (rows, _) in variants.items()], ignore_index=True)
    table["sample_id"] = [f"{variant}-{index:05d}" for index, variant in enumerate(table.variant)]
    codes = Codes(*(torch.cat(part) for part in zip(*(codes for _, codes in variants.values()), strict=True)))

    def record(index: int) -> Arrays:
        own, kind, lit = Codes(*(w[[index]] for w in codes)), table.kind[index], not model.card.baked_light
        try:
            mesh = textured_mesh(model.generator, own, config.texture_size)
        except EmptyShapeError:
            return {}
        rng = rng_for("sample", table.seed[index])
        seen = evidence(mesh, unrepaired(model.generator, own), rng) | {"closed": np.array([is_closed(mesh)])}
        if kind in PICTURED:
            cameras = random_cameras(config.views, rng)
            seen |= view_record(map(png, render_views(mesh, cameras, config.size, lit)), cameras)
        if kind == "rebuild":
            seen |= {f"mesh.{name}": array for name, array in mesh.to_arrays().items()}
        if kind in ("caption", "rebuild"):
            seen["still"] = render_views(mesh, [SHOWCASE], STILL, lit)[0]
        return seen

    def shard(start: int) -> None:
        names = table.sample_id[start : start + SHARD_SIZE]
        records = ((name, memo(name, partial(record, index))) for index, name in enumerate(names, start))
        write_shard(((name, arrays) for name, arrays in records if arrays), out / f"{start:06d}.parquet")

    side_by_side(shard, [(start,) for start in range(0, len(table), SHARD_SIZE)], "sample")
    return table
