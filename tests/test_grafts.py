"""Grafts, on forms whose distances are known in closed form."""

import numpy as np
import pandas as pd
import pytest
import torch
import trimesh
from torch import nn

from taps3d_core.export.meshing import closed_surface
from taps3d_core.geometry.mesh import TRUNCATION
from taps3d_core.mappers.grafts import find_grafts
from taps3d_core.models import compact
from taps3d_core.models.box import FRAME_DIM, frame_code, scale_of, sides
from taps3d_core.models.compact import CompactConfig, CompactGenerator
from taps3d_core.models.generator import Codes
from taps3d_core.models.graft import GRAFT_DIM, Graft, firmest, section, ungrafted

SIDE, CPU = 0.9, torch.device("cpu")
ENTRIES = slice(-GRAFT_DIM - FRAME_DIM, -FRAME_DIM)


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
    made.hidden, made.grids = lambda forms: forms, lambda hidden: (hidden, hidden)
    made.distance_head, made.paint_head = nn.Identity(), nn.Linear(1, 2).requires_grad_(False)
    made.paint_head.weight[:], made.paint_head.bias[:] = 0, torch.tensor([5, 0])

    def features(forms, _, places):
        return torch.stack([distance(int(form))(own) for form, own in zip(forms, places, strict=True)])[..., None]

    monkeypatch.setattr(compact, "features", features)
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
    moved = firmest(Graft(1, 1, -0.15, -0.23), distance(BALL), distance(BOARD), CPU)
    assert moved.host_cut == -0.15 and moved.guest_cut > -0.22  # off the cube, and onto the post
    settled = generator.settled(codes_of(generator, BALL, LEGS, Graft(1, 1, -0.15, 0)))
    assert not settled.geometry[0, ENTRIES].any()
    assert meshed(generator, settled).volume == pytest.approx(meshed(generator, codes_of(generator, BALL)).volume)


def test_grafts_are_found_between_like_shapes_of_one_category_and_are_whole(generator):
    forms, categories = [BALL, BOARD, LEGS, BOARD, BOARD], ["lamp", "lamp", "lamp", "other", "lamp"]
    own = [codes_of(generator, form) for form in forms]
    shapes = pd.DataFrame([{"code": code.geometry[0].numpy(), "texture": code.texture[0].numpy()} for code in own])
    shapes = shapes.assign(category=categories, spreads=[np.zeros(2)] * 4 + [np.full(2, 0.3)])  # the last is a picture
    found = find_grafts(generator, shapes, 4, 0)
    guests = [set(codes[:, 1].tolist()) - {form} for codes, form in zip(found, forms, strict=True)]
    assert guests == [{BOARD}, {BALL}, set(), set(), set()] and not len(found[4])
    for code in torch.cat(found[:2]):
        codes = generator.settled(Codes(code[None], own[0].texture))
        assert Graft.of(codes.geometry[0, ENTRIES]) and meshed(generator, codes).body_count == 1
        torch.testing.assert_close(scale_of(code) * sides(code), torch.full([3], SIDE))  # the host keeps its units
    assert not any(map(len, find_grafts(generator, shapes, 0, 0)))
