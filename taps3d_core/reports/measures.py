"""The figures of reports/metrics.json, each with its plain words, its chance level and its grade."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from scipy.stats import binom

from taps3d_core.runtime.config import Config, parsed, validated

FORMS = {"mean": "{mean} ± {std}%", "percent": "{percent}%", "value": "{value:,g}"}  # of a figure, by its number's key
FEWEST = 8  # shapes that a grade may rest on


class Measure(Config):
    name: str
    means: str
    heading: str
    better: str = "higher"
    unit: str = ""  # of a figure that is not a `percent`
    chance: float | str = "none"  # the percent that guessing scores. A figure's own `chance` takes its place
    marks: list[float] = []  # noqa: RUF012
    of_real: bool = False  # whether the marks are shares of what held-out objects score
    advice: str = ""


@cache
def known_measures() -> dict[str, Measure]:
    headings = parsed(Path(__file__).with_name("measures.yaml"), "measures.yaml")
    return {
        key: validated(Measure, fields | {"heading": heading}, key)
        for heading, measures in headings.items()
        for key, fields in measures.items()
    }


def number(figure: object) -> float | None:
    """None for anything but a figure."""
    return next((figure[key] for key in FORMS if key in figure), None) if isinstance(figure, dict) else None


@dataclass(frozen=True)
class Reading:
    """One measure of one group of shapes."""

    key: str
    measure: Measure
    figures: dict[str, dict]  # by variant
    chance: float | str

    @property
    def own(self) -> dict:
        """The figure that speaks of the model. It is empty if only real objects or baselines have one."""
        return self.figures.get("model") or self.figures.get("rebuild") or {}

    @property
    def marks(self) -> list[float]:
        """There are none if they rest on real objects' score, and guessing could have reached that."""
        if not self.measure.of_real:
            return self.measure.marks
        if (real := self.figures.get("real")) is None or isinstance(self.chance, str):
            return []
        score, count = number(real) or 0, real.get("n", 0)
        luck = binom.sf(round(count * score / 100) - 1, count, self.chance / 100)
        return [mark * score for mark in self.measure.marks] if luck < 0.05 else []

    @property
    def standing(self) -> float | None:
        """0 at the weak mark and 1 at the good one, or None if it cannot be graded."""
        if not self.marks or (value := number(self.own)) is None or self.own.get("n", FEWEST) < FEWEST:
            return None
        return (value - self.marks[0]) / (self.marks[1] - self.marks[0])

    @property
    def grade(self) -> str:
        return (
            ""
            if (standing := self.standing) is None
            else "good"
            if standing >= 1
            else "fair"
            if standing > 0
            else "weak"
        )

    def amount(self, value: float | None) -> str:
        return f"{value:,.{1 if abs(value or 0) >= 2 else 2}f}".rstrip("0").rstrip(".") + self.unit

    @property
    def unit(self) -> str:
        return self.measure.unit if any("value" in figure for figure in self.figures.values()) else "%"


Groups = dict[str, dict[str, Reading]]  # by a group's name and a measure's key


def readings(metrics: dict[str, Any], group: dict[str, dict] | None = None) -> dict[str, Reading]:
    """Those of one `group` of the metrics, or of the whole run. Known measures come first, and empty ones never."""
    categories, rivals = metrics.get("categories", {}), metrics.get("rivals") or {}
    if group is None:
        group = dict(metrics.get("all", {}))
        for section in sorted(metrics.keys() - {"all", "large_categories", "categories"}):  # such as "captions"
            for key, found in metrics[section].items() if isinstance(metrics[section], dict) else ():
                if isinstance(found, dict):
                    group[f"{section}.{key}"] = found if number(found) is None else {"model": found}
    chances = {"category": 100 / max(len(categories), 1)}
    own = [name for name in rivals if categories.get(name) is group] or list(rivals)
    counts = [categories.get(name, {}).get("r_precision", {}).get("model", {}).get("n", 1) for name in own]
    chances |= {"r_precision": fmean([100 / (rivals[name] + 1) for name in own], counts)} if own else {}
    found = {}
    for key in dict.fromkeys([*known_measures(), *group]):
        if figures := {name: figure for name, figure in (group.get(key) or {}).items() if number(figure) is not None}:
            measure = known_measures().get(key) or unknown(key)
            chance = next((x["chance"] for x in figures.values() if "chance" in x), chances.get(key, measure.chance))
            found[key] = Reading(key, measure, figures, chance)
    return found


def by_category(metrics: dict[str, Any]) -> Groups:
    return {name: readings(metrics, scores) for name, scores in metrics.get("categories", {}).items()}


def unknown(key: str) -> Measure:
    name = key.replace("_", " ").replace(".", ": ").capitalize()
    return Measure(name=name, means="No description yet.", heading="Other", better="not known", chance="not known")
