import numpy as np
import pandas as pd
import pytest
import torch

from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import held_out
from taps3d_core.mappers.pairs import draw_pairs, trainable
from taps3d_core.metrics.judges import main_color
from taps3d_core.models.box import GAIN, sides, stretched
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Generator
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.palette import CENTRE, COLOR, GRAIN, PATTERN, texture_code
from taps3d_core.optim.flows import CodeCloud, Examples, distil, fit_flows
from taps3d_core.scan.paints import BODY, SUPPORT

FLOW = FlowConfig(width=64, depth=2, steps=16, guidance=1.0, restarts=0)
SMALL = Generator(4, 8, 48)
TEAL = [0.2, 0.7, 0.4]


def painted(names, spread=0.0):
    """A table of shapes with a teal body, a black support and a small white accent."""
    paints = np.tile(CENTRE, (3, 1))
    paints[:, COLOR] = TEAL, [0.08] * 3, [0.95] * 3
    paints[BODY, PATTERN], paints[BODY, GRAIN.start] = spread > 0, spread
    row = {"code": np.zeros(9), "texture": texture_code(paints), "shares": np.array([0.7, 0.2, 0.1])}
    return pd.DataFrame(
        [row | {"object_id": name, "category": "table", "spreads": np.array([spread, 0, 0])} for name in names]
    )


def test_stretched_boxes_vary_and_still_fit():
    torch.manual_seed(0)
    shares = torch.tensor([[0.5, 0.5, 0.5], [1, 0.3, 0.4]]).repeat(500, 1)
    codes = stretched(torch.cat([shares, GAIN * shares.log()], 1), 0.1)
    found = sides(codes)
    assert torch.equal(codes[:, :3], shares) and found.max() < 1.0001
    assert (found.norm(dim=1) < shares.norm(dim=1) + 1e-5).all()
    np.testing.assert_allclose(found[::2].norm(dim=1), 0.75**0.5, atol=1e-5)
    assert 0.3 < (found[::2, 0] / found[::2, 1]).log().abs().max() <= 0.4


def test_a_flow_follows_its_text_and_keeps_both_modes(device):
    torch.manual_seed(0)
    texts = torch.eye(2, device=device).repeat(2, 1)
    geometry = torch.tensor([[2.0, 2, 0, 0], [-2, 2, 0, 0], [2, -2, 0, 0], [-2, -2, 0, 0]], device=device)
    mappers = Mappers(SMALL, 2, FLOW.model_copy(update={"restarts": 2})).to(device)
    cloud = CodeCloud(
        pd.DataFrame({"category": "thing", "code": list(geometry.cpu().numpy()), "stretch": 0}), 0, device
    )
    fit_flows(mappers, cloud, Examples(torch.arange(4, device=device), geometry.repeat(1, 2), texts, texts), 400)
    codes = mappers(mappers.noise(range(200)), texts[[0] * 200]).geometry
    assert (codes[:, 0] - 2).abs().mean() < 0.15
    assert ((codes[:, 1].abs() - 2).abs() < 0.4).float().mean() > 0.9
    assert 0.35 < (codes[:, 1] > 0).float().mean() < 0.65


def test_pairs_keep_out_reserved_words_and_paint_what_they_say():
    rows = [
        (name, "table", split, f"a {color} table", "table", [color], 0.1)
        for name, split in (("a", "train"), ("b", "test"))
        for color in BASIC
    ]
    captions = trainable(
        pd.DataFrame(rows, columns=["object_id", "category", "split", "caption", "noun", "adjectives", "score"])
    )
    pairs = draw_pairs(captions, set(), painted("a", 0.03), 3000, True, 0, np.random.default_rng(0))
    reserved = [color for color in BASIC if held_out([color], "table")]
    assert reserved
    for pair in pairs:
        assert not any(f"a {color} table" in pair.text for color in BASIC if held_out([color], "table"))
        assert pair.colorless in ("a table", "a table on legs")
    green_legs = [
        pair.paints[SUPPORT, COLOR] for pair in pairs if pair.text.endswith(("and green legs", "with green legs"))
    ]
    assert len(green_legs) > 3
    assert main_color(np.stack(green_legs)) == "green"
    assert np.isclose(green_legs, TEAL, atol=1e-5).all(1).mean() > 0.6  # the collection's own green
    paints = np.stack([pair.paints for pair in pairs])
    np.testing.assert_allclose(paints[:, 2, COLOR], 0.95, atol=1e-5)
    np.testing.assert_allclose(paints[:, BODY, [PATTERN.start, GRAIN.start]] - [1, 0.03], 0, atol=1e-5)


@pytest.mark.parametrize("borrow", [0, 0.5])
def test_adjectives_are_borrowed_only_within_a_noun(borrow):
    words = {"a": ("sleek", "desk"), "b": ("rustic", "desk"), "c": ("ornate", "bench")}
    rows = [(name, "table", f"a {word} {noun}", noun, [word], 1) for name, (word, noun) in words.items()]
    captions = pd.DataFrame(rows, columns=["object_id", "category", "caption", "noun", "adjectives", "chance"])
    pairs = draw_pairs(captions, set(), painted(words), 3000, True, borrow, np.random.default_rng(0))
    sleek, ornate = ([pair.object_id for pair in pairs if word in pair.text] for word in ("sleek", "ornate"))
    assert set(ornate) == {"c"} and set(sleek) == ({"a", "b"} if borrow else {"a"})
    assert sleek.count("a") > 2 * sleek.count("b")


def test_distilled_mappers_keep_colours_that_the_teacher_ties_to_shapes():
    torch.manual_seed(0)
    geometry, no_text = torch.tensor([[2.0, 0, 0, 0], [-2, 0, 0, 0]]), torch.zeros(2, 0)
    teacher, student = Mappers(SMALL, 0, FLOW.model_copy(update={"steps": 4})), Mappers(SMALL, 0, None)
    shapes = pd.DataFrame({"category": "thing", "code": list(geometry.numpy()), "stretch": 0})
    examples = Examples(torch.arange(2), geometry.repeat(1, 2), no_text, no_text)
    fit_flows(teacher, CodeCloud(shapes, 0, torch.device("cpu")), examples, 200)
    distil(student, teacher, no_text, 200)
    colors = student(student.noise(range(200)), no_text[[0] * 200]).texture[:, 0]
    assert (colors > 1).float().mean() > 0.25 and (colors < -1).float().mean() > 0.25
