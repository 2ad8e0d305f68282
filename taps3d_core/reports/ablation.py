"""One table and one picture of models that were trained in different ways (Tables 5 and 6, Fig. 9)."""

from typing import Any

import numpy as np
from PIL import Image

from taps3d_core.inference import TextTo3D
from taps3d_core.render.contact_sheet import contact_sheet
from taps3d_core.reports.sheets import still
from taps3d_core.reports.tables import cell, markdown

SHARES = {
    "r_precision": "R-Precision",
    "category": "Category",
    "color": "Colour",
    "two_colors": "Two colours",
    "complete": "Complete",
    "sound_and_new": "Sound and new",
}


def ablation_table(metrics: dict[str, Any], titles: dict[str, str]) -> str:
    """A row for each variant's title: FID by category, as in the paper, and then the scorecard's shares."""
    categories = {name: scores["fid"] for name, scores in metrics["categories"].items() if scores["fid"]}
    rows = [["Training", *(f"FID {name}" for name in categories), *SHARES.values()]]
    for variant, title in titles.items():
        columns = [*categories.values(), *(metrics["all"][measure] for measure in SHARES)]
        rows.append([title, *(cell(by_variant.get(variant), counted=False) for by_variant in columns)])
    first = next(iter(titles))
    figures = {title: metrics["all"][name].get(first) for name, title in SHARES.items()}
    counts = ", ".join(f"{title} {x['n']} ({x['prompts']})" for title, x in figures.items() if x)
    network = metrics["networks"]["fid"]
    return f"{markdown(rows)}\n\nSamples a row, with their distinct prompts: {counts}. Network for FID: {network}.\n"


def ablation_sheet(models: dict[str, TextTo3D], prompts: list[str], seeds: int) -> Image.Image:
    """A row a model under its title, with seeds from 0 of each prompt."""
    cells = [(prompt, seed) for prompt in prompts for seed in range(seeds)]
    views: list[np.ndarray] = [still(model, *where, 160) for model in models.values() for where in cells]
    labels = [
        title if column == 0 else prompt if seed == 1 else ""
        for title in models
        for column, (prompt, seed) in enumerate(cells)
    ]
    return contact_sheet(views, labels, len(cells))
