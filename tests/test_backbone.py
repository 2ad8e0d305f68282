"""A compact backbone fitted to three shapes, through to their files."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
import trimesh
from conftest import DEVICES
from test_scanning import scanned, table

from taps3d_core.backbone.fitting import BackboneConfig, make_backbone
from taps3d_core.backbone.grains import tileable
from taps3d_core.backbone.paints import in_slots
from taps3d_core.export.meshing import textured_mesh, textured_meshes
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.inference import Shape
from taps3d_core.mappers.alignment import render_batch
from taps3d_core.metrics.fidelity import fidelity
from taps3d_core.models.compact import CompactSize
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Codes
from taps3d_core.models.get3d import PublishedConfig
from taps3d_core.models.grids import CHANNELS, decoded, features, head
from taps3d_core.models.palette import CENTRE, COLOR, MOTIF, MOTIFS, paints_of, texture_code
from taps3d_core.models.patterns import with_motifs
from taps3d_core.models.store import Model
from taps3d_core.optim.whitened import WhitenedLayer
from taps3d_core.scan.paints import BODY
from taps3d_core.scan.targets import ScanConfig, scan_record
from taps3d_core.sources.builtin.paints import wood
from taps3d_core.sources.builtin.solids import box
from taps3d_core.sources.collection import placement
from taps3d_core.sources.entry import pose

CONFIG = BackboneConfig(
    published=PublishedConfig(category=None, checkpoint=None, cube=None, truncation=1.0),
    generator=CompactSize(form_dim=4, hidden=8, planes=24, head_width=32, paints=4, pattern_size=128, lattice=128),
    steps=500,
    batch=3,
    rate=0.003,
    code_noise=0.05,
    stretch=0.0,
    prior=FlowConfig(width=64, depth=2, steps=16, guidance=1.0, restarts=0),
    prior_steps=2,
    seed=0,
)
TURN, CPU = pose("+z", "-y"), torch.device("cpu")


def originals():
    """In centimetres, each standing on the ground and off its origin."""
    steel_legged = table([200, 30, 30], [180, 180, 190])
    steel_legged.finish[steel_legged.material == 1] = 0.3, 1
    log = box((-0.3, 0.3), (-0.2, 0.2), (-0.25, 0.25), wood(np.random.default_rng(0)).texture)
    leaf = Mesh.painted(np.array([[-0.3, -0.2, 0], [0.3, -0.1, 0.2], [0, 0.3, -0.2]]), [[0, 1, 2]], [40, 160, 60])
    meshes = {"table": steel_legged, "log": log, "leaf": leaf}
    for mesh, scale in zip(meshes.values(), (100, 40, 10), strict=True):
        mesh.vertices[:] = scale * (mesh.vertices - [0.1, mesh.bounds[0, 1], 0])
    return meshes


@pytest.fixture(scope="module", params=DEVICES)
def fitted(request):
    scans = {}
    for name, mesh in originals().items():
        arrays = mesh.normalized().to_arrays() | {"placement": placement(mesh.normalized(), mesh, TURN)}
        scans[name] = scan_record(name, arrays, ScanConfig(samples=32768, min_thickness=0.02, seed=0))
    objects = pd.DataFrame({"object_id": [*scans, "unread"], "category": "thing", "split": [*["train"] * 3, "test"]})
    backbone = make_backbone(objects, scans, CONFIG, torch.device(request.param))
    backbone.model.requires_grad_(False)
    return backbone


def codes_of(backbone, name, entries=slice(0), values=()):
    """A training shape's, with other `values` for some `entries` of its body's paint."""
    row, device = backbone.shapes.set_index("object_id").loc[name], backbone.model.generator.palette.device
    paints = paints_of(torch.tensor(row.texture)).numpy()
    paints[BODY, entries] = values
    return Codes(*(torch.tensor(code[None], device=device) for code in (row.code, texture_code(paints))))


@pytest.mark.parametrize("name", originals())
def test_rebuilds_are_true_flat_and_light(fitted, name):
    found = fidelity(originals()[name].normalized(), textured_mesh(fitted.model.generator, codes_of(fitted, name)))
    assert min(found.on_surface, found.covered) > 0.98 and found.normal_error < 1.5 and found.triangles < 600
    assert found.flat_share > 0.8 * found.original_flat_share and found.color_kept > 0.95


@pytest.mark.parametrize("name", originals())
def test_a_file_has_its_originals_units_axes_and_pivot(fitted, name, tmp_path):
    generator, codes = fitted.model.generator, codes_of(fitted, name)
    mesh = textured_mesh(generator, codes)
    Shape(mesh, generator.placement(codes.geometry[0], mesh.bounds)).export(tmp_path / "a.glb")
    bounds, expected = trimesh.load_mesh(tmp_path / "a.glb").bounds, originals()[name].transformed(TURN.T).bounds
    np.testing.assert_allclose(bounds, expected, atol=0.03 * np.ptp(expected))
    assert abs(bounds[0, 2]) < 1e-5


def test_metal_stays_on_its_part_and_plain_paint_is_small(fitted):
    mesh = textured_mesh(fitted.model.generator, codes_of(fitted, "table"))
    surface = scanned(mesh)
    height, metal = surface.points[:, 1], mesh.finish[surface.face, 1]
    assert metal[height < 0.15].mean() > 0.99 and metal[height > 0.23].mean() < 0.01
    assert len(Shape(mesh, np.eye(3, 4)).to_glb()) < 60_000


def test_near_colours_settle_on_the_collections_and_an_option_allows_no_other(fitted):
    generator, own = fitted.model.generator, codes_of(fitted, "table")
    noisy = own.texture + 0.05 * torch.randn(own.texture.shape, generator=torch.Generator().manual_seed(0)).to(
        own.texture
    )
    torch.testing.assert_close(generator.settled(Codes(own.geometry, noisy)).texture, own.texture, atol=0.01, rtol=0)
    pink = codes_of(fitted, "table", COLOR, [1, 0.1, 0.4])
    free, strict = (paints_of(generator.settled(pink, only).texture)[0, 0, COLOR].cpu() for only in (False, True))
    np.testing.assert_allclose([free, strict], [[1, 0.1, 0.4], np.array([200, 30, 30]) / 255], atol=0.005)


@pytest.mark.parametrize(("motif", "share"), [("striped", 0.4), ("checked", 0.5), ("dotted", np.pi * 0.26**2)])
def test_a_motif_marks_its_share_of_one_paint_in_the_file(fitted, motif, share):
    generator, strengths = fitted.model.generator, np.where(np.array(MOTIFS) == motif, 0.8, 0.3)
    surface = scanned(textured_mesh(generator, generator.settled(codes_of(fitted, "table", MOTIF, strengths))))
    height, colors = surface.points[:, 1], surface.colors
    top = colors[(height > 0.23) & (surface.normals[:, 1] > 0.9)]
    assert (top[:, 1] > 0.53).mean() == pytest.approx(share, abs=0.06)
    np.testing.assert_allclose(np.quantile(top[:, 1], [0.1, 0.9]), [30 / 255, 0.94], atol=0.02)
    assert (np.abs(colors[height < 0.15] * 255 - [180, 180, 190]).max(1) < 5).mean() > 0.99


def test_a_motif_is_dark_on_a_pale_colour_and_a_faint_one_is_dropped(fitted):
    white, centre, side = torch.ones(1, 1, 3), torch.zeros(1, 1, 3), torch.ones(1, 1, dtype=int)
    assert with_motifs(white, centre, side, torch.tensor([[[0.0, 0, 1]]])).max() < 0.3
    faint = fitted.model.generator.settled(codes_of(fitted, "table", MOTIF, 0.3))
    assert not paints_of(faint.texture)[..., MOTIF].any()


def test_levels_of_detail_halve_the_triangles(fitted):
    counts = [len(mesh.faces) for mesh in textured_meshes(fitted.model.generator, codes_of(fitted, "table"), levels=3)]
    assert counts[0] >= 2 * counts[1] >= 4 * counts[2] > counts[0] / 2


def test_a_rendering_passes_gradients_to_both_codes(fitted):
    codes = Codes(*(code.requires_grad_() for code in codes_of(fitted, "table")))
    image = render_batch(fitted.model, codes, np.array([[0, 20]]), 64)
    assert torch.autograd.grad(image[:, 3].sum(), codes.geometry, retain_graph=True)[0].abs().sum() > 1
    assert torch.autograd.grad(image[:, 2].sum(), codes.texture)[0][0, 2] > 0


def test_a_saved_backbone_gives_the_same_mesh_and_absurd_sizes_are_refused(fitted, tmp_path):
    fitted.model.save(tmp_path)
    codes = codes_of(fitted, "log")
    first, again = (
        textured_mesh(x.generator, codes) for x in (fitted.model, Model.load(tmp_path, codes.texture.device))
    )
    np.testing.assert_array_equal(first.textures[0], again.textures[0])
    card = json.loads((tmp_path / "model.json").read_bytes())
    card["generator"]["lattice"] = 4800
    (tmp_path / "model.json").write_text(json.dumps(card))
    with pytest.raises(ValueError, match="lattice"):
        Model.load(tmp_path, CPU)


@pytest.mark.parametrize("outputs", [1, 5])
def test_the_compiled_head_matches_grid_sample_and_torchs_layers(outputs):
    torch.manual_seed(0)
    grids = torch.randn(2, 3, 5, 5, CHANNELS, requires_grad=True), torch.randn(2, 3, 9, CHANNELS, requires_grad=True)
    points, layers = 0.4 * torch.randn(2, 300, 3), head(12, outputs)
    fast, slow = decoded(layers, *grids, points), layers(features(*grids, points))
    torch.testing.assert_close(fast, slow)
    gradients = (torch.autograd.grad(x, [*grids, *layers.parameters()], slow.detach()) for x in (fast, slow))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_whitened_steps_reach_least_squares_on_nearly_parallel_inputs_and_rounding_keeps_it():
    torch.manual_seed(0)
    inputs, targets = 1 + 0.3 * torch.randn(40, 16), torch.randn(40, 50)
    layer, best = WhitenedLayer(weight := torch.zeros(16, 50)), inputs @ torch.linalg.lstsq(inputs, targets).solution
    for step in range(300):
        layer.step(inputs, layer(inputs) - targets, 0.2 * (1 - step / 300), step)
    assert (inputs @ weight - best).std() < 0.01
    layer.round_off()
    grain = weight.unique().diff().min()
    assert len(weight.unique()) < 128 and (inputs @ weight - best).std() < 0.5 * grain * (16 / 12) ** 0.5


def test_a_tile_loses_a_ramps_seam_and_keeps_its_waves():
    rows, columns = np.mgrid[:64, :64]
    waves = np.cos(2 * np.pi * 5 * (rows + 0.5) / 64)
    np.testing.assert_allclose(tileable(waves + columns / 64), waves, atol=0.01)


def test_like_accents_share_a_slot_and_extra_ones_join_the_nearest():
    def paints(*grays):
        rows = np.tile(CENTRE, (len(grays), 1))
        rows[:, COLOR] = np.array(grays)[:, None]
        return rows

    shapes = [paints(0.5, 0.5, 0.1, 0.9, 0.85), paints(0.4, 0.4, 0.8)]
    rows, slots = in_slots(shapes, [np.zeros((len(own), 6)) for own in shapes], 4)
    assert [list(slot) for slot in slots] == [[0, 1, 2, 3, 3], [0, 1, 3]]
    np.testing.assert_allclose(rows[1, :, 0], [0.4, 0.4, 0.1, 0.8])
    high, low = [0.4, 0, 0, 0, 0.2, 0], [-0.4, 0, 0, 0, 0, 0]
    places = [np.array([low, low, high, low]), np.array([low, low, high])]
    _, slots = in_slots([shapes[0][:4], shapes[1]], places, 4)
    assert list(slots[1]) == [0, 1, 2]  # a roof is a roof in any colour
