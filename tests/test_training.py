import numpy as np
import pandas as pd
import pytest
import torch

from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import held_out
from taps3d_core.mappers.pairs import PairMaker, trainable
from taps3d_core.mappers.parts import find_parts, parts_of
from taps3d_core.mappers.proportions import stretch_for
from taps3d_core.mappers.repainting import painted_shapes
from taps3d_core.metrics.judges import main_color
from taps3d_core.models.box import GAIN, frame_code, reshaped, scale_of, sides, stretched
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Generator
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.palette import CENTRE, COLOR, GRAIN, PATTERN, texture_code
from taps3d_core.optim.code_cloud import CodeCloud
from taps3d_core.optim.flows import Examples, distil, fit_flows
from taps3d_core.scan.paints import BODY, SUPPORT

FLOW = FlowConfig(width=64, depth=2, steps=16, guidance=1.0, restarts=0)
SMALL = Generator(4, 8, 48)
TEAL = [0.2, 0.7, 0.4]


def painted(names, spread=0.0):
    """A table of shapes with a teal top, a black support, and a small white accent that faces up."""
    paints = np.tile(CENTRE, (3, 1))
    paints[:, COLOR] = TEAL, [0.08] * 3, [0.95] * 3
    paints[BODY, PATTERN], paints[BODY, GRAIN.start] = spread > 0, spread
    places = np.zeros((3, 6))
    places[:, 0], places[2, 4] = [0.2, -0.3, 0.45], 0.25
    row = {"code": np.zeros(9, "f"), "texture": texture_code(paints), "shares": np.array([0.77, 0.2, 0.03])}
    row |= {"places": places.ravel(), "category": "table", "spreads": np.array([spread, 0, 0])}
    return pd.DataFrame([row | {"object_id": name} for name in names])


@pytest.fixture(scope="module")
def pairs():
    rows = [
        (name, "table", split, f"a {color} table", "table", [color], 0.1)
        for name, split in (("a", "train"), ("b", "test"))
        for color in BASIC
    ]
    columns = ["object_id", "category", "split", "caption", "noun", "adjectives", "score"]
    shapes = painted("a", 0.03)
    parts = {"a": parts_of(painted_shapes(shapes)["a"], {"main": "top", "bottom": "legs"}, ())}
    maker = PairMaker(trainable(pd.DataFrame(rows, columns=columns)), {}, shapes, parts, np.random.default_rng(0))
    return [pair for pair in maker.draw(8000, True) if not pair.reserved]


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


def test_pairs_keep_out_reserved_words_and_held_out_objects(pairs):
    reserved = [color for color in BASIC if held_out([color], "table")]
    assert reserved and {pair.object_id for pair in pairs} == {"a"}
    assert not [pair.text for pair in pairs if set(reserved) & set(pair.text.split())]


def test_a_named_part_takes_its_colour_and_the_rest_keeps_its_own(pairs):
    paints = np.stack([pair.paints for pair in pairs if pair.text.endswith("table with green legs")])
    assert len(paints) > 5 and main_color(paints[:, SUPPORT, COLOR]) == "green"
    assert np.isclose(paints[:, SUPPORT, COLOR], TEAL, atol=1e-5).all(1).mean() > 0.6  # the collection's own green
    np.testing.assert_allclose(paints[:, 2, COLOR], 0.95, atol=1e-5)


def test_a_new_colour_keeps_the_pattern_and_the_grain(pairs):
    paints = np.stack([pair.paints for pair in pairs if pair.text == "the blue table"])
    assert main_color(paints[:, BODY, COLOR]) == "blue"
    np.testing.assert_allclose(paints[:, BODY, [PATTERN.start, GRAIN.start]] - [1, 0.03], 0, atol=1e-5)
    np.testing.assert_allclose(paints[:, SUPPORT, COLOR], 0.08, atol=1e-5)


@pytest.mark.parametrize(("word", "low", "high"), [("tall", 1.2, 1.45), ("very tall", 1.45, 1.75), ("low", 0.68, 0.82)])
def test_a_word_for_height_comes_with_a_stretch_that_makes_it_true(pairs, word, low, high):
    factors = np.stack([pair.factors for pair in pairs if pair.text == f"a {word} table"])
    assert (low < factors[:, 1]).all() and (factors[:, 1] < high).all() and (factors[:, [0, 2]] == 1).all()


@pytest.mark.parametrize(("standing", "share"), [(0, 0.1), (0.5, 0.5), (1, 0.9)])
def test_a_shape_that_is_tall_for_its_category_is_mostly_made_taller(standing, share):
    rng = np.random.default_rng(0)
    factors = np.stack([stretch_for(np.ones(3), np.array([0.5, standing, 0.5]), False, rng)[1] for _ in range(2000)])
    heights = factors[(factors[:, 0] == 1) & (factors[:, 1] != 1), 1]
    assert (heights > 1).mean() == pytest.approx(share, abs=0.06)


def test_a_reshaped_code_is_longer_by_its_factors_in_the_collections_units():
    code = frame_code(torch.tensor([[2.0]]), torch.full([1, 3], 0.5), torch.tensor([[0.5, 0.9, 0.3]]))
    new = reshaped(code, torch.tensor([[1, 1.5, 0.8]]))
    np.testing.assert_allclose(sides(new) * scale_of(new), [[1, 2.7, 0.48]], rtol=1e-5)
    assert sides(new).max() < 0.97


def test_parts_are_found_by_the_kind_of_thing_and_by_place(clip):
    shapes = painted("abc")
    nouns = {"noun": ["birch", "hatchback", "teapot stand"], "category": ["object", "object", "gadget"]}
    parts = find_parts(clip, shapes, shapes.assign(rank=1, **nouns), {"gadget": ["dish", "tripod"]})
    slots = {name: own.named for name, own in parts.items()}
    assert slots["a"].items() >= {"leaves": BODY, "trunk": SUPPORT}.items() and "wheels" not in slots["a"]
    assert slots["b"].items() >= {"roof": 2, "wheels": SUPPORT}.items() and "legs" not in slots["b"]
    assert slots["c"].items() >= {"dish": BODY, "tripod": SUPPORT}.items()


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
