"""How far each variant's shapes of one category lie from its held-out objects. The floor is that of "train"."""

import numpy as np
import pandas as pd
import torch
from scipy.stats import hypergeom
from torch_fidelity.metric_kid import kid_features_to_metric

from taps3d_core.metrics.frechet import frechet_distance
from taps3d_core.metrics.point_sets import chamfer_table, set_scores, unit_box


def kernel_distance(a: np.ndarray, b: np.ndarray) -> float:
    """KID times 1000, for features [N, D] and [M, D]. Unlike FID it has no bias at small counts."""
    size = min(len(a), len(b), 1000)
    found = kid_features_to_metric(
        torch.tensor(a), torch.tensor(b), kid_subset_size=size, kid_subsets=20, verbose=False
    )
    return 1000 * found["kernel_inception_distance_mean"]


def expected_coverage(nearest: np.ndarray, drawn: int) -> float:
    """How many real shapes are `nearest` [N] to some of `drawn` samples, on average over every way to draw them."""
    return float(hypergeom.sf(0, len(nearest), np.unique(nearest, return_counts=True)[1], drawn).sum())


def distances(table: pd.DataFrame, chamfer_points: int) -> dict[str, dict]:
    """Figures by measure and variant. Those of geometry are left out where the real objects have no meshes."""
    groups = dict(iter(table[(table.kind == "caption") & table.image_features.notna()].groupby("variant")))
    real = groups.pop("real", table[:0])
    groups = {variant: group for variant, group in groups.items() if min(len(group), len(real)) > 1}
    scores: dict[str, dict] = {name: {} for name in ("fid", "kid", "fpd", "coverage", "cov", "mmd", "1nna")}
    measures = [("fid", frechet_distance, "image_features"), ("kid", kernel_distance, "image_features")]
    has_meshes = bool(groups) and real.points.notna().all()
    # Frechet distances fall as samples are added, so every variant gives as many as the first.
    most = (table.kind.eq("caption") & table.variant.eq(table.variant.iloc[0])).sum()
    for variant, group in groups.items():
        for name, measure, column in measures + [("fpd", frechet_distance, "point_features")] * int(has_meshes):
            ours, theirs = np.vstack(list(group[column][:most])), np.vstack(list(real[column]))
            scores[name][variant] = {"value": round(measure(ours, theirs), 1), "n": len(ours), "n_real": len(theirs)}
    if not has_meshes:
        return scores

    count = min(len(real), *map(len, groups.values()))  # these three assume sets of one size
    reference, *sets = (
        unit_box(np.stack(rows.points[:count]))[:, :chamfer_points] for rows in (real, *groups.values())
    )
    among_real = chamfer_table(reference)
    for (variant, group), clouds in zip(groups.items(), sets, strict=True):
        for name, value in set_scores(chamfer_table(clouds), chamfer_table(clouds, reference), among_real).items():
            scores[name][variant] = {"value": round(value, 2), "n": count}
        drawn = min(len(group), len(groups.get("train", group)))
        covered = expected_coverage(group.nearest_real.to_numpy(), drawn) / len(real)
        scores["coverage"][variant] = {"percent": round(100 * covered, 1), "n": drawn}
    return scores
