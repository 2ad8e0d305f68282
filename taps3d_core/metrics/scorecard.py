"""Every figure of reports/metrics.json. docs/results.md defines them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeInt, PositiveInt

from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.metrics.distances import distances
from taps3d_core.metrics.geometry_scores import REAL, comparisons, verdicts
from taps3d_core.metrics.image_scores import Pictures, retrieval_hits, unseen_captions
from taps3d_core.metrics.inception import Inception
from taps3d_core.metrics.judges import POINTS
from taps3d_core.metrics.point_sets import unit_box
from taps3d_core.metrics.r_precision import RIVALS, r_precision
from taps3d_core.metrics.treegan import TreeGanPointNet
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import Memo
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import Shards


class EvaluateConfig(Config):
    scorer: ClipConfig
    inception: str
    real_views: PositiveInt
    pointnet: str | None
    pointnet_steps: PositiveInt
    chamfer_points: int = Field(ge=64, le=POINTS)
    seed: NonNegativeInt


def shape_table(samples: pd.DataFrame, objects: pd.DataFrame) -> pd.DataFrame:
    """Samples, then held-out ("real") and "train" objects, as if each had been asked for by its true attributes.

    Rows of kind "caption" enter FID and its like. The floor takes as many training objects as there are samples.
    """
    asked = samples[(samples.variant == samples.variant.iloc[0]) & (samples.kind == "caption")]
    objects = objects[objects.split.isin(["train", asked.split.iloc[0]])].rename(
        columns={"frame_color": "support_color"}
    )
    objects = objects.assign(id=objects.object_id, variant=np.where(objects.split == "train", "train", "real"))
    compared = objects.groupby(["category", "variant"]).cumcount() < objects.category.map(asked.category.value_counts())
    prompts = objects.object_id.map(asked.groupby("object_id").prompt.first())
    objects = objects.assign(
        kind=np.where(compared | (objects.variant == "real"), "caption", "reference"), prompt=prompts
    )
    return pd.concat([samples.assign(id=samples.sample_id), objects], ignore_index=True)


def share(right: pd.Series) -> dict[str, float]:
    return {"percent": round(100 * float(right.mean()), 1), "n": len(right)}


def obedience(table: pd.DataFrame, by_category: bool) -> dict[str, dict]:
    """Shares of shapes that are right, for each variant with something to judge. An empty shape is wrong."""
    table = table[~table.variant.isin(["train", "copy"]) & ((table.variant != "real") | table.points.notna())]
    checks = {
        "complete": (table.kind.notna(), table.complete.eq(True)),
        "category": ((table.variant != "unconditional") & by_category, table.seen_category == table.category),
        "color": (table.color.notna() & (table.kind != "parts"), table.seen_color == table.color),
        "subtype": (table.subtype.notna(), table.seen_subtype == table.subtype),
        "two_colors": (
            table.support_color.notna(),
            (table.seen_top == table.color) & (table.seen_support == table.support_color),
        ),
    }
    return {
        name: {str(variant): share(group) for variant, group in right[asked].groupby(table.variant)}
        for name, (asked, right) in checks.items()
    }


def novelty(table: pd.DataFrame) -> dict[str, dict]:
    """The median Chamfer distance to the nearest training shape, over the same for held-out objects."""
    found = table[table.kind.isin(["caption", "copy"]) & (table.variant != "train")].groupby("variant").train_distance
    medians, counts = found.median().dropna(), found.count()
    if not medians.get("real"):
        return {}
    return {
        str(variant): {"value": round(median / medians["real"], 2), "n": int(counts[variant])}
        for variant, median in medians.items()
    }


def caption_accuracy(captions: pd.DataFrame, real: pd.DataFrame) -> dict[str, dict]:
    """How often a held-out object's best caption names what the source knows of it."""
    best = captions[captions["rank"] == 1].merge(real.drop(columns=["category", "split"]), on="object_id")
    checks = {
        "color": pd.Series([color in list(words) for color, words in zip(best.color, best.adjectives, strict=True)])[
            best.color.notna()
        ],
        "subtype": (best.noun == best.subtype)[best.subtype.notna()],
    }
    if "name" in best:  # catalogue names are often just "Chair", so agreement is one noun's last word within the other
        names = zip(best.noun, best["name"].fillna("").str.lower(), strict=True)
        checks["name"] = pd.Series([noun.split()[-1] in name or name in noun for noun, name in names])[
            best["name"].notna()
        ]
    return {name: share(right) for name, right in checks.items() if len(right)}


def scorecard(
    samples: pd.DataFrame,
    records: Shards,
    objects: pd.DataFrame,
    meshes: Shards,
    views: Shards,
    captions: pd.DataFrame,
    config: EvaluateConfig,
    device: torch.device,
    memo: Memo,
) -> dict[str, Any]:
    """Figures by category (or "all"), measure and variant. A figure that has too few objects is left out."""
    torch.manual_seed(config.seed)
    table = shape_table(samples, objects)
    solid = table[table.sample_id.isna() | table.sample_id.isin(list(records))]
    judged = solid.join(verdicts(solid, records, meshes, memo), how="inner")
    if judged.variant.isin(REAL).any():
        judged = judged.join(comparisons(judged, config.pointnet_steps, device, memo))
    if config.pointnet:
        pointnet = TreeGanPointNet.load(Path(config.pointnet), device)
        judged["point_features"] = list(pointnet.features(unit_box(np.stack(judged.points))))
    table = table.join(judged.drop(columns=table.columns))
    table = table.reindex(columns=table.columns.union(["seen_category", "seen_subtype", "train_distance"]))

    pictures, inception = Pictures(records, views, memo), Inception(config.inception, device)
    pictured = solid[solid.kind == "caption"]
    counts = np.where(pictured.variant == "real", config.real_views, pictures.count)
    table["image_features"] = pictures.features(pictured.assign(views=counts), inception, "FID")
    table["hit"] = retrieval_hits(
        pictured[pictured.prompt.notna()], pictures, captions, Clip(config.scorer, device), config.seed
    )

    def scores(rows: pd.DataFrame) -> dict[str, dict]:
        asked = rows[(rows.kind == "caption") & rows.prompt.notna()].groupby("variant").hit
        retrieval = {
            str(variant): r_precision(found.eq(True).to_numpy(), rng_for(config.seed)) for variant, found in asked
        }
        return {
            "r_precision": retrieval,
            **obedience(rows, table.category[table.variant == "train"].nunique() > 1),
            "novelty": novelty(rows),
        }

    return {
        "split": samples.split.iloc[0],
        "networks": {
            "fid": inception.name,
            "fpd": f"TreeGAN's PointNet, from {Path(config.pointnet).name}"
            if config.pointnet
            else "a PointNet trained by this pipeline on its train split",
            "r_precision": str(config.scorer),
        },
        "rivals": {
            name: min(len(unseen_captions(captions, name)) - 1, RIVALS)
            for name in sorted(set(samples.category[samples.kind == "caption"]))
        },
        "empty_shapes": len(table) - len(solid),
        "captions": caption_accuracy(captions, table[table.variant == "real"]),
        "all": scores(table),
        "categories": {
            str(category): distances(rows, config.chamfer_points) | scores(rows)
            for category, rows in table.groupby("category")
        },
    }
