import numpy as np
import pandas as pd
import pytest
import torch
import trimesh

from taps3d_core.backbone.fitting import BackboneConfig, make_backbone
from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import held_out
from taps3d_core.export.meshing import textured_mesh
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.mappers.alignment import render_batch
from taps3d_core.mappers.pairs import draw_pairs, trainable
from taps3d_core.metrics.judges import main_color
from taps3d_core.models.box import box_code, sides, stretched
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import PUBLISHED, Codes, Generator
from taps3d_core.models.get3d import PublishedConfig
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.palette import texture_code
from taps3d_core.optim.flows import CodeCloud, Examples, distil, fit_flows
from taps3d_core.render.scanner import scan
from taps3d_core.scan.regions import BODY, SUPPORT, palette, regions
from taps3d_core.scan.targets import TRUNCATION, ScanConfig, Solid, scan_record
from taps3d_core.sources.builtin.solids import both_sides, box

FLOW = FlowConfig(width=64, depth=2, steps=16, guidance=1.0, restarts=0)
SMALL = PUBLISHED.model_copy(
    update={
        "geometry_dim": 4,
        "texture_dim": 8,
        "widths": [32, 32, 16],
        "plane_channels": 8,
        "lattice": 48,
        "deform": False,
        "positions": True,
    }
)
TRAINED = PublishedConfig(category=None, checkpoint=None, cube=None, truncation=1.0)
SCAN = ScanConfig(samples=8192, min_thickness=0.02, accents=True, seed=0)


def scanned(mesh):
    return scan(mesh, 40_000, np.random.default_rng(0), 160)


def table(top, legs):
    posts = (box((x - 0.03, x + 0.03), (-0.25, 0.21), (0.24, 0.3), np.array(legs)) for x in (-0.2, 0.2))
    return Mesh.join([box((-0.25, 0.25), (0.2, 0.25), (-0.33, 0.33), np.array(top)), *both_sides(*posts)])


@pytest.mark.parametrize("damage", ["none", "inside out", "inner walls"])
def test_distances_to_a_sphere(ball, damage):
    flipped, inner = Mesh.painted(ball.vertices, ball.faces[:, ::-1], [0, 0, 0]), ball.transformed(0.9 * np.eye(3))
    mesh = {"none": ball, "inside out": flipped, "inner walls": Mesh.join([ball, inner])}[damage]
    points = np.random.default_rng(1).uniform(-0.4, 0.4, (5000, 3))
    expected = (0.3 - np.linalg.norm(points, axis=1)).clip(-TRUNCATION, TRUNCATION)
    assert np.quantile(np.abs(Solid(scanned(mesh), 0.02).signed_distance(points) - expected), 0.99) < 0.004


def test_a_sheet_is_given_the_least_thickness():
    sheet = Mesh.painted(np.array([[-0.3, 0, -0.3], [0.3, 0, -0.3], [0, 0, 0.4]]), np.array([[0, 1, 2]]), [0, 0, 0])
    points = np.array([[0, y, 0] for y in (-0.03, -0.005, 0.005, 0.03)])
    np.testing.assert_allclose(
        Solid(scanned(sheet), 0.03).signed_distance(points), [-0.015, 0.01, 0.01, -0.015], atol=0.002
    )


@pytest.mark.parametrize("legs", [[20, 20, 20], [200, 30, 30]])
def test_legs_are_a_region_whatever_their_paint(legs):
    surface = scanned(table([200, 30, 30], legs))
    region, height = regions(surface), surface.points[:, 1]
    assert (region[height < 0.17] == SUPPORT).all() and (region[height > 0.21] == BODY).all()
    np.testing.assert_allclose(palette(surface.colors, region)[:, :3] * 255, [[200, 30, 30], legs], atol=1)


def test_the_backbone_learns_shapes_repaints_them_and_passes_gradients(ball, device):
    meshes = {"ball": ball, "egg": ball.transformed(np.diag([1.4, 0.6, 0.6]))}
    scans = {name: scan_record(name, mesh.to_arrays(), SCAN) for name, mesh in meshes.items()}
    objects = pd.DataFrame({"object_id": [*meshes, "unread"], "category": "thing", "split": ["train", "train", "test"]})
    config = BackboneConfig(
        published=TRAINED,
        generator=SMALL.model_copy(update={"boxed": True}),
        steps=300,
        batch=2,
        rate=0.08,
        code_noise=0.1,
        stretch=0.0,
        prior=FLOW,
        prior_steps=2,
        seed=0,
    )
    backbone = make_backbone(objects, scans, config, device)
    generator, blue = backbone.model.generator, texture_code(np.array([[[0.1, 0.2, 0.9, 0]] * 2]))
    for code, real in zip(backbone.shapes.code, meshes.values(), strict=True):
        codes = Codes(*(torch.tensor(x, device=device, requires_grad=True) for x in (code[None], blue)))
        mesh = textured_mesh(generator, codes, 128)
        np.testing.assert_allclose(mesh.bounds, real.bounds, atol=0.04)
        assert trimesh.Trimesh(mesh.vertices, mesh.faces).volume == pytest.approx(
            trimesh.Trimesh(real.vertices, real.faces).volume, rel=0.15
        )
        assert main_color(scanned(mesh).colors) == "blue"
    image = render_batch(backbone.model, codes, np.zeros((1, 2)), 64)
    assert torch.autograd.grad(image[:, 3].sum(), codes.geometry, retain_graph=True)[0].abs().sum() > 1
    assert torch.autograd.grad(image[:, 2].sum(), codes.texture)[0][0, 2] > 0


def test_the_box_scales_a_form_and_changes_nothing_else(device):
    torch.manual_seed(0)
    generator = Generator(SMALL.model_copy(update={"boxed": True})).to(device)
    shares, points = torch.tensor([[1, 1, 1], [0.3, 0.9, 0.5]], device=device), torch.rand(1, 50, 3).to(device) - 0.5
    fields = generator(Codes(torch.cat([shares.new_ones(2, 1), box_code(shares)], 1), shares.new_ones(2, 8)))
    for field in (generator.sdf, generator.color):
        torch.testing.assert_close(*field(fields, points * shares[:, None]), atol=1e-3, rtol=0)
    whole, narrow = generator.surfaces(fields, generator.inside(fields)[[0, 0]])
    assert len(whole.faces)
    torch.testing.assert_close(whole.vertices * shares[1], narrow.vertices, atol=2e-3, rtol=0)


def test_stretched_boxes_vary_and_still_fit():
    torch.manual_seed(0)
    shares = torch.tensor([[0.5, 0.5, 0.5], [1, 0.3, 0.4]]).repeat(500, 1)
    codes = stretched(torch.cat([shares, box_code(shares)], 1), 0.1)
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
    scans = {"a": scan_record("a", table([20, 20, 200], [20, 20, 20]).to_arrays(), SCAN)}
    pairs = draw_pairs(captions, set(), scans, 3000, True, 0, np.random.default_rng(0))
    reserved = [color for color in BASIC if held_out([color], "table")]
    assert reserved
    for pair in pairs:
        assert not any(f"a {color} table" in pair.text for color in BASIC if held_out([color], "table"))
        assert pair.colorless in ("a table", "a table on legs")
    green_legs = [
        pair.palette[SUPPORT, :3] for pair in pairs if pair.text.endswith(("and green legs", "with green legs"))
    ]
    assert len(green_legs) > 3
    assert main_color(np.stack(green_legs)) == "green"


@pytest.mark.parametrize("borrow", [0, 0.5])
def test_adjectives_are_borrowed_only_within_a_noun(borrow):
    words = {"a": ("sleek", "desk"), "b": ("rustic", "desk"), "c": ("ornate", "bench")}
    rows = [(name, "table", f"a {word} {noun}", noun, [word], 1) for name, (word, noun) in words.items()]
    captions = pd.DataFrame(rows, columns=["object_id", "category", "caption", "noun", "adjectives", "chance"])
    scans = {name: {"palette": np.full((2, 4), 0.5), "region": np.zeros(9, int)} for name in words}
    pairs = draw_pairs(captions, set(), scans, 3000, True, borrow, np.random.default_rng(0))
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
