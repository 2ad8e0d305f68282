"""The scorecard as tables for people to read."""

import re
from typing import Any

from taps3d_core.metrics.prompts import LARGE
from taps3d_core.reports.measures import FEWEST, FORMS, Groups, Reading, by_category, known_measures, readings
from taps3d_core.reports.verdict import Verdict

VARIANTS = {
    "model": "Model",
    "warm_start": "Before CLIP losses",
    "unconditional": "Unconditional",
    "rebuild": "Rebuilds",
    "train": "Real, train",
    "real": "Real, held out",
}


def cell(figure: dict[str, float] | None, counted: bool = True) -> str:
    """A figure, and in brackets the number of shapes and of distinct prompts that it rests on."""
    if figure is None:
        return ""
    form = next(form for key, form in FORMS.items() if key in figure).format(**{"std": "?"} | figure)
    counts = "; ".join(str(figure[key]) for key in ("n", "prompts") if counted and key in figure)
    return f"{form} ({counts})" if counts else form


def markdown(rows: list[list[str]]) -> str:
    """A table whose first row is its header."""
    lines = ([text.replace("|", "\\|") for text in row] for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def columns(found: list[Reading]) -> dict[str, str]:
    """The title of each variant that has a figure."""
    present = {variant: variant for reading in found for variant in reading.figures}
    return {variant: VARIANTS.get(variant, variant) for variant in VARIANTS | present if variant in present}


def score_rows(groups: Groups) -> list[list[str]]:
    """A header, and a row for each measure and named group."""
    variants = columns([reading for group in groups.values() for reading in group.values()])
    rows = [["Measure", "Key", "Category", *variants.values()]]
    for key in dict.fromkeys(key for group in groups.values() for key in group):
        for name, group in groups.items():
            if reading := group.get(key):
                rows.append([reading.measure.name, key, name, *(cell(reading.figures.get(x)) for x in variants)])
    return rows


def pooled(metrics: dict[str, Any]) -> Groups:
    """All categories together, and the large ones if some are not."""
    large = metrics.get("large_categories")
    others = {f"with {LARGE} or more training shapes": large} if large and large != metrics.get("all") else {}
    return {"all": readings(metrics)} | {name: readings(metrics, scores) for name, scores in others.items()}


def notes(metrics: dict[str, Any]) -> list[str]:
    found = readings(metrics)
    missing = [measure.name.lower() for key, measure in known_measures().items() if measure.marks and key not in found]
    return [
        "In brackets: the number of shapes (of views, for FID and KID), then of the distinct prompts behind them.",
        f"Grades are rules of thumb, and need {FEWEST} shapes. No figure compares across collections or networks.",
        *([f"Not measured in this run: {'; '.join(missing)}."] if missing else []),
        *([f"Split: {metrics['split']}."] if metrics.get("split") else []),
        *(f"Network for {key}: {network}." for key, network in metrics.get("networks", {}).items() if key in found),
    ]


def summary(metrics: dict[str, Any], verdict: Verdict) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>&~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))

    def bullets(lines: list[str]) -> str:
        return "\n".join(f"- {plain(line)}" for line in lines)

    said = [f"## {title}\n\n{bullets(lines)}" for title, lines in verdict.sections.items()]
    tables = [score_rows(groups) for groups in (pooled(metrics), by_category(metrics))]
    drawn = [markdown([list(map(plain, row)) for row in rows]) for rows in tables]
    return "\n\n".join([plain(verdict.headline), *said, "## Scorecard", *drawn, bullets(notes(metrics))]) + "\n"
