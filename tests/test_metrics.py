"""Metrics against independent answers, and judges against shapes broken on purpose."""

import numpy as np
import pytest
import scipy.linalg
import torch
import trimesh

from taps3d_core.builtin.catalog import BUILDERS, build
from taps3d_core.builtin.solids import box
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.chamfer import ShapeSet, chamfer
from taps3d_core.metrics.frechet import frechet_distance
from taps3d_core.metrics.judges import is_one_closed_piece, main_color, observe, part_colors, stands
from taps3d_core.metrics.pointnet import train_pointnet
from taps3d_core.metrics.r_precision import hits, r_precision

WHITE, BLACK = np.array([240, 240, 240]), np.array([25, 25, 25])
CORNERS = [(-0.2, -0.3), (-0.2, 0.3), (0.2, -0.3), (0.2, 0.3)]


def seen(mesh, seed=0):
    return observe(mesh, np.random.default_rng(seed))


def table(corners=CORNERS, top=WHITE, legs=BLACK):
    posts = [box((x - 0.02, x + 0.02), (-0.25, 0.21), (z - 0.02, z + 0.02), legs) for x, z in corners]
    return Mesh.join([box((-0.24, 0.24), (0.2, 0.25), (-0.34, 0.34), top), *posts])


@pytest.fixture(scope="module")
def collection():
    built = [(category, *build(category, index, 7)) for index in range(20) for category in BUILDERS]
    return [(category, mesh.normalized(), seen(mesh.normalized()), truth) for category, mesh, truth in built]


def test_frechet_matches_scipy():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6)), rng.normal(1, 2, (150, 6))
    ca, cb = np.cov(a.T), np.cov(b.T)
    expected = ((a.mean(0) - b.mean(0)) ** 2).sum() + np.trace(ca + cb - 2 * scipy.linalg.sqrtm(ca @ cb).real)
    assert frechet_distance(a, b) == pytest.approx(expected)


def test_frechet_with_fewer_samples_than_features():
    a = np.random.default_rng(0).normal(size=(10, 500))
    assert frechet_distance(a, a + 2) == pytest.approx(4 * 500)


def test_r_precision_runs_from_chance_to_perfect():
    rng = np.random.default_rng(0)
    texts, own = np.eye(300), rng.integers(300, size=5000)
    assert r_precision(hits(texts[own], texts, own, rng), rng) == {"mean": 100, "std": 0, "n": 5000}
    assert r_precision(hits(rng.normal(size=(5000, 300)), texts, own, rng), rng)["mean"] == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize("legs", range(5))
def test_a_table_needs_all_its_legs(legs):
    mesh = table(CORNERS[:legs])
    assert stands(mesh.vertices, seen(mesh)["points"]) == (legs == 4)


def test_floating_slabs_and_holes_are_caught(ball):
    assert is_one_closed_piece(ball.faces)
    assert not is_one_closed_piece(ball.faces[1:])
    assert not is_one_closed_piece(Mesh.join([ball, box((0, 0.1), (0.35, 0.4), (0, 0.1), WHITE)]).faces)


def test_swapped_colours_are_told_apart():
    assert part_colors(seen(table())) == ("white", "black")
    assert part_colors(seen(table(top=BLACK, legs=WHITE))) == ("black", "white")


def test_the_judges_accept_real_shapes(collection):
    assert all(stands(mesh.vertices, shape["points"]) for _, mesh, shape, _ in collection)
    assert np.mean([main_color(shape["colors"]) == truth["color"] for _, _, shape, truth in collection]) > 0.9


def test_chamfer_between_spheres_and_between_copies(ball):
    larger = trimesh.creation.icosphere(4, 0.35)
    shapes = ShapeSet(
        [seen(ball), seen(Mesh.painted(larger.vertices, larger.faces, WHITE)), seen(table()), seen(table(), 1)]
    )
    assert chamfer(*shapes.clouds[:2]) == pytest.approx(0.05, rel=0.03)
    nearest, distance = shapes.nearest(np.array([3]), np.arange(3))
    assert nearest[0] == 2 and distance[0] < 0.001


def test_the_pointnet_names_unseen_shapes(collection, device):
    torch.manual_seed(0)
    clouds = np.stack([shape["points"] for _, _, shape, _ in collection])
    labels = np.array([list(BUILDERS).index(category) for category, *_ in collection])
    _, guesses = train_pointnet(clouds[:48], labels[:48], 100, device).judge(clouds[48:])
    assert (guesses == labels[48:]).mean() > 0.9
