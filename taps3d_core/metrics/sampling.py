"""Shapes from the model and from its baselines, stored as the judges need them."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.judges import VIEW_SIZE, is_one_closed_piece, observe, stands
from taps3d_core.models.generator import Codes, Generator
from taps3d_core.models.meshing import EmptyShapeError, textured_mesh
from taps3d_core.models.store import Model
from taps3d_core.parallel import run_in_pool
from taps3d_core.render.camera import random_cameras
from taps3d_core.render.views import render_views, view_record
from taps3d_core.seeds import rng_for
from taps3d_core.tables import Arrays, write_shard

VIEWS, TEXTURE_SIZE, SHARD_SIZE = 2, 256, 20
COPIES = 10  # training shapes a category that are rebuilt from their codes


def prior_codes(backbone: Model, shapes: pd.DataFrame, prompts: pd.DataFrame) -> Codes:
    """An unconditional sample for each prompt: the next whose nearest training code is of the prompt's category."""
    noise = backbone.mappers.noise([int(seed) + attempt for attempt in range(6) for seed in prompts.seed])
    codes = backbone.mappers(noise, noise.geometry[:, :0])
    distances, rows = (
        torch.cdist(codes.geometry.cpu(), torch.tensor(np.stack(shapes.code))).numpy(),
        np.zeros(len(prompts), int),
    )
    for category, places in prompts.groupby("category").indices.items():
        detour = distances[:, (shapes.category == category).to_numpy()].min(1) - distances.min(1)
        rows[places] = np.argsort(detour, kind="stable")[: len(places)]
    return Codes(codes.geometry[rows], codes.texture[rows])


def sample_models(
    model: TextTo3D, warm: Model, backbone: Model, shapes: pd.DataFrame, prompts: pd.DataFrame, out: Path
) -> pd.DataFrame:
    """Write a record for each shape to shards in `out`, and return their table: the prompts, `sample_id` and `variant`.

    The variants are "model", "warm_start" (before L_clip + L_img), "unconditional", and "copy": training shapes rebuilt
    from their codes, which shows how new a copy would seem. An empty shape has no record.
    """
    if not (prompts.kind == "caption").any():
        raise ValueError("no held-out object has an unseen caption to evaluate on: the collection needs more meshes")
    captions, copies = prompts[prompts.kind == "caption"], shapes.groupby("category").head(COPIES)
    geometry = torch.tensor(np.stack(copies.code), device=model.clip.device)
    variants = {
        "model": (prompts, model.codes(list(prompts.prompt), list(prompts.seed))),
        "warm_start": (captions, TextTo3D(warm, model.clip).codes(list(captions.prompt), list(captions.seed))),
        "unconditional": (captions, prior_codes(backbone, shapes, captions)),
        "copy": (
            copies[["category"]].assign(kind="copy", seed=0),
            Codes(geometry, geometry.new_zeros(len(geometry), backbone.card.generator.texture_dim)),
        ),
    }
    table = pd.concat([rows.assign(variant=name) for name, (rows, _) in variants.items()], ignore_index=True)
    table["sample_id"] = [f"{variant}-{index:05d}" for index, variant in enumerate(table.variant)]
    codes = Codes(*(torch.cat(part) for part in zip(*(codes for _, codes in variants.values()), strict=True)))
    jobs = [
        (backbone.generator, table[start : start + SHARD_SIZE], codes, out / f"{start:06d}.parquet")
        for start in range(0, len(table), SHARD_SIZE)
    ]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the pool fills the cores
    list(run_in_pool(_sample_shard, jobs, "sample", threads=True))
    torch.set_num_threads(threads)
    return table


def _sample_shard(generator: Generator, rows: pd.DataFrame, codes: Codes, out: Path) -> None:
    records: list[tuple[str, Arrays]] = []
    for index, sample_id, kind, seed in zip(rows.index, rows.sample_id, rows.kind, rows.seed, strict=True):
        try:
            mesh = textured_mesh(generator, Codes(codes.geometry[[index]], codes.texture[[index]]), TEXTURE_SIZE)
        except EmptyShapeError:
            continue
        rng = rng_for("sample", seed)
        record = observe(mesh, rng)
        record["sound"] = np.array([is_one_closed_piece(mesh.faces), stands(mesh.vertices, record["points"])])
        if kind == "caption":
            cameras = random_cameras(VIEWS, rng)
            record |= view_record(render_views(mesh, cameras, VIEW_SIZE), cameras)
        records.append((sample_id, record))
    write_shard(records, out)
