"""Pictures and tables for people to look at."""

from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import PositiveInt

from taps3d_core.export.meshing import EmptyShapeError
from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.r_precision import RIVALS
from taps3d_core.render.contact_sheet import contact_sheet
from taps3d_core.render.views import stored_views
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import side_by_side
from taps3d_core.runtime.tables import Shards

CELL = 200
VARIANTS = {
    "model": "Model",
    "warm_start": "Before CLIP losses",
    "unconditional": "Unconditional",
    "train": "Real, train",
    "real": "Real, held out",
    "copy": "Copies",
}


class ReportConfig(Config):
    prompts: list[str]
    seeds: PositiveInt


def still(model: TextTo3D, prompt: str, seed: int, size: int) -> np.ndarray:
    """A shape's RGBA picture, which is blank if the shape is empty."""
    try:
        return model.generate(prompt, seed, texture_size=512, force=True).views(size=size)[0]
    except EmptyShapeError:
        return np.zeros((size, size, 4), np.uint8)


def sample_sheet(model: TextTo3D, samples: pd.DataFrame, config: ReportConfig) -> Image.Image:
    """A row a prompt and a column a seed, from 0, with no picking."""
    unseen = samples[samples.kind == "caption"].drop_duplicates("prompt")
    prompts = config.prompts or list(unseen.groupby("category").head(max(8 // unseen.category.nunique(), 1)).prompt)
    cells = [(prompt, seed) for prompt in prompts for seed in range(config.seeds)]
    views = side_by_side(still, [(model, prompt, seed, CELL) for prompt, seed in cells], "sample sheet")
    return contact_sheet(views, [prompt if seed == 0 else "" for prompt, seed in cells], config.seeds)


def caption_sheet(captions: pd.DataFrame, views: Shards) -> Image.Image:
    """The first objects of each category above their best captions."""
    best = captions[captions["rank"] == 1].groupby("category").head(max(32 // captions.category.nunique(), 1))
    pictures = [Image.fromarray(stored_views(views[name], [0])[0]).resize((CELL, CELL)) for name in best.object_id]
    return contact_sheet([np.asarray(picture) for picture in pictures], list(best.caption), 8)


def cell(figure: dict[str, float] | None, counted: bool = True) -> str:
    if figure is None:
        return ""
    forms = {"mean": "{mean} ± {std}%", "percent": "{percent}%", "value": "{value}"}
    return (next(form for key, form in forms.items() if key in figure) + " ({n})" * counted).format(**figure)


def markdown(rows: list[list[str]]) -> str:
    """A table whose first row is its header."""
    lines = ([text.replace("|", "\\|") for text in row] for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def score_rows(metrics: dict[str, Any]) -> list[list[str]]:
    """A header, and a row for each measure and category, with sample counts in brackets."""
    rows = [["Measure", "Category", *VARIANTS.values()]]
    groups = [("all", metrics["all"]), *metrics["categories"].items()]
    for measure in dict.fromkeys(measure for _, scores in groups[::-1] for measure in scores):
        found = ((category, scores[measure]) for category, scores in groups if scores.get(measure))
        rows += [[measure, category, *(cell(figures.get(key)) for key in VARIANTS)] for category, figures in found]
    return rows


def notes(metrics: dict[str, Any]) -> list[str]:
    few = {name: count for name, count in metrics["rivals"].items() if count < RIVALS}
    return [
        f"Split: {metrics['split']}. Empty shapes: {metrics['empty_shapes']}.",
        *(f"R-Precision has only {count} rivals for {name}." for name, count in few.items()),
        *(f"Network for {measure}: {network}." for measure, network in metrics["networks"].items()),
        *(f"Best caption has the true {name}: {cell(figure)}." for name, figure in metrics["captions"].items()),
    ]


def summary(metrics: dict[str, Any]) -> str:
    return "\n".join([markdown(score_rows(metrics)), "", *(f"- {note}" for note in notes(metrics)), ""])
