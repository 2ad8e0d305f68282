"""The scorecard as tables for people to read."""

from typing import Any

from taps3d_core.metrics.prompts import LARGE
from taps3d_core.metrics.r_precision import RIVALS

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
    forms = {"mean": "{mean} ± {std}%", "percent": "{percent}%", "value": "{value:g}"}
    form = next(form for key, form in forms.items() if key in figure)
    if counted:
        form += " ({n}; {prompts})" if "prompts" in figure else " ({n})"
    return form.format(**figure)


def markdown(rows: list[list[str]]) -> str:
    """A table whose first row is its header."""
    lines = ([text.replace("|", "\\|") for text in row] for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def score_rows(groups: dict[str, dict]) -> list[list[str]]:
    """A header, and a row for each measure and named group of figures. Variants with no figure get no column."""
    present = {variant for scores in groups.values() for figures in scores.values() for variant in figures}
    variants = [variant for variant in VARIANTS if variant in present]
    rows = [["Measure", "Category", *(VARIANTS[variant] for variant in variants)]]
    for measure in dict.fromkeys(measure for scores in groups.values() for measure in scores):
        for name, scores in groups.items():
            if figures := scores.get(measure):
                rows.append([measure, name, *(cell(figures.get(variant)) for variant in variants)])
    return rows


def pooled(metrics: dict[str, Any]) -> dict[str, dict]:
    """The figures of all categories together, and of the large ones if some are not."""
    if metrics["large_categories"] == metrics["all"]:
        return {"all": metrics["all"]}
    return {"all": metrics["all"], f"with {LARGE} or more training shapes": metrics["large_categories"]}


def notes(metrics: dict[str, Any]) -> list[str]:
    few = {name: count for name, count in metrics["rivals"].items() if count < RIVALS}
    return [
        "In brackets: the number of shapes (of views, for FID and KID), then of the distinct prompts behind them.",
        f"Split: {metrics['split']}. Empty shapes: {metrics['empty_shapes']}.",
        *(f"R-Precision has only {count} rivals for {name}." for name, count in few.items()),
        *(f"Network for {measure}: {network}." for measure, network in metrics["networks"].items()),
        *(f"Best caption has the true {name}: {cell(figure)}." for name, figure in metrics["captions"].items()),
    ]


def summary(metrics: dict[str, Any]) -> str:
    tables = (markdown(score_rows(groups)) for groups in (pooled(metrics), metrics["categories"]))
    return "\n\n".join([*tables, "".join(f"- {note}\n" for note in notes(metrics))])
