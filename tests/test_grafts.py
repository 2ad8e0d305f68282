"""Grafts, on forms whose distances are known in closed form."""

import numpy as np
import pandas as pd
import pytest
import torch
import trimesh
from torch.nn import functional as F

from taps3d_core.export.meshing import closed_surface
from taps3d_core.geometry.mesh import TRUNCATION
from taps3d_core.mappers.grafts import find_grafts, warped
from taps3d_core.models import compact
from taps3d_core.models.box import frame_code, scale_of, sides
from taps3d_core.models.compact import CompactConfig, CompactGenerator
from taps3d_core.models.generator import Codes
from taps3d_core.models.graft import ENTRIES, GRAFT_DIM, Graft, firmest, section, ungrafted
from taps3d_core.optim.code_cloud import CodeCloud

SIDE, CPU = 0.9, torch.device("cpu")


def post(places, radius, low, high, x=0.0):
    """An upright cylinder. Every form here is in shares of its box."""
    sideways = radius - (places[..., ::2] - torch.tensor([x, 0])).norm(dim=-1)
    return sideways.minimum(places[..., 1] - low).minimum(high - places[..., 1])


def block(places, half, height):
    return (torch.tensor(half) - (places - torch.tensor([0, height, 0])).abs()).amin(-1)


SOLIDS = {  # a post with something on it and something under it
    "ball on a plate": lambda p: [
        post(p, 0.12, -0.45, 0.2),
        0.24 - (p - torch.tensor([0, 0.22, 0])).norm(dim=-1),
        post(p, 0.4, -0.46, -0.38),
    ],
    "board on a cube": lambda p: [
        post(p, 0.14, -0.3, 0.4),
        block(p, [0.4, 0.04, 0.4], 0.42),
        block(p, [0.25, 0.12, 0.25], -0.34),
    ],
    "thick and aside": lambda p: [post(p, 0.18, -0.4, 0.4, x=0.2), post(p, 0.27, 0.2, 0.4, x=0.2)],
    "two legs": lambda p: [post(p, 0.08, -0.45, 0.4, x) for x in (-0.3, 0.3)] + [block(p, [0.4, 0.04, 0.1], 0.42)],
}
BALL, BOARD, THICK, LEGS = range(4)


def distance(form):
    solids = list(SOLIDS.values())[form]
    return lambda places: (SIDE * torch.stack(solids(places)).amax(0) / TRUNCATION).clamp(-1, 1)


@pytest.fixture
def generator(monkeypatch):
    """The compact generator with its planes replaced: a form's code numbers a solid, and every point has one paint."""
    sizes = {"form_dim": 1, "hidden": 2, "planes": 8, "head_width": 4, "paints": 2, "pattern_size": 8, "lattice": 64}
    config = CompactConfig(**sizes, patterns=0, palette=1, growth=0.005, tolerance=0.001, axes=np.eye(3).tolist())
    made = CompactGenerator(config).requires_grad_(False)
    monkeypatch.setattr("taps3d_core.models.compact.blurred", lambda lines: lines)
    made.hidden, made.grids = lambda forms: F.pad(forms, (0, 1)), lambda texels: (texels[:, :1], texels[:, :1])
    made.texels[:] = 1 / 32

    def decoded(layers, forms, _, places):
        found = torch.stack([distance(int(form))(own) for form, own in zip(forms, places, strict=True)])[..., None]
        return found if layers is made.distance_head else torch.tensor([5.0, 0]).expand(*found.shape[:2], 2)

    monkeypatch.setattr(compact, "decoded", decoded)
    return made


def codes_of(generator, host, guest=None, graft=None):
    frame = frame_code(torch.ones(1, 1), torch.tensor([[0.5, 0, 0.5]]), torch.full([1, 3], SIDE))
    geometry = ungrafted(torch.tensor([[float(host)]]), frame)
    if graft:
        geometry[0, 1], geometry[0, ENTRIES] = guest, graft.entries()
    return Codes(geometry, torch.zeros(1, generator.texture_dim))


def meshed(generator, codes):
    return trimesh.Trimesh(*closed_surface(generator, generator(codes)), process=False)


@pytest.mark.parametrize("graft", [Graft(0, 1, 0.1, -0.2), Graft(1, -1, -0.3, 0.25, 1.3), Graft(2, -1, 0, 0, 0.5)])
def test_a_graft_is_read_back_from_noisy_entries_and_noise_alone_is_none(graft):
    noise = 0.05 * torch.randn(GRAFT_DIM, generator=torch.Generator().manual_seed(0))
    np.testing.assert_allclose(Graft.of(graft.entries() + noise), graft, atol=0.05)
    assert Graft.of(noise) is None


def test_sections_agree_whatever_their_place_and_size_but_not_across_kinds():
    thin, thick, legs = (section(distance(form), 1, -0.15, CPU) for form in (BALL, THICK, LEGS))
    np.testing.assert_allclose([thick.centre, thick.spread], [[0, 0.2], [0.09, 0.09]], atol=0.005)  # Z, then X
    assert thin.agreement(thick) > 0.95 and thin.agreement(legs) == 0
    assert thin.agreement(section(distance(THICK), 1, 0.49, CPU)) == 0


@pytest.mark.parametrize("side", [1, -1])
def test_a_guest_is_moved_and_scaled_until_the_join_is_smooth(generator, side):
    mesh = meshed(generator, codes_of(generator, BALL, THICK, Graft(1, side, -0.15, 0, 2 / 3)))
    assert mesh.is_watertight and mesh.body_count == 1
    shaft, head, ball = 0.12**2 * 0.23, 0.18**2 * 0.2 * 2 / 3, 4 / 3 * 0.24**3
    if side > 0:  # the host's plate and shaft, then the guest's shaft and head at two thirds of their size
        height, volume = 0.31 + 0.4 * 2 / 3, 0.4**2 * 0.08 + shaft + 0.12**2 * 0.2 * 2 / 3 + head
    else:  # the guest's shaft, then the host's shaft and ball
        height, volume = 0.4 * 2 / 3 + 0.61, 0.12**2 * (0.4 * 2 / 3 + 0.146) + ball
    assert mesh.extents[1] == pytest.approx(SIDE * height, abs=0.015)
    assert mesh.volume == pytest.approx(np.pi * SIDE**3 * volume, rel=0.05)
    join = mesh.bounds[0, 1] + SIDE * (0.31 if side > 0 else 0.4 * 2 / 3)
    ring = mesh.vertices[np.abs(mesh.vertices[:, 1] - join) < 0.05][:, ::2]
    np.testing.assert_allclose(np.linalg.norm(ring - ring.mean(0), axis=1), SIDE * 0.12, atol=0.004)


def test_a_cut_that_just_misses_is_moved_and_a_graft_that_cannot_fit_is_dropped(generator):
    moved = firmest(Graft(1, 1, -0.15, -0.23), np.ones(3), distance(BALL), distance(BOARD), CPU)
    assert moved.host_cut == -0.15 and moved.guest_cut > -0.22  # off the cube, and onto the post
    settled = generator.settled(codes_of(generator, BALL, LEGS, Graft(1, 1, -0.15, 0)))
    assert not settled.geometry[0, ENTRIES].any()
    assert meshed(generator, settled).volume == pytest.approx(meshed(generator, codes_of(generator, BALL)).volume)


def test_a_guest_that_would_dwarf_its_host_is_dropped():
    graft, forms = Graft(1, 1, -0.15, 0), (distance(BALL), distance(THICK))
    assert firmest(graft, np.ones(3), *forms, CPU) == graft
    assert firmest(graft._replace(length=6), np.ones(3), *forms, CPU) is None


def test_a_guest_has_the_features_that_the_text_names_and_a_misled_form_stays_nearest_its_own(generator):
    codes = [codes_of(generator, form).geometry[0].numpy() for form in range(3)]
    shapes = pd.DataFrame({"code": codes, "category": "lamp", "stretch": 0.0, "marks": [0b11, 0b01, 0b10]})
    grafts = torch.stack([codes_of(generator, 0, guest, Graft(1, 1, 0, 0)).geometry.repeat(2, 1) for guest in (1, 2)])
    cloud, hosts = CodeCloud(shapes, 0, CPU, [grafts, grafts[:0], grafts[:0]]), torch.zeros(200, dtype=torch.long)
    torch.manual_seed(0)
    for needs, guests in (0, {1, 2}), (0b01, {1}), (0b10, {2}), (0b11, set()), (-1, set()):
        drawn = cloud.draw(hosts, torch.full([200], 0.5), needs)
        assert set(drawn[:, 1].tolist()) - {0} == guests
    moves = cloud.misled(hosts, drawn) - drawn
    assert 0.3 < moves[:, :2].max() < 0.5 and not moves[:, 2:].any()


def test_grafts_are_found_between_like_shapes_of_one_category_and_are_whole(generator):
    forms, categories = [BALL, BOARD, LEGS, BOARD, BOARD], ["lamp", "lamp", "lamp", "other", "lamp"]
    own = [codes_of(generator, form) for form in forms]
    shapes = pd.DataFrame([{"code": code.geometry[0].numpy(), "texture": code.texture[0].numpy()} for code in own])
    shapes = shapes.assign(category=categories, spreads=[np.zeros(2)] * 4 + [np.full(2, 0.3)])  # the last is a picture
    found = find_grafts(generator, shapes, 4, 0)
    guests = [set(codes[:, 0, 1].tolist()) - {form} for codes, form in zip(found, forms, strict=True)]
    assert guests == [{BOARD}, {BALL}, set(), set(), set()] and not len(found[4])
    for code in torch.cat(found[:2]).flatten(0, 1):
        codes = generator.settled(Codes(code[None], own[0].texture))
        assert Graft.of(codes.geometry[0, ENTRIES]) and meshed(generator, codes).body_count == 1
        torch.testing.assert_close(scale_of(code) * sides(code)[::2], torch.full([2], SIDE))  # the host keeps its units
    assert not any(map(len, find_grafts(generator, shapes, 0, 0)))


@pytest.mark.parametrize("side", [1, -1])
def test_a_warp_stretches_what_is_above_the_join_and_nothing_else(generator, side):
    codes = codes_of(generator, BOARD, BOARD, Graft(1, side, 0, 0))
    code = warped(codes.geometry[0], 1.3)
    mesh = meshed(generator, Codes(code[None], codes.texture)).apply_scale(float(scale_of(code)) / SIDE)
    np.testing.assert_allclose(mesh.extents, [0.8, 0.46 + 1.3 * 0.46, 0.8], atol=0.02)
    below, above = 0.5**2 * 0.24 + np.pi * 0.14**2 * 0.22, 0.8**2 * 0.08 + np.pi * 0.14**2 * 0.38
    assert mesh.volume == pytest.approx(below + 1.3 * above, rel=0.04)
