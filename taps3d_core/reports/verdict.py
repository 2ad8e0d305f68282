"""A run in words: what is good, what is weakest, which files were left out, and what to change."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pandas as pd

from taps3d_core.metrics.prompts import LARGE
from taps3d_core.reports.measures import Reading, by_category, number, readings
from taps3d_core.runtime.problems import NAMED, by_cause

WEAKEST = 5  # measures that are spelled out


class Verdict(NamedTuple):
    headline: str
    sections: dict[str, list[str]]


def some(names: list[str]) -> str:
    return ", ".join(names if len(names) <= NAMED + 1 else [*names[:NAMED], f"and {len(names) - NAMED} more"])


def standing(reading: Reading) -> float:
    return reading.standing or 0


def stated(reading: Reading) -> str:
    """A figure, beside what is needed to read it."""
    real = number(reading.figures.get("real"))
    beside = [f"chance {reading.amount(reading.chance)}"] if not isinstance(reading.chance, str) else []
    if real is not None and (reading.measure.of_real or (beside and reading.grade != "good")):
        beside.append(f"real objects {reading.amount(real)}")
    return reading.amount(number(reading.own)) + (f" ({', '.join(beside)})" if beside else "")


def shortfall(reading: Reading, weak: dict[str, Reading]) -> str:
    """Of a measure that is not good overall, or is `weak` in some categories."""
    bound = f"{reading.amount(reading.marks[1])} or {'less' if reading.measure.better == 'lower' else 'more'}"
    worst = some([f"{name} ({part.amount(number(part.own))})" for name, part in weak.items()])
    line = f"{reading.measure.name}: {stated(reading)}"
    if reading.grade == "good":
        return f"{line} is good overall, but it is weak for {worst}."
    return f"{line}, where {bound} is good." + (f" It is weakest for {worst}." if weak else "")


def left_out(objects: pd.DataFrame, problems: pd.DataFrame) -> list[str]:
    skipped, held = problems[problems.skipped.eq(True)], int((objects.split != "train").sum())
    causes = by_cause(skipped.itertuples(index=False))
    lines = [f"S{heading[1:]} ({some(sources)})." for heading, sources in causes.items()] or ["No file was skipped."]
    if warned := problems.source[problems.skipped.eq(False)].nunique():
        lines.append(f"Read with a warning: {warned}. They are listed under “The collection”.")
    if held:
        kept = f"{held} of the {len(objects)} objects were held out of training, to score the model against."
        return [*lines, f"{kept} Set prepare.hold_out to false to train on them too."]
    return [*lines, f"All {len(objects)} objects were trained on, so no figure compares with objects that were not."]


def verdict(metrics: dict[str, Any], objects: pd.DataFrame, problems: pd.DataFrame) -> Verdict:
    graded = [reading for reading in readings(metrics).values() if reading.grade]
    categories = by_category(metrics)

    def weak_in(key: str) -> dict[str, Reading]:
        parts = [(name, own[key]) for name, own in categories.items() if key in own and own[key].grade == "weak"]
        return dict(sorted(parts, key=lambda part: standing(part[1]))) if len(categories) > 1 else {}

    good, advice = defaultdict(list), defaultdict(list)
    for reading in graded:
        if reading.grade == "good":
            good[reading.measure.heading].append(f"{reading.measure.name}: {stated(reading)}.")
    short = sorted((reading for reading in graded if reading.grade != "good" or weak_in(reading.key)), key=standing)
    weakest = [shortfall(reading, weak_in(reading.key)) for reading in short[:WEAKEST]]
    if rest := [reading.measure.name.lower() for reading in short[WEAKEST:]]:
        weakest.append(f"Less so, or only in some categories: {'; '.join(rest)}.")
    if empty := metrics.get("empty_shapes"):
        weakest.insert(0, f"Empty shapes, which count as wrong in every share: {empty}.")
    for reading in short[:WEAKEST]:
        if reading.measure.advice:
            advice[reading.measure.advice].append(reading.measure.name)
    changes = [f"For {' and '.join(names).lower()}: {text[0].lower()}{text[1:]}" for text, names in advice.items()]
    sizes = (objects.split == "train").groupby(objects.category).sum().sort_values(kind="stable")
    if small := [f"{name} ({size})" for name, size in sizes[sizes < LARGE].items()]:
        changes.append(f"Add models to {some(small)}: a category needs about {LARGE} training shapes to give new ones.")

    grades = Counter(reading.grade for reading in graded)
    headline = f"Of {len(graded)} graded measures: {grades['good']} good, {grades['fair']} fair, {grades['weak']} weak."
    if short and short[0].grade != "good":
        headline += f" The weakest is “{short[0].measure.name}”, at {short[0].amount(number(short[0].own))}."
    if faults := Counter(name for reading in graded for name in weak_in(reading.key)).most_common():
        headline += f" Categories with weak grades: {some([f'{name} ({count})' for name, count in faults])}."
    sections = {
        "What is good": [f"{heading}. {' '.join(parts)}" for heading, parts in good.items()],
        "What is weakest": weakest,
        "Which files were left out": left_out(objects, problems),
        "What to change": changes,
    }
    return Verdict(
        headline if graded else "Too few shapes were measured to grade this run.",
        {title: lines or ["Nothing that was graded."] for title, lines in sections.items()},
    )
