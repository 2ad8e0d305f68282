"""The report's words, for figures that are written here."""

import re
from functools import reduce
from html import unescape
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from stages import ROOT

from taps3d_core.reports import index
from taps3d_core.reports.measures import known_measures, readings
from taps3d_core.reports.sheets import CELL, nearest_sheet
from taps3d_core.reports.tables import summary
from taps3d_core.reports.verdict import verdict
from taps3d_core.runtime.config import parsed

OBJECTS = pd.DataFrame(
    {"category": ["tree"] * 24 + ["<i>log"] * 4, "split": ["train"] * 20 + ["test"] * 5 + ["train"] * 3}
)
PROBLEMS = pd.DataFrame(
    [("<img src=x>.obj", True, "no faces"), ("a.max", True, "an unread format"), ("b.obj", False, "no texture")],
    columns=["source", "skipped", "cause"],
)


def share(model, real=None, n=40):
    return {name: {"percent": x, "n": n} for name, x in {"model": model, "real": real}.items() if x is not None}


def run(**changes):
    scores = {
        "r_precision": {"model": {"mean": 15.5, "std": 4.2, "n": 400}, "real": {"mean": 14.0, "std": 5.0, "n": 40}},
        "category": share(99.0),
        "color": share(80.0, 100.0),
        "copies": share(93.8),
        "complete": share(96.0),
        "normal_error": {"rebuild": {"value": 1.5, "n": 40}},
        "fid": {"model": {"value": 300.0, "n": 40}},
    }
    return {
        "rivals": {"tree": 99, "<i>log": 99},
        "all": scores | changes,
        "categories": {"tree": {"complete": share(100.0)}, "<i>log": {"complete": share(50.0, n=10)}},
    }


@pytest.fixture
def written(monkeypatch):
    """The page and the summary of some metrics."""
    blank = Image.new("RGB", (4, 4))
    for chart in ("word_chart", "curve_chart"):
        monkeypatch.setattr(index, chart, lambda _: blank)

    def write(metrics, objects=OBJECTS, problems=PROBLEMS):
        said = verdict(metrics, objects, problems)
        page = index.report_page(objects, problems, None, {}, metrics, said, index.Sheets(*[blank] * 4))
        return page.decode(), summary(metrics, said)

    return write


def row(page, key):
    [found] = [line for line in page.split("<tr>") if f"<code>{key}</code>" in line]
    return [unescape(re.sub("<.*?>", " ", text)).strip() for text in re.findall("<td.*?>(.*?)</td>", found, re.S)]


def test_the_verdict_names_the_real_weak_points_and_not_a_low_r_precision():
    said = verdict(run(), OBJECTS, PROBLEMS)
    good, weakest, left_out, changes = said.sections.values()
    assert said.headline == (
        "Of 6 graded measures: 4 good, 1 fair, 1 weak. The weakest is “Copies”, at 93.8%. "
        "Categories with weak grades: <i>log (1)."
    )
    assert "Prompt recognised from a picture: 15.5% (chance 1%, real objects 14%)" in good[0]
    assert weakest == [
        "Copies: 93.8%, where 30% or less is good.",
        "Right colour: 80% (chance 9.1%, real objects 100%), where 90% or more is good.",
        "Complete shapes: 96% is good overall, but it is weak for <i>log (50%).",
    ]
    assert "Skipped 1: an unread format (a.max)." in left_out and "5 of the 28 objects" in left_out[-1]
    assert changes[0].startswith("For copies: add") and changes[-1].startswith("Add models to <i>log (3):")


def test_the_page_opens_with_the_verdict_and_explains_each_measure(written):
    page, text = written(run())
    assert page.index("What to change") < page.index("<img alt") and text.startswith("Of 6 graded")
    words, *cells = row(page, "category")
    assert words.startswith("Right kind of thing") and "classifier" in words
    assert cells == ["good", "99.0% (40)", "", "", "50%", "higher\n90% is good"]
    assert row(page, "normal_error")[1:] == ["good", "", "1.5 (40)", "", "none", "lower\n4° is good"]
    assert not re.search(r"<i>|<img src=x", page) and not re.search(r"(?<!\\)<", text) and "&lt;i&gt;log" in page


@pytest.mark.parametrize(
    ("key", "figures", "grade"),
    [
        ("color", share(90.0), "good"),
        ("color", share(70.0), "weak"),
        ("color", share(100.0, n=3), ""),
        ("color", share(None, 100.0), ""),
        ("copies", share(0.0), "good"),
        ("r_precision", share(2.0, 20.0), "weak"),
        ("r_precision", share(5.0, 5.0), ""),  # guessing gets 2 of 40 once in 16 runs
        ("r_precision", share(50.0), ""),
    ],
)
def test_grades(key, figures, grade):
    assert readings(run(**{key: figures}))[key].grade == grade


def test_chance_follows_the_number_of_rivals():
    metrics = run() | {"rivals": {"tree": 3, "<i>log": 19}}
    metrics["categories"]["tree"]["r_precision"] = share(30.0)
    metrics["categories"]["<i>log"]["r_precision"] = share(30.0, n=10)
    assert readings(metrics)["r_precision"].chance == (25 * 40 + 5 * 10) / 50
    assert readings(metrics, metrics["categories"]["tree"])["r_precision"].chance == 25


def test_unknown_measures_and_variants_are_shown(written):
    metrics = run(odd_legs={"new_way": {"percent": 61.0, "chance": 50}}, curve={"model": {"points": [1]}}, none=None)
    page, text = written(metrics | {"probes": {"negation": {"percent": 75.0, "n": 8}}})
    assert row(page, "odd_legs")[-3:] == ["61.0%", "50%", "not known"] and "<th>new_way</th>" in page
    assert "75.0% (8)" in row(page, "probes.negation") and "| Odd legs | odd_legs |" in text


@pytest.mark.parametrize("metrics", [{}, {"split": None, "all": {"fid": {}, "color": {}}, "large_categories": {}}])
def test_a_run_with_nothing_held_out_or_measured_claims_nothing(written, metrics):
    page, _ = written(metrics, OBJECTS.assign(split="train"), PROBLEMS[:0])
    assert "Too few shapes were measured" in page and "All 28 objects were trained on" in page
    assert re.search("Not measured in this run:.*right colour", page) and "class=good" not in page


def test_advice_names_real_params_and_marks_run_the_better_way():
    params = parsed(ROOT / "params.yaml", "params.yaml")
    for measure in known_measures().values():
        for name in re.findall(r"(?<!\S)[a-z_]+(?:\.[a-z_]+)+", measure.advice):
            reduce(dict.__getitem__, name.split("."), params)
        if measure.marks:
            weak, good = measure.marks
            assert measure.better == ("higher" if good > weak else "lower")


def test_samples_stand_beside_their_nearest_shapes_though_none_is_of_a_caption(ball):
    green = np.full((1, CELL, CELL, 4), [0, 255, 0, 255], np.uint8)
    model = Mock(**{"generate.return_value.views.return_value": green})
    sample = {"variant": "model", "kind": "name", "category": "ball", "prompt": "a ball", "sample_id": "0", "seed": 7}
    judged = {"nearest": "ball.obj", "turns": 0, "likeness": 0.5, "copy": False, "faults": ""}
    sheet = nearest_sheet(model, pd.DataFrame([sample | judged]), {}, {"ball.obj": ball.to_arrays()})
    left, right = (sheet.getpixel((x + CELL // 2, CELL // 2)) for x in (0, CELL))
    assert model.generate.call_args.args == ("a ball", 7) and left == (0, 255, 0) and right[0] > 5 * right[1]
