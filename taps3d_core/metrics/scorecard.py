"""Every figure of reports/metrics.json. docs/results.md defines them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeInt, PositiveInt

from taps3d_core.captions.phrases import held_out_rows
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.metrics.distances import coverage, feature_distances, set_distances
from taps3d_core.metrics.fidelity import Fidelity
from taps3d_core.metrics.figures import Figures, caption_accuracy, prompt_following, rebuild_fidelity, shape_quality
from taps3d_core.metrics.geometry_scores import REAL, comparisons, fidelities, originality, verdicts
from taps3d_core.metrics.image_scores import Pictures, retrieval_hits, unseen_captions
from taps3d_core.metrics.inception import Inception
from taps3d_core.metrics.judges import POINTS
from taps3d_core.metrics.point_sets import unit_box
from taps3d_core.metrics.prompts import LARGE, PICTURED, in_turns
from taps3d_core.metrics.r_precision import RIVALS
from taps3d_core.metrics.treegan import TreeGanPointNet
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import Memo
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import Shards

VERDICTS = ["nearest", "likeness", "turns", "faults", "complete", "sound", "copy", "new", "distinct_forms"]
OTHER_VERDICTS = ["seen_category", "seen_subtype", "point_features", "nearest_real"]  # which also need real meshes
NOTHING_HELD_OUT = (
    "train, since no object is held out. FID, FPD, coverage and the held-out objects' own scores are missing, "
    "and R-Precision rests on the captions of training objects"
)


class EvaluateConfig(Config):
    scorer: ClipConfig
    inception: str
    real_objects: PositiveInt | None
    real_views: PositiveInt
    pointnet: str | None
    pointnet_steps: PositiveInt
    chamfer_points: int = Field(ge=64, le=POINTS)
    seed: NonNegativeInt


class Scorecard(NamedTuple):
    metrics: dict[str, Any]  # figures by group of categories, measure and variant
    shapes: pd.DataFrame  # the samples' table, with each one's verdicts


def shape_table(samples: pd.DataFrame, objects: pd.DataFrame, most_real: int | None) -> pd.DataFrame:
    """Samples, then held-out ("real") and "train" objects, as if each had been asked for by its true attributes.

    Rows of kind "caption" enter FPD and its like, and those of them that are `pictured` enter FID. Pictured rows with
    an unseen prompt enter R-Precision. The floor takes as many training objects as there are samples.
    """
    pictured = samples[(samples.variant == samples.variant.iloc[0]) & samples.kind.isin(PICTURED)]
    asked = pictured[pictured.kind == "caption"]
    objects = objects[objects.split.isin(["train", asked.split.iloc[0]])].sample(frac=1, random_state=rng_for("floor"))
    objects = objects.rename(columns={"frame_color": "support_color"}).assign(
        id=objects.object_id,
        variant=np.where(objects.split == "train", "train", "real"),
        prompt=objects.object_id.map(pictured.sort_values("kind", kind="stable").groupby("object_id").prompt.last()),
    )
    real = objects.variant == "real"
    wanted = objects.category.map(asked.category.value_counts())
    floor = ~real & (objects.groupby(["category", "variant"]).cumcount() < wanted)
    prompted_first = objects[real].sort_values("prompt", key=pd.isna, kind="stable")
    objects = objects.assign(
        kind=np.where(real | floor, "caption", "reference"),
        pictured=floor | objects.index.isin(in_turns(prompted_first, most_real).index),
    )
    samples = samples.assign(id=samples.sample_id, pictured=samples.kind.isin(PICTURED))
    return pd.concat([samples, objects], ignore_index=True)


def judge_geometry(
    shapes: pd.DataFrame, records: Shards, meshes: Shards, config: EvaluateConfig, device: torch.device, memo: Memo
) -> pd.DataFrame:
    """The verdicts on shapes that are not empty. Columns that need real meshes are blank where there are none."""
    judged = shapes.join(verdicts(shapes, records, meshes, memo), how="inner")
    judged = judged.join([originality(judged), fidelities(judged[judged.variant == "rebuild"], records, meshes)])
    if judged.variant.eq("train").any():
        judged = judged.join(comparisons(judged, config.pointnet_steps, device, memo))
    if config.pointnet:
        pointnet = TreeGanPointNet.load(Path(config.pointnet), device)
        judged["point_features"] = list(pointnet.features(unit_box(np.stack(judged.points))))
    columns = judged.columns.union([*VERDICTS, *OTHER_VERDICTS]).difference(shapes.columns)
    return judged.reindex(columns=columns)


def scorecard(
    samples: pd.DataFrame,
    records: Shards,
    objects: pd.DataFrame,
    meshes: Shards,
    views: Shards,
    captions: pd.DataFrame,
    config: EvaluateConfig,
    full: bool,
    device: torch.device,
    memo: Memo,
) -> Scorecard:
    """Judge every shape. A figure that has too few objects is left out. `full` adds KID, COV, MMD and 1-NNA."""
    torch.manual_seed(config.seed)
    table = shape_table(samples, objects, config.real_objects)
    present = table[table.sample_id.isna() | table.sample_id.isin(list(records))]  # an empty shape has no record
    table = table.join(judge_geometry(present, records, meshes, config, device, memo))
    table["meshless"] = table.variant.isin(REAL) & table.points.isna()

    pictures, inception = Pictures(records, views, memo), Inception(config.inception, device)
    pictured = present[present.pictured]
    compared = pictured[pictured.kind == "caption"]
    counts = np.where(compared.variant == "real", config.real_views, pictures.count)
    table["image_features"] = pictures.features(compared.assign(views=counts), inception, "FID")
    scorer, unseen = Clip(config.scorer, device), captions.caption[held_out_rows(captions)]
    table["familiar"] = ~table.prompt.isin(unseen) & (samples.split.iloc[0] != "train")
    asked = pictured[pictured.prompt.notna() & ~table.familiar[pictured.index]]
    table["hit"] = retrieval_hits(asked, pictures, captions, scorer, config.seed)

    sizes = table.category[table.variant == "train"].value_counts()

    def scores(rows: pd.DataFrame) -> Figures:
        following = prompt_following(rows, len(sizes) > 1, config.seed)
        return following | shape_quality(rows) | coverage(rows) | rebuild_fidelity(rows) | feature_distances(rows, full)

    categories = {str(category): scores(rows) for category, rows in table.groupby("category")}
    if full:
        for category, rows in table.groupby("category"):
            categories[str(category)] |= set_distances(rows, config.chamfer_points)
    large = table[table.category.map(sizes) >= LARGE]
    fpd = "a PointNet trained by this pipeline on its train split"
    metrics = {
        "split": NOTHING_HELD_OUT if samples.split.iloc[0] == "train" else samples.split.iloc[0],
        "networks": {
            "fid": inception.name,
            "fpd": f"TreeGAN's PointNet, from {Path(config.pointnet).name}" if config.pointnet else fpd,
            "r_precision": str(config.scorer),
        },
        "rivals": {
            name: min(max(len(unseen_captions(captions, name)) - 1, 0), RIVALS)
            for name in sorted(set(samples.category[samples.kind == "caption"]))
        },
        "empty_shapes": len(table) - len(present),
        "captions": caption_accuracy(captions, table[table.variant == "real"]),
        "all": scores(table),
        "large_categories": scores(large) if len(large) else {},
        "categories": categories,
    }
    columns = dict.fromkeys([*samples.columns, *VERDICTS, "roughness", *Fidelity._fields])
    return Scorecard(metrics, table[: len(samples)][list(columns)])
