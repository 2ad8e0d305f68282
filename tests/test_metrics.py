"""Metrics against independent answers, and judges against shapes broken on purpose."""

from itertools import combinations

import numpy as np
import pytest
import scipy.linalg
import torch
import trimesh
from scipy.spatial import KDTree
from torch_fidelity.metric_fid import fid_features_to_statistics, fid_statistics_to_metric

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.chamfer import ShapeSet, chamfer
from taps3d_core.metrics.distances import expected_coverage, kernel_distance
from taps3d_core.metrics.frechet import frechet_distance
from taps3d_core.metrics.judges import is_one_closed_piece, main_color, observe, part_colors, stands
from taps3d_core.metrics.point_sets import chamfer_table, set_scores
from taps3d_core.metrics.pointnet import train_pointnet
from taps3d_core.metrics.r_precision import hits, r_precision
from taps3d_core.metrics.treegan import TreeGanPointNet
from taps3d_core.sources.builtin.catalog import BUILDERS, build
from taps3d_core.sources.builtin.solids import box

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


def test_frechet_matches_torch_fidelity():
    rng = np.random.default_rng(0)
    a, b = np.abs(rng.normal(size=(300, 64))), np.abs(rng.normal(size=(200, 64)) @ rng.normal(0, 0.2, (64, 64)))
    expected = fid_statistics_to_metric(*(fid_features_to_statistics(torch.tensor(x)) for x in (a, b)), False)
    assert frechet_distance(a, b) == pytest.approx(expected["frechet_inception_distance"])


def test_kid_of_two_points_has_its_closed_form():
    assert kernel_distance(np.ones((5, 4)), np.zeros((9, 4))) == pytest.approx(1000 * (2**3 + 1 - 2))


def test_chamfer_tables_match_a_kd_tree():
    a, b = np.random.default_rng(0).normal(size=(2, 3, 101, 3))
    for others, found in ((b, chamfer_table(a, b)), (a, chamfer_table(a))):
        expected = [[sum((KDTree(p).query(q)[0] ** 2).mean() for p, q in ((x, y), (y, x))) for y in others] for x in a]
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_chamfer_tables_match_kaolin():
    reference, (a, b) = pytest.importorskip("kaolin.metrics.pointcloud"), torch.rand(2, 3, 100, 3)
    expected = reference.chamfer_distance(a.cuda(), b.cuda()).cpu()
    np.testing.assert_allclose(chamfer_table(a.numpy(), b.numpy()).diagonal(), expected, rtol=1e-4)


def test_set_scores_of_points_on_a_line():
    ours, real = np.array([0, 1, 19.0]), np.array([5, 20, 40.0])
    tables = (np.abs(a[:, None] - b) for a, b in ((ours, ours), (ours, real), (real, real)))
    assert set_scores(*tables) == pytest.approx({"cov": 200 / 3, "mmd": 1000 * (4 + 1 + 21) / 3, "1nna": 50})


def test_expected_coverage_is_the_mean_over_subsets():
    nearest = np.array([0, 0, 0, 4, 4, 7, 9])
    assert expected_coverage(nearest, 3) == pytest.approx(np.mean([len(set(x)) for x in combinations(nearest, 3)]))


def test_treegans_pointnet_reads_its_layout_and_computes_it(tmp_path):
    torch.manual_seed(0)
    trunk, state = [(3, 64), (64, 128), (128, 1024)], {}
    layers = [
        (f"{part}conv{n}", f"{part}bn{n}", *sizes)
        for part in ("feat.stn.", "feat.")
        for n, sizes in enumerate(trunk, 1)
    ]
    layers += [("feat.stn.fc1", "feat.stn.bn4", 1024, 512), ("feat.stn.fc2", "feat.stn.bn5", 512, 256)]
    layers += [
        ("feat.stn.fc3", None, 256, 9),
        ("fc1", "bn1", 1024, 512),
        ("fc2", "bn2", 512, 256),
        ("fc3", None, 256, 16),
    ]
    for name, norm, inputs, outputs in layers:
        state[f"{name}.weight"] = torch.randn(outputs, inputs, *[1] * ("conv" in name)) / inputs**0.5
        state[f"{name}.bias"] = torch.randn(outputs)
        for part in ("weight", "bias", "running_mean", "running_var") * bool(norm):
            state[f"{norm}.{part}"] = torch.rand(outputs) + 0.5
    torch.save(state, tmp_path / "cls_model_39.pth")

    def through(x, *numbers, bare=False):
        for name, norm, *_ in (layers[number] for number in numbers):
            x = x @ state[f"{name}.weight"].flatten(1).T + state[f"{name}.bias"]
            if norm:
                x = (x - state[f"{norm}.running_mean"]) / (state[f"{norm}.running_var"] + 1e-5).sqrt()
                x = x * state[f"{norm}.weight"] + state[f"{norm}.bias"]
            x = x if bare else x.relu()
        return x

    cloud = torch.randn(50, 3)
    turn = through(through(through(cloud, 0, 1, 2).amax(0), 6, 7), 8, bare=True).view(3, 3) + torch.eye(3)
    pooled = through(through(cloud @ turn, 3, 4), 5, bare=True).amax(0)
    expected = torch.cat([pooled, through(pooled, 9), second := through(pooled, 9, 10), through(second, 11, bare=True)])
    found = TreeGanPointNet.load(tmp_path / "cls_model_39.pth", torch.device("cpu")).features(cloud[None].numpy())
    assert found.shape == (1, 1808)
    np.testing.assert_allclose(found[0], expected, rtol=1e-3, atol=1e-3)
    torch.save({"fc1.weight": torch.zeros(1)}, tmp_path / "other.pth")
    with pytest.raises(ValueError, match="not TreeGAN's PointNet"):
        TreeGanPointNet.load(tmp_path / "other.pth", torch.device("cpu"))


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
