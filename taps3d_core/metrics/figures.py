"""From a table of judged shapes to figures, by measure and variant. Each says how many shapes it rests on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from taps3d_core.metrics.geometry_scores import REAL
from taps3d_core.metrics.r_precision import r_precision
from taps3d_core.runtime.seeds import rng_for

Figures = dict[str, dict[str, dict]]


def counts(rows: pd.DataFrame) -> dict[str, int]:
    """The number of shapes, and of the distinct prompts that they were made from."""
    prompts = rows.prompt[~rows.variant.isin(REAL)].nunique()
    return {"n": len(rows), "prompts": prompts} if prompts else {"n": len(rows)}


def by_variant(rows: pd.DataFrame, key: str, measure: Callable[[pd.DataFrame], float], digits: int = 1) -> dict:
    return {
        str(variant): {key: round(float(measure(group)), digits)} | counts(group)
        for variant, group in rows.groupby("variant")
    }


def share(rows: pd.DataFrame, right: pd.Series) -> dict[str, dict]:
    """An empty shape has no verdict, and so is not right."""
    return by_variant(rows, "percent", lambda group: 100 * right[group.index].eq(True).mean())


def prompt_following(table: pd.DataFrame, by_category: bool, seed: int) -> Figures:
    """How often shapes are what their prompts ask for, and how often the same judges say so of held-out objects."""
    retrieval = {}
    asked = table[table.pictured & table.prompt.notna()]
    for variant, group in (asked[~asked.familiar] if "familiar" in asked else asked).groupby("variant"):
        found = r_precision(group.hit.eq(True).to_numpy(), rng_for(seed))
        retrieval[str(variant)] = found | {"prompts": group.prompt.nunique()}
    rows = table[~table.variant.isin(["train", "rebuild"]) & ~table.meshless]
    both_colors = (rows.seen_top == rows.color) & (rows.seen_support == rows.support_color)
    return {
        "r_precision": retrieval,
        "category": share(rows[(rows.variant != "unconditional") & by_category], rows.seen_category == rows.category),
        "color": share(rows[rows.color.notna() & (rows.kind != "parts")], rows.seen_color == rows.color),
        "subtype": share(rows[rows.subtype.notna()], rows.seen_subtype == rows.subtype),
        "two_colors": share(rows[rows.support_color.notna()], both_colors),
    }


def shape_quality(table: pd.DataFrame) -> Figures:
    """Whether shapes are whole, new, crisp and light."""
    rows, measured = table[(table.variant != "train") & ~table.meshless], table[table.flat_share.notna()]
    compared = rows if table.likeness.notna().any() else rows[:0]
    # Categories differ in flatness, so a sample stands against its own category, and a rebuild against its original.
    usual = measured.category.map(measured[measured.variant == "train"].groupby("category").flat_share.mean())
    usual = measured.original_flat_share.fillna(usual)
    made = measured[~measured.variant.isin(REAL) & (usual > 0)]
    return {
        "complete": share(rows, rows.complete),
        "closed": share(rows[~rows.variant.isin(REAL)], rows.closed),
        "sound": share(compared, rows.sound),
        "copies": share(compared, rows["copy"]),
        "sound_and_new": share(compared, rows.new),
        "distinct_forms": by_variant(
            compared[compared.kind == "name"],
            "value",
            lambda group: group.groupby("category").distinct_forms.max().fillna(0).mean(),
        ),
        "flat_share": by_variant(measured, "value", lambda group: group.flat_share.mean(), 2),
        "flat_share_of_originals": by_variant(made, "value", lambda group: usual[group.index].mean(), 2),
        "flat_ratio": by_variant(made, "value", lambda group: group.flat_share.sum() / usual[group.index].sum(), 2),
        "triangles_median": by_variant(measured, "value", lambda group: group.triangles.median(), 0),
        "triangles_most": by_variant(measured, "value", lambda group: group.triangles.max(), 0),
    }


def rebuild_fidelity(table: pd.DataFrame) -> Figures:
    """Means over the rebuilds. An empty one has no surface, has lost its paint, and has the worst angle and PSNR."""
    worst = {"on_surface": 0, "covered": 0, "color_kept": 0, "lost_paint": 1, "normal_error": 90, "psnr": 0}
    rows = table[table.variant == "rebuild"]
    rows = rows.assign(**{name: rows[name].astype(float).fillna(value) for name, value in worst.items()})

    def percent(column: str) -> dict[str, dict]:
        return by_variant(rows, "percent", lambda group: 100 * group[column].mean())

    def worst_quarter(group: pd.DataFrame) -> float:
        return group.psnr.nsmallest(int(np.ceil(len(group) / 4))).mean()

    return {
        "on_surface": percent("on_surface"),
        "original_covered": percent("covered"),
        "normal_error": by_variant(rows, "value", lambda group: group.normal_error.mean()),
        "color_kept": percent("color_kept"),
        "lost_paint": percent("lost_paint"),
        "color_psnr": by_variant(rows, "value", lambda group: group.psnr.mean()),
        "color_psnr_worst_quarter": by_variant(rows, "value", worst_quarter),
    }


def caption_accuracy(captions: pd.DataFrame, real: pd.DataFrame) -> dict[str, dict]:
    """How often a held-out object's best caption names what the source knows of it."""
    best = captions[captions["rank"] == 1].merge(real.drop(columns=["category", "split"]), on="object_id")
    colored, typed = best[best.color.notna()], best[best.subtype.notna()]
    checks = {
        "color": [color in list(words) for color, words in zip(colored.color, colored.adjectives, strict=True)],
        "subtype": list(typed.noun == typed.subtype),
    }
    if "name" in best:  # catalogue names are often just "Chair", so agreement is one noun's last word within the other
        named = best[best["name"].notna()]
        pairs = zip(named.noun, map(str.lower, named["name"]), strict=True)
        checks["name"] = [noun.split()[-1] in name or name in noun for noun, name in pairs]
    return {
        name: {"percent": round(100 * float(np.mean(right)), 1), "n": len(right)}
        for name, right in checks.items()
        if right
    }
