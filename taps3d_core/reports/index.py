"""A run on one page."""

import io
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from taps3d_core.metrics.likeness import COPY
from taps3d_core.reports.measures import Groups, Reading, by_category, number, readings
from taps3d_core.reports.pages import bullets, page, picture, problem_list, split_counts, table, tag, wide
from taps3d_core.reports.tables import cell, columns, notes, pooled, score_rows
from taps3d_core.reports.verdict import Verdict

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
    verdict: Verdict,
    sheets: Sheets,
) -> bytes:
    said = [f"<section>{tag('h3', title)}{bullets(lines)}</section>" for title, lines in verdict.sections.items()]
    groups = pooled(metrics) | {f"{name} ": found for name, found in by_category(metrics).items()}  # one may be "all"
    header, *rows = score_rows(groups)
    return page(
        "taps3d report",
        tag("p", verdict.headline, "headline"),
        f'<div class="verdict">{"".join(said)}</div>',
        tag("p", "Names with a dot in them are keys of params.yaml: change one, and run dvc repro.", "faint"),
        tag("p", "The adventure is an option of taps3d generate, and a slider in the playground.", "faint"),
        tag("h2", "Samples"),
        tag("p", "A row a prompt, and a column a seed from 0, with no picking."),
        picture(sheets.samples, "Generated shapes"),
        tag("h2", "New shapes, or copies?"),
        tag(
            "p",
            "Samples with no picking, each with its nearest training shape on its right. Likeness is the share of "
            f"their surfaces that agree, with both stretched to one box. At {COPY}, the sample is a copy.",
        ),
        picture(sheets.nearest, "Samples beside their nearest training shapes"),
        tag("h2", "Rebuilds"),
        tag("p", "A rebuild is a training object as the generator has learned it. Each stands under its original."),
        picture(sheets.rebuilds, "Originals above their rebuilds"),
        tag("h2", "Scorecard"),
        tag(
            "p",
            "“Model” is for samples made from prompts. “Real” is what the same judge says of the collection's own "
            "objects. “Chance” is what guessing would score, where there is a right answer to guess.",
        ),
        scorecard(list(readings(metrics).values())),
        bullets(notes(metrics)),
        tag("h2", "By category"),
        grade_table(groups),
        f"<details>{tag('summary', 'Every figure')}{table(pd.DataFrame(rows, columns=header))}</details>",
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


def scorecard(found: list[Reading]) -> str:
    """A row a measure, under its heading."""
    variants, rows = columns(found), []
    for heading, group in groupby(found, lambda reading: reading.measure.heading):
        rows.append([tag("th", title) for title in (heading, "Grade", *variants.values(), "Chance", "Better")])
        for reading in group:
            measure, chance = reading.measure, reading.chance
            words = f"<td>{tag('b', measure.name)} {tag('code', reading.key)}{tag('p', measure.means, 'faint')}</td>"
            figures = [tag("td", cell(reading.figures.get(variant)), "figure") for variant in variants]
            better = measure.better + (f"\n{reading.amount(reading.marks[1])} is good" if reading.marks else "")
            guessed = chance if isinstance(chance, str) else reading.amount(chance)
            guide = [tag("td", guessed), tag("td", better, "figure" if reading.marks else "")]
            rows.append([words, tag("td", reading.grade, reading.grade), *figures, *guide])
    return wide(rows, "scores")


def grade_table(groups: Groups) -> str:
    """A row a group, and a column for each measure that has a grade in any."""
    names = {key: x.measure.name for group in groups.values() for key, x in group.items() if x.grade and "." not in key}
    rows = [[tag("th", name) for name in ("Category", *names.values())]]
    for name, group in groups.items():
        rows.append([tag("th", name), *(graded_cell(group.get(key)) for key in names)])
    return wide(rows, "grades")


def graded_cell(reading: Reading | None) -> str:
    if reading is None or (value := number(reading.own)) is None:
        return tag("td", "")
    return tag("td", f"{reading.amount(value)}\n{reading.grade}", reading.grade)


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
