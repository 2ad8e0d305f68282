"""A run on one page."""

import io
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from taps3d_core.metrics.likeness import COPY
from taps3d_core.reports.pages import page, picture, problem_list, split_counts, table, tag
from taps3d_core.reports.tables import notes, pooled, score_rows

WORDS = 20


class Sheets(NamedTuple):
    samples: Image.Image
    nearest: Image.Image
    rebuilds: Image.Image
    captions: Image.Image


def report_page(
    objects: pd.DataFrame,
    problems: pd.DataFrame,
    captions: pd.DataFrame,
    curves: dict[str, pd.DataFrame],
    metrics: dict[str, Any],
    sheets: Sheets,
) -> bytes:
    return page(
        "taps3d report",
        tag("h2", "Samples"),
        tag("p", "A row a prompt, and a column a seed from 0, with no picking."),
        picture(sheets.samples, "Generated shapes"),
        tag("h2", "New shapes, or copies?"),
        tag("p", f"Samples with no picking, each beside its nearest training shape. A likeness of {COPY} is a copy."),
        picture(sheets.nearest, "Samples beside their nearest training shapes"),
        tag("h2", "Rebuilds"),
        tag("p", "Training objects, each above what the generator makes of its own codes."),
        picture(sheets.rebuilds, "Originals above their rebuilds"),
        tag("h2", "Scorecard"),
        tag("p", "These figures are not comparable across collections or networks."),
        score_table(pooled(metrics)),
        "<ul>" + "".join(tag("li", note) for note in notes(metrics)) + "</ul>",
        f"<details>{tag('summary', 'By category')}{score_table(metrics['categories'])}</details>",
        tag("h2", f"The collection: {len(objects)} objects"),
        split_counts(objects),
        problem_list(problems),
        tag("h2", "Views and their best captions"),
        picture(sheets.captions, "Objects above their captions"),
        tag("h2", "Words"),
        picture(word_chart(captions), "The commonest nouns and adjectives"),
        tag("h2", "Training"),
        picture(curve_chart(curves), "Training curves"),
    )


def score_table(groups: dict[str, dict]) -> str:
    header, *rows = score_rows(groups)
    return table(pd.DataFrame(rows, columns=header))


def word_chart(captions: pd.DataFrame) -> Image.Image:
    figure, best = Figure((12, 5), layout="constrained"), captions[captions["rank"] == 1]
    charts = {"Nouns": best.noun, "Adjectives": best.adjectives.explode()}
    for axes, (title, words) in zip(figure.subplots(1, 2), charts.items(), strict=True):
        counts = words.value_counts()[:WORDS][::-1]
        axes.barh(range(len(counts)), counts)
        axes.set_yticks(range(len(counts)), counts.index, parse_math=False)
        axes.set(title=title, xlabel="objects whose best caption has it")
    return _drawn(figure)


def curve_chart(curves: dict[str, pd.DataFrame]) -> Image.Image:
    figure = Figure((12, 3.4), layout="constrained")
    for axes, (title, curve) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        axes.set(title=f"{title} (not run)" if curve.empty else title, xlabel="step")
        if len(curve):
            losses = curve.drop(columns=["step", "skipped", "empty", "anchor"], errors="ignore")
            axes.plot(curve.step, losses, label=list(losses))
            axes.set_yscale("log")
            axes.legend()
    return _drawn(figure)


def _drawn(figure: Figure) -> Image.Image:
    figure.savefig(file := io.BytesIO(), format="png", dpi=120)
    return Image.open(file)
