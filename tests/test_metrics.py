"""Metrics against independent answers."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import torch
import trimesh
from scipy.spatial import KDTree
from test_judges import BLACK, WHITE, table
from torch_fidelity.metric_fid import fid_features_to_statistics, fid_statistics_to_metric

from taps3d_core.app.params import default_params, plain
from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import caption, held_out
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.chamfer import ShapeSet, chamfer
from taps3d_core.metrics.completeness import Build, build_of, faults
from taps3d_core.metrics.distances import expected_coverage, kernel_distance
from taps3d_core.metrics.frechet import frechet_distance
from taps3d_core.metrics.judges import main_color, observe, part_colors
from taps3d_core.metrics.point_sets import chamfer_table, set_scores
from taps3d_core.metrics.pointnet import train_pointnet
from taps3d_core.metrics.prompts import SampleConfig, unseen_prompts
from taps3d_core.metrics.r_precision import hits, r_precision
from taps3d_core.metrics.treegan import TreeGanPointNet
from taps3d_core.sources.builtin.catalog import BUILDERS, build


def seen(mesh, seed=0):
    return observe(mesh, np.random.default_rng(seed))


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


def test_swapped_colours_are_told_apart():
    assert part_colors(seen(table())) == ("white", "black")
    assert part_colors(seen(table(top=BLACK, legs=WHITE))) == ("black", "white")


def test_held_out_real_shapes_are_complete(collection):
    builds = np.array([build_of(mesh, np.random.default_rng(0)) for _, mesh, _, _ in collection])
    by_category = builds.reshape(-1, len(BUILDERS), builds.shape[1]).swapaxes(0, 1)
    assert np.mean([not faults(Build(*shape), own[:14]) for own in by_category for shape in own[14:]]) > 0.9


def test_the_main_colour_of_real_shapes_is_their_true_one(collection):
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


def test_pairs_are_reserved_by_word():
    reserved = [color for color in BASIC if held_out([color], "car")]
    assert "black" in reserved and len(reserved) < 4
    assert held_out(["black"], "sports car") and held_out(["jet-black"], "Car") and held_out(["car"], "black")
    assert not held_out([], "black car")


def prompts_for(nouns, **changes):
    """Prompts for categories with these nouns, each with 20 training and 2 test objects in every colour."""
    rows = [
        (f"{category}{index}", category, "train" if index < 20 else "test", caption([color], noun), noun, [color])
        for category, own in nouns.items()
        for index in range(22)
        for noun in own
        for color in BASIC
    ]
    captions = pd.DataFrame(rows, columns=["object_id", "category", "split", "caption", "noun", "adjectives"])
    config = SampleConfig(**plain(default_params())["sample"] | changes)
    return unseen_prompts(captions, captions[["object_id"]], list(nouns), {}, config)


def test_a_pair_inside_a_trained_noun_is_not_unseen():
    for more, unseen in ([], True), (["black car"], False):
        prompts = prompts_for({"car": ["car", "van", "taxi", *more]})
        assert ("a black car" in set(prompts.prompt[prompts.kind != "caption"])) == unseen


def test_the_number_of_prompts_is_bounded_and_shared_between_categories():
    prompts = prompts_for({f"kind{index}": ["car"] for index in range(30)}, most=120, names=2)
    unseen, names = prompts[prompts.kind != "name"], prompts[prompts.kind == "name"]
    assert len(unseen) == 120 and set(unseen.category.value_counts()) == {4}
    assert list(names.prompt.value_counts()) == [32, 32] and names.seed.is_unique
