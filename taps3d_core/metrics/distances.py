"""How far each variant's shapes lie from the held-out objects. The floor is that of "train"."""

import numpy as np
import pandas as pd
import torch
from scipy.stats import hypergeom
from torch_fidelity.metric_kid import kid_features_to_metric

from taps3d_core.metrics.figures import Figures, counts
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


def against_real(table: pd.DataFrame, column: str) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Each variant's rows that have this column, and the held-out objects'. It takes two of each to compare them."""
    rows = table[(table.kind == "caption") & table[column].notna()]
    real, others = rows[rows.variant == "real"], rows[rows.variant != "real"]
    return {str(name): group for name, group in others.groupby("variant") if min(len(group), len(real)) > 1}, real


def in_like_proportions(groups: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Each variant with as many rows of each category as the one that has fewest, so that no mix is nearer the real."""
    fewest = pd.DataFrame({name: rows.category.value_counts() for name, rows in groups.items()}).fillna(0).min(axis=1)
    kept = {name: x[x.groupby("category").cumcount() < x.category.map(fewest)] for name, x in groups.items()}
    return {name: rows for name, rows in kept.items() if len(rows) > 1}


def feature_distances(table: pd.DataFrame, with_kid: bool) -> Figures:
    """FID, FPD and KID, within one category or over several."""
    measures = {"fid": (frechet_distance, "image_features"), "fpd": (frechet_distance, "point_features")}
    if with_kid:
        measures["kid"] = kernel_distance, "image_features"
    # Frechet distances fall as samples are added, so no variant gives more than the first.
    most = (table.kind.eq("caption") & table.variant.eq(table.variant.iloc[0])).sum()
    scores: Figures = {name: {} for name in measures}
    for name, (measure, column) in measures.items():
        groups, real = against_real(table, column)
        if real.category.nunique() > 1:
            groups = in_like_proportions(groups)
        for variant, group in groups.items():
            ours, theirs = np.vstack(list(group[column][:most])), np.vstack(list(real[column]))
            sizes = counts(group[:most]) | {"n": len(ours), "n_real": len(theirs)}
            scores[name][variant] = {"value": round(measure(ours, theirs), 1)} | sizes
    return scores


def coverage(table: pd.DataFrame) -> Figures:
    """The share of held-out shapes that are nearest to some sample, and its ratio to as many training shapes'."""
    found = []
    for _, rows in table.groupby("category"):
        groups, real = against_real(rows, "nearest_real")
        for variant, group in groups.items() if "train" in groups else ():
            drawn = min(len(group), len(groups["train"]))
            ours, floor = (expected_coverage(x.nearest_real.to_numpy(), drawn) for x in (group, groups["train"]))
            found.append((variant, ours, floor, len(real), drawn, counts(group[:drawn]).get("prompts", 0)))
    sums = pd.DataFrame(found, columns=["variant", "covered", "floor", "real", "n", "prompts"]).groupby("variant").sum()
    scores: Figures = {"coverage": {}, "coverage_ratio": {}}
    for name, row in sums.iterrows():
        sizes = {key: int(row[key]) for key in ("n", "prompts") if row[key]}
        scores["coverage"][str(name)] = {"percent": round(100 * row.covered / row.real, 1)} | sizes
        if name != "train":
            scores["coverage_ratio"][str(name)] = {"value": round(row.covered / row.floor, 2)} | sizes
    return scores


def set_distances(table: pd.DataFrame, chamfer_points: int) -> Figures:
    """COV, MMD and 1-NNA within one category. They assume sets of one size."""
    scores: Figures = {"cov": {}, "mmd": {}, "1nna": {}}
    groups, real = against_real(table, "points")
    if not groups:
        return scores
    count = min(len(real), *map(len, groups.values()))
    reference, *sets = (
        unit_box(np.stack(rows.points[:count]))[:, :chamfer_points] for rows in (real, *groups.values())
    )
    among_real = chamfer_table(reference)
    for (variant, group), clouds in zip(groups.items(), sets, strict=True):
        for name, value in set_scores(chamfer_table(clouds), chamfer_table(clouds, reference), among_real).items():
            scores[name][variant] = {"value": round(value, 2)} | counts(group[:count])
    return scores
