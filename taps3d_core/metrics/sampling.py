"""Shapes from the model and from its baselines, stored as the judges need them."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from taps3d_core.export.meshing import EmptyShapeError, textured_mesh
from taps3d_core.geometry.materials import png
from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.judges import is_one_closed_piece, observe, stands
from taps3d_core.metrics.prompts import SampleConfig
from taps3d_core.models.generator import Codes
from taps3d_core.models.store import Model
from taps3d_core.render.camera import random_cameras
from taps3d_core.render.views import render_views, view_record
from taps3d_core.runtime.device import side_by_side
from taps3d_core.runtime.files import Arrays, Memo
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import write_shard

SHARD_SIZE = 20
COPIES = 10  # training shapes a category that are rebuilt from their codes
Variant = tuple[pd.DataFrame, Codes]  # a way to make shapes: its prompts, and their codes


def prior_codes(backbone: Model, shapes: pd.DataFrame, prompts: pd.DataFrame) -> Codes:
    """An unconditional sample for each prompt: the next whose nearest training code is of the prompt's category."""
    attempts = range(6 if len(backbone.card.categories) > 1 else 1)
    noise = backbone.mappers.noise([int(seed) + attempt for attempt in attempts for seed in prompts.seed])
    codes = backbone.mappers(noise, noise.geometry[:, :0])
    if len(attempts) == 1:
        return codes
    distances, rows = (
        torch.cdist(codes.geometry.cpu(), torch.tensor(np.stack(shapes.code))).numpy(),
        np.zeros(len(prompts), int),
    )
    for category, places in prompts.groupby("category").indices.items():
        detour = distances[:, (shapes.category == category).to_numpy()].min(1) - distances.min(1)
        rows[places] = np.argsort(detour, kind="stable")[: len(places)]
    return Codes(codes.geometry[rows], codes.texture[rows])


def prompted(model: TextTo3D, prompts: pd.DataFrame) -> Variant:
    return prompts, model.codes(list(prompts.prompt), list(prompts.seed))


def with_baselines(
    model: TextTo3D, warm: Model, backbone: Model, shapes: pd.DataFrame, prompts: pd.DataFrame
) -> dict[str, Variant]:
    """The "model", its "warm_start" (before L_clip + L_img), the "unconditional" backbone, and any "copy".

    Copies are training shapes rebuilt from their codes, which shows how new a copy would seem.
    """
    captions, copies = prompts[prompts.kind == "caption"], shapes.groupby("category").head(COPIES)
    variants = {
        "model": prompted(model, prompts),
        "warm_start": prompted(TextTo3D(warm, model.clip), captions),
        "unconditional": (captions, prior_codes(backbone, shapes, captions)),
    }
    if len(copies):
        geometry = torch.tensor(np.stack(copies.code), device=model.clip.device)
        gray = geometry.new_zeros(len(geometry), backbone.card.generator.texture_dim)
        variants["copy"] = copies[["category"]].assign(kind="copy", seed=0), Codes(geometry, gray)
    return variants


def write_samples(
    model: Model, variants: dict[str, Variant], config: SampleConfig, out: Path, memo: Memo
) -> pd.DataFrame:
    """Write a record for each shape that is not empty to shards in `out`, and return the table of them all."""
    table = pd.concat([rows.assign(variant=name) for name, (rows, _) in variants.items()], ignore_index=True)
    table["sample_id"] = [f"{variant}-{index:05d}" for index, variant in enumerate(table.variant)]
    codes = Codes(*(torch.cat(part) for part in zip(*(codes for _, codes in variants.values()), strict=True)))

    def record(index: int) -> Arrays:
        try:
            mesh = textured_mesh(model.generator, Codes(*(w[[index]] for w in codes)), config.texture_size)
        except EmptyShapeError:
            return {}
        rng = rng_for("sample", table.seed[index])
        seen = observe(mesh, rng)
        seen["sound"] = np.array([is_one_closed_piece(mesh.faces), stands(mesh.vertices, seen["points"])])
        if table.kind[index] == "caption":
            cameras = random_cameras(config.views, rng)
            seen |= view_record(map(png, render_views(mesh, cameras, config.size, not model.card.baked_light)), cameras)
        return seen

    def shard(start: int) -> None:
        names = table.sample_id[start : start + SHARD_SIZE]
        records = ((name, memo(name, partial(record, index))) for index, name in enumerate(names, start))
        write_shard(((name, arrays) for name, arrays in records if arrays), out / f"{start:06d}.parquet")

    side_by_side(shard, [(start,) for start in range(0, len(table), SHARD_SIZE)], "sample")
    return table
