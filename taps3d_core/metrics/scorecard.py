"""Every figure of reports/metrics.json. docs/results.md defines them."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveInt

from taps3d_core.config import Config
from taps3d_core.metrics.frechet import frechet_distance
from taps3d_core.metrics.geometry_scores import judge_shapes
from taps3d_core.metrics.image_scores import retrieval_hits, unseen_captions, view_features
from taps3d_core.metrics.inception import Inception
from taps3d_core.metrics.r_precision import RIVALS, r_precision
from taps3d_core.seeds import rng_for
from taps3d_core.tables import Shards
from taps3d_core.text.clip import Clip, ClipConfig

GENERATED = ("model", "warm_start", "unconditional")


class EvaluateConfig(Config):
    scorer: ClipConfig
    inception: str
    pointnet_steps: PositiveInt
    seed: NonNegativeInt


def shape_table(samples: pd.DataFrame, objects: pd.DataFrame) -> pd.DataFrame:
    """Samples, then held-out ("real") and "train" objects, as if each had been asked for by its true attributes.

    Rows of kind "caption" enter FID and its like. The floor takes as many training objects as there are samples.
    """
    asked = samples[(samples.variant == "model") & (samples.kind == "caption")]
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


def obedience(table: pd.DataFrame) -> dict[str, dict]:
    """Shares of shapes that are right, for each variant with something to judge. An empty shape is wrong."""
    one_color = table.color.notna() & (table.kind != "parts")
    checks = {
        "complete": (table.kind.notna(), table.complete.eq(True)),
        "category": (table.variant != "unconditional", table.seen_category == table.category),
        "color": (one_color, table.seen_color == table.color),
        "subtype": (table.subtype.notna(), table.seen_subtype == table.subtype),
        "two_colors": (
            table.support_color.notna(),
            (table.seen_top == table.color) & (table.seen_support == table.support_color),
        ),
    }
    return {
        name: {
            str(variant): share(group)
            for variant, group in right[asked & table.variant.isin([*GENERATED, "real"])].groupby(table.variant)
        }
        for name, (asked, right) in checks.items()
    }


def distances(table: pd.DataFrame) -> dict[str, dict]:
    """One category's FID, FPD and coverage against its held-out objects. The floor is that of "train"."""
    groups = dict(iter(table[(table.kind == "caption") & table.point_features.notna()].groupby("variant")))
    real = groups.pop("real", table[:0])
    scores: dict[str, dict] = {"fid": {}, "fpd": {}, "coverage": {}}
    for variant, group in groups.items():
        if min(len(group), len(real)) < 2:
            continue
        for name, join, column in (("fid", np.concatenate, "image_features"), ("fpd", np.stack, "point_features")):
            ours, theirs = join(list(group[column])), join(list(real[column]))
            scores[name][variant] = {
                "value": round(frechet_distance(ours, theirs), 1),
                "n": len(ours),
                "n_real": len(theirs),
            }
        as_many = group[: len(groups["train"])]
        scores["coverage"][variant] = {
            "percent": round(100 * as_many.nearest_real.nunique() / len(real), 1),
            "n": len(as_many),
        }
    return scores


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
) -> dict[str, Any]:
    """Figures by category (or "all"), measure and variant. A figure that has too few objects is left out."""
    torch.manual_seed(config.seed)
    table = shape_table(samples, objects)
    solid = table[table.sample_id.isna() | table.sample_id.isin(list(records))]
    judged = judge_shapes(solid, records, meshes, config.pointnet_steps, device)
    table = table.join(judged.drop(columns=table.columns))
    pictured = solid[solid.kind == "caption"]
    table["image_features"] = view_features(pictured, records, views, Inception(config.inception, device), 6, "FID")
    table["hit"] = retrieval_hits(
        pictured[pictured.prompt.notna()], records, views, captions, Clip(config.scorer, device), config.seed
    )

    def scores(rows: pd.DataFrame) -> dict[str, dict]:
        asked = rows[(rows.kind == "caption") & rows.prompt.notna()].groupby("variant").hit
        retrieval = {
            str(variant): r_precision(found.eq(True).to_numpy(), rng_for(config.seed)) for variant, found in asked
        }
        return {"r_precision": retrieval, **obedience(rows), "novelty": novelty(rows)}

    return {
        "split": samples.split.iloc[0],
        "networks": {
            "fid": f"timm {config.inception}",
            "fpd": "a PointNet trained by this pipeline on its train split",
            "r_precision": str(config.scorer),
        },
        "rivals": {
            name: min(len(unseen_captions(captions, name)) - 1, RIVALS)
            for name in sorted(set(samples.category[samples.kind == "caption"]))
        },
        "empty_shapes": len(table) - len(solid),
        "captions": caption_accuracy(captions, table[table.variant == "real"]),
        "all": scores(table),
        "categories": {str(category): distances(rows) | scores(rows) for category, rows in table.groupby("category")},
    }
