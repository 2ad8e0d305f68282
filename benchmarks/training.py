"""A step of the mappers' training, and the time that each recipe needs to follow prompts."""

import time
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks import inputs, plain
from benchmarks.timing import SEED, Row, median
from pipeline.stage import params, read_yaml
from taps3d_core import TextTo3D
from taps3d_core.app.params import PRESETS, overlay
from taps3d_core.captions.ranking import CaptionConfig
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.mappers.alignment import align
from taps3d_core.mappers.text_model import TrainConfig, TrainingData, one_pass, train_model
from taps3d_core.metrics.image_scores import Pictures, retrieval_hits
from taps3d_core.metrics.prompts import SampleConfig, unseen_prompts
from taps3d_core.metrics.sampling import prompted, write_samples
from taps3d_core.metrics.scorecard import EvaluateConfig
from taps3d_core.models.store import Model
from taps3d_core.optim.shared_batch import SharedBatch
from taps3d_core.render.camera import random_cameras
from taps3d_core.render.dataset import RenderConfig, render_record
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.files import NO_MEMO
from taps3d_core.runtime.tables import Shards, read_table

STEPS, PAPER_STEPS = 8, 250
BRIEF = {"pairs": 3000, "warm_steps": 100, "align": {"steps": 1}}


def step_row(work: str, model: Model, clip: Clip, **changes: object) -> Row:
    """Both render at one size. Ours also reads the real views, draws backgrounds and steps the optimiser."""
    config = params("train", TrainConfig).align.model_copy(update={"steps": STEPS} | changes)
    meshes = inputs.meshes(8)
    render = RenderConfig(engine="builtin", views=4, size=224, seed=SEED)
    views = {name: render_record(name, mesh.to_arrays(), render) for name, mesh in meshes.items()}
    texts = [f"a {color} {name.split('-')[0]}" for name, color in zip(meshes, ["red"] * 4 + ["blue"] * 4, strict=True)]
    captions, rng = (
        pd.DataFrame({"object_id": list(meshes), "caption": texts, "chance": 1}),
        np.random.default_rng(SEED),
    )
    model.mappers.requires_grad_()
    ours = median(align, [(deepcopy(model), clip, captions, views, config, False, rng, NO_MEMO)] * 3) / config.steps

    pictures = torch.nn.Parameter(torch.rand(config.batch, 3, clip.size, clip.size, device=clip.device))
    shared = SharedBatch([pictures], config.batch, halves=True)

    def clip_alone() -> None:
        clip.texts(texts)
        shared.backward(lambda rows: (clip.images(pictures[rows]) * clip.images(pictures.detach()[rows])).sum(1, True))

    share = median(clip_alone, [()] * 8) / ours
    network = plain.clip(clip.device, clip.config.pretrained)
    job = model, network, texts, pictures.detach(), random_cameras(8, rng), config.size
    theirs = median(plain.training_step, [job] * 2)
    baseline, target = "Dense grid, shape by shape, float32", "4x"
    return Row(work, ours, baseline, theirs, target, f"CLIP is {100 * share:.0f}% of ours")


def step(_: Path) -> Iterator[Row]:
    model, clip = Model.load(Path("data/model"), default_device()), Clip(params("clip", ClipConfig), default_device())
    yield step_row("A step of L_clip + L_img, batch 8", model, clip)


def recipes(scratch: Path) -> Iterator[Row]:
    """Both recipes on the project's backbone and captions, scored on prompts that neither has seen."""
    backbone, clip = (
        Model.load(Path("data/backbone"), default_device()),
        Clip(params("clip", ClipConfig), default_device()),
    )
    shapes, captions, vocabulary, truth = (
        read_table(Path(f"data/{name}.parquet")) for name in ("codes", "captions", "vocab", "truth")
    )
    parts = params("caption", CaptionConfig).parts
    data = TrainingData(shapes, captions, vocabulary, views := Shards(Path("data/views")), parts)
    sample = params("sample", SampleConfig).model_copy(
        update={"per_category": 75, "probes": 0, "most": None, "names": 0, "views": 1, "seed": SEED}
    )
    prompts = unseen_prompts(captions, truth, backbone.card.categories, {}, sample)
    scorer = Clip(params("evaluate", EvaluateConfig).scorer, clip.device)

    def train_and_score(name: str, start: Model, *changes: dict) -> tuple[float, float]:
        values = read_yaml()["train"]
        for change in changes:
            overlay(values, change)
        began = time.perf_counter()
        model = train_model(start, data, clip, TrainConfig(**values)).model
        seconds = time.perf_counter() - began
        variants = {name: prompted(TextTo3D(model.requires_grad_(False), clip), prompts)}
        table, records = write_samples(model, variants, sample, scratch / name, NO_MEMO), Shards(scratch / name)
        not_empty = table[table.sample_id.isin(list(records))].rename(columns={"sample_id": "id"})
        found = retrieval_hits(not_empty, Pictures(records, views, NO_MEMO), captions, scorer, SEED)
        return seconds, 100 * found.sum() / len(table)

    ours, reached = train_and_score("ours", backbone, BRIEF)
    paper = (
        read_yaml(str(PRESETS["paper-training"]))["train"],
        {"pairs": BRIEF["pairs"], "align": {"steps": PAPER_STEPS}},
    )
    theirs, final = train_and_score("paper", one_pass(backbone, params("train", TrainConfig).distil_steps), *paper)
    yield Row(
        f"Training to R-Precision {reached:.1f}% ({BRIEF['warm_steps']} warm steps)",
        ours,
        f"The paper's recipe, {PAPER_STEPS} steps of 8, reaching {final:.1f}%",
        theirs if reached >= final else None,
        "10x",
        f"{len(prompts)} prompts; chance is 1%",
    )
