"""Pictures for people to look at."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import PositiveInt

from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import caption
from taps3d_core.export.meshing import EmptyShapeError
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.likeness import TURNS
from taps3d_core.metrics.prompts import in_turns
from taps3d_core.metrics.sampling import STILL as CELL
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.render.contact_sheet import contact_sheet
from taps3d_core.render.views import render_views, stored_views
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import side_by_side
from taps3d_core.runtime.tables import Shards

COLUMNS, ROWS = 8, 8
BLANK = np.zeros((CELL, CELL, 4), np.uint8)


class ReportConfig(Config):
    prompts: list[str]
    seeds: PositiveInt


def still(model: TextTo3D, prompt: str, seed: int, size: int) -> np.ndarray:
    """A shape's RGBA picture, which is blank if the shape is empty."""
    try:
        return model.generate(prompt, seed, force=True).views(size=size)[0]
    except EmptyShapeError:
        return np.zeros((size, size, 4), np.uint8)


def typical_prompts(captions: pd.DataFrame) -> list[str]:
    """The largest categories' names, then those names in their commonest colours. A lone category lends its nouns."""
    best = captions[(captions["rank"] == 1) & (captions.split == "train")]
    names = best.category if best.category.nunique() > 1 else best.noun
    commonest, asks = names.value_counts().index, []
    for name in commonest:
        words = best.adjectives[names == name].explode()
        colors = words[words.isin(BASIC)].value_counts().index
        asks += [(name, caption([], name)), *((name, caption([color], name)) for color in colors)]
    count = np.clip(best.category.nunique(), ROWS, 2 * ROWS)
    return list(in_turns(pd.DataFrame(asks, columns=["category", "prompt"]), count).sort_index().prompt)


def sample_sheet(model: TextTo3D, captions: pd.DataFrame, config: ReportConfig) -> Image.Image:
    """A row a prompt and a column a seed, from 0, with no picking."""
    prompts = config.prompts or typical_prompts(captions)
    cells = [(prompt, seed) for prompt in prompts for seed in range(config.seeds)]
    views = side_by_side(still, [(model, prompt, seed, CELL) for prompt, seed in cells], "sample sheet")
    return contact_sheet(views, [prompt if seed == 0 else "" for prompt, seed in cells], config.seeds)


def caption_sheet(captions: pd.DataFrame, views: Shards) -> Image.Image:
    """The first objects of each category above their best captions."""
    best = captions[captions["rank"] == 1].groupby("category").head(max(32 // captions.category.nunique(), 1))
    pictures = [Image.fromarray(stored_views(views[name], [0])[0]).resize((CELL, CELL)) for name in best.object_id]
    return contact_sheet([np.asarray(picture) for picture in pictures], list(best.caption), COLUMNS)


def rebuild_sheet(verdicts: pd.DataFrame, samples: Shards, meshes: Shards) -> Image.Image:
    """The first originals, each above its rebuild."""
    views, labels, rebuilds = [], [], verdicts[verdicts.variant == "rebuild"][: 3 * COLUMNS]
    if rebuilds.empty:
        return contact_sheet([BLANK], ["no rebuilds in this run"], 1)
    columns = min(COLUMNS, len(rebuilds))
    for start in range(0, len(rebuilds), columns):
        rows = rebuilds[start : start + columns]
        originals = [Mesh.from_arrays(meshes[name]) for name in rows.object_id]
        gap = columns - len(rows)
        views += [*map(showcase, originals), *[BLANK] * gap]
        labels += [*(f"original, {len(mesh.faces):,} triangles" for mesh in originals), *[""] * gap]
        views += [*(stored_still(samples, name) for name in rows.sample_id), *[BLANK] * gap]
        labels += [*(f"rebuild, {count:,.0f} triangles" for count in rows.triangles.fillna(0)), *[""] * gap]
    return contact_sheet(views, labels, columns)


def nearest_sheet(model: TextTo3D, verdicts: pd.DataFrame, samples: Shards, meshes: Shards) -> Image.Image:
    """The first samples of each category, with no picking, each beside its nearest training shape turned to match."""
    if verdicts.nearest.isna().all():
        return contact_sheet([BLANK], ["no training meshes to compare with"], 1)
    captions_first = verdicts[verdicts.variant == "model"].sort_values(
        "kind", key=lambda x: x != "caption", kind="stable"
    )
    rows = in_turns(captions_first, 3 * COLUMNS)
    views, labels = [], []
    for row in rows.sort_values("category", kind="stable").to_dict("records"):
        record = samples.get(row["sample_id"], {})
        views.append(record["still"] if "still" in record else still(model, row["prompt"], int(row["seed"]), CELL))
        labels.append(f"{row['prompt']} ({row['category']})")
        if pd.isna(row["nearest"]):
            views.append(BLANK)
            labels.append("empty")
        else:
            views.append(showcase(Mesh.from_arrays(meshes[row["nearest"]]).transformed(TURNS[int(row["turns"])])))
            found, likeness = "a copy" if row["copy"] else row["faults"] or "new", int(100 * row["likeness"]) / 100
            labels.append(f"{found}: {likeness:.2f} like {PurePosixPath(row['nearest']).with_suffix('')}")
    return contact_sheet(views, labels, COLUMNS)


def showcase(mesh: Mesh) -> np.ndarray:
    return render_views(mesh, [SHOWCASE], CELL)[0]


def stored_still(samples: Shards, name: str) -> np.ndarray:
    """An empty shape has no record."""
    return samples.get(name, {}).get("still", BLANK)
