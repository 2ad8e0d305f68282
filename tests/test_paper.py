"""ShapeNet's layouts, and the paper preset cut to a few steps on a full-size checkpoint."""

import json
import runpy
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from published import CHAIRS, ball_state, chair, model_id, renders, save_checkpoint, shapenet
from ruamel.yaml import YAML
from test_reading import settings
from torch_fidelity.feature_extractor_inceptionv3 import URL_INCEPTION_V3, FeatureExtractorInceptionV3

from taps3d_core.app.params import default_params, overlay, plain
from taps3d_core.app.project import init_project
from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.phrases import held_out
from taps3d_core.geometry.materials import png
from taps3d_core.metrics.image_scores import PIXELS, Pictures
from taps3d_core.metrics.prompts import SampleConfig, unseen_prompts
from taps3d_core.metrics.treegan import TreeGanPointNet
from taps3d_core.models.store import Model
from taps3d_core.render import blender
from taps3d_core.render.views import view_record
from taps3d_core.runtime.files import NO_MEMO
from taps3d_core.runtime.tables import Shards, read_table
from taps3d_core.sources.collection import prepare
from taps3d_core.sources.listing import list_source

FEW_STEPS = {
    "render": {"engine": "builtin", "views": 2, "size": 64},
    "train": {"pairs": 200, "align": {"steps": 2, "batch": 1, "size": 128}},
    "sample": {"per_category": 2, "probes": 0, "views": 1, "size": 64, "texture_size": 512},
    "evaluate": {"real_views": 1, "pointnet_steps": 2},
    "report": {"prompts": ["a red armchair"], "seeds": 1},
}


@pytest.mark.parametrize(("version", "zipped"), [(1, False), (2, False), (1, True), (2, True)])
def test_every_layout_gives_one_pose_with_its_textures(tmp_path, version, zipped):
    source = shapenet(tmp_path / "ShapeNetCore", version, 2, zipped)
    collection = prepare(settings(source, longest_side=0.7), tmp_path / "out")
    assert list(collection.objects.object_id) == [f"{CHAIRS}/{model_id(index)}" for index in range(2)]
    assert set(collection.objects.category) == {"chair"} and collection.problems.empty
    assert set(collection.nouns.noun) == {
        "chair",
        "armchair",
        "easy chair",
        "lounge chair",
        "straight chair",
        "side chair",
    }
    for index, mesh in enumerate(Shards(tmp_path / "out").values()):
        np.testing.assert_allclose(mesh["vertices"], chair(index).vertices[np.unique(chair(index).faces)], atol=1e-5)


def test_split_lists_and_a_model_without_a_mesh(tmp_path):
    source = shapenet(tmp_path / "ShapeNetCore", 1, 4)
    (source / CHAIRS / model_id(3) / "model.obj").unlink()
    (tmp_path / "train.txt").write_text(f"{model_id(0)}\n{model_id(3)}\n\n", "utf-8-sig", newline="\r\n")
    (tmp_path / "test.txt").write_text(f"{CHAIRS}/{model_id(1)} ")
    collection = prepare(settings(source, splits=str(tmp_path)), tmp_path / "out")
    assert list(collection.objects.split) == ["train", "test"]
    assert list(collection.problems.cause) == ["in no split list", "there is no file model.obj"]
    (tmp_path / "val.txt").write_text(model_id(0))
    with pytest.raises(ValueError, match="both train and val"):
        list_source(settings(source, splits=str(tmp_path)))
    with pytest.raises(ValueError, match=r"no synset 02958343 \(car\)"):
        list_source(settings(source, categories={"car": "02958343"}))


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: np.save(path, np.zeros(1))])
def test_missing_cameras_stop_the_run(tmp_path, damage):
    damage(renders(tmp_path, 2) / "camera" / CHAIRS / model_id(1) / "elevation.npy")
    with pytest.raises(ValueError, match=f"{model_id(1)} lacks the cameras of its 3 pictures"):
        list_source(settings(tmp_path, renders=str(tmp_path)))


@pytest.mark.parametrize(("cards", "visible", "expected"), [(0, "", [""] * 2), (3, "4,6,7", ["4", "6", "7"])])
def test_each_blender_has_a_card_to_itself_and_the_rest_wait(monkeypatch, cards, visible, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    running, seen, full = [], [], threading.Barrier(len(expected), timeout=30)

    def work(_):
        with blender.seat() as environment:
            running.append(card := environment["CUDA_VISIBLE_DEVICES"])
            full.wait()
            time.sleep(0.01)
            seen.append(sorted(running))
            full.wait()
            running.remove(card)

    blender._seats.cache_clear()
    list(ThreadPoolExecutor(12).map(work, range(12)))
    blender._seats.cache_clear()
    assert seen == [expected] * 12


def test_large_pictures_are_scored_a_few_at_a_time():
    def shape(number):
        return view_record(
            (png(np.full((1024, 1024, 4), [number, n, 0, 255], np.uint8)) for n in range(5)), np.zeros((5, 2))
        )

    def corner(views):
        assert views[..., 0].size <= PIXELS
        return torch.tensor(views[:, 0, 0, :2])

    table = pd.DataFrame({"id": ["a", "b", "c"], "variant": "model", "views": [3, 9, 1]})
    found = Pictures({name: shape(n) for n, name in enumerate(table.id)}, {}, NO_MEMO).features(table, corner, "FID")
    assert [x.tolist() for x in found] == [[[n, view] for view in range(count)] for n, count in enumerate([3, 5, 1])]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """Random weights in the layouts of GET3D's chairs, of the standard Inception network and of TreeGAN's PointNet."""
    folder = tmp_path_factory.mktemp("weights")
    save_checkpoint(ball_state(), folder / "shapenet_chair.pt")
    torch.save(TreeGanPointNet().state_dict(), folder / "cls_model_39.pth")
    with mock.patch.object(FeatureExtractorInceptionV3, "load_state_dict"):
        inception = FeatureExtractorInceptionV3("x", ["2048"], folder / "cls_model_39.pth")
    for weight in (weight for weight in inception.parameters() if weight.ndim == 4):
        torch.nn.init.kaiming_normal_(weight)
    (folder / "hub/checkpoints").mkdir(parents=True)
    torch.save(inception.state_dict(), folder / "hub/checkpoints" / URL_INCEPTION_V3.rpartition("/")[2])
    return folder


@pytest.fixture
def paper_project(tmp_path, weights, monkeypatch):
    def make(source, *changes):
        (tmp_path / "splits").mkdir()
        for split, indices in (("train", range(3)), ("test", range(3, 6))):
            (tmp_path / f"splits/{split}.txt").write_text("\n".join(map(model_id, indices)))
        init_project(folder := tmp_path / "project", source, "paper", "chair", weights / "shapenet_chair.pt")
        params = YAML().load(folder / "params.yaml")
        for change in (FEW_STEPS, {"prepare": {"splits": str(tmp_path / "splits")}}, *changes):
            overlay(params, change)
        YAML().dump(params, folder / "params.yaml")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("TORCH_HOME", str(weights))
        return folder

    return make


def run_stages(folder, *names):
    """The stages without DVC, which spares their imports."""
    for name in names or YAML().load(folder / "dvc.yaml")["stages"]:
        runpy.run_module(f"pipeline.{name}", run_name="__main__")


def test_dvc_runs_the_paper_on_shapenet(paper_project, tmp_path, weights, shell):
    pointnet = {"evaluate": {"pointnet": str(weights / "cls_model_39.pth")}}
    folder = paper_project(shapenet(tmp_path / "ShapeNetCore.v2", 2, 6, zipped=True), pointnet)
    assert YAML().load(folder / "params.yaml")["prepare"]["source"].endswith(f"v2/{CHAIRS}.zip")
    assert "taxonomy.json" not in shell("dvc", "repro", cwd=folder)
    metrics = json.loads((folder / "reports/metrics.json").read_text())
    assert metrics["empty_shapes"] == 0 and not metrics["all"]["category"]
    assert "2015" in metrics["networks"]["fid"] and "TreeGAN" in metrics["networks"]["fpd"]
    assert all("model" in metrics["categories"]["chair"][name] for name in ("fid", "kid", "fpd", "cov", "mmd", "1nna"))
    captions = read_table(folder / "data/captions.parquet")
    assert len(captions) == 6 * 20 and set(captions.noun) <= set(read_table(folder / "data/taxonomy.parquet").noun)
    backbone, start, final = (Model.load(folder / "data" / name, "cpu") for name in ("backbone", "warm_start", "model"))
    noise, text = backbone.mappers.noise([0]), torch.randn(1, 512)
    torch.testing.assert_close(start.mappers(noise, text), backbone.mappers(noise, text))
    assert not any(map(torch.equal, final.mappers(noise, text), start.mappers(noise, text), strict=True))


def test_renders_alone_are_enough_even_for_a_warm_start(paper_project, tmp_path):
    warm = {"train": {"own_samples": 4, "warm_steps": 3, "distil_steps": 2, "flow": {"width": 64, "steps": 2}}}
    brief = {"vocab": {"nouns": {"chair": ["chair"]}}, "sample": {"full": False}}
    folder = paper_project(source := renders(tmp_path / "renders", 6), warm, brief)
    run_stages(folder)
    stored = Shards(folder / "data/views")[f"{CHAIRS}/{model_id(2)}"]
    assert stored["png1"].tobytes() == (source / "img" / CHAIRS / model_id(2) / "001.png").read_bytes()
    assert (stored["cameras"][:, 0] == np.load(source / "camera" / CHAIRS / model_id(2) / "rotation.npy")).all()
    scores = json.loads((folder / "reports/metrics.json").read_text())["categories"]["chair"]
    assert "model" in scores["fid"] and not scores["fpd"] and set(scores["complete"]) == {"model"}
    assert "kid" not in scores and not scores["copies"] and not scores["on_surface"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"backbone": {"published": {"checkpoint": "typo.pt"}}}, "there is no file typo.pt"),
        ({"backbone": {"published": {"category": "car"}}}, "must hold that alone"),
        ({"train": {"warm_steps": 5, "own_samples": 0}}, "raise train.own_samples"),
        ({"evaluate": {"pointnet_stpes": 5}}, "evaluate.pointnet_stpes: there is no such key"),
        ({"prepare": {"categories": {"chair": 3001627}}}, "prepare.categories.chair: .* in quotes"),
    ],
)
def test_the_first_stage_names_what_is_wrong(paper_project, tmp_path, change, message):
    folder = paper_project(shapenet(tmp_path / "ShapeNetCore.v1", 1, 1), change)
    with pytest.raises(SystemExit, match=message):
        run_stages(folder, "check")


def test_the_first_stage_warns_of_what_is_not_the_papers_experiment(paper_project, tmp_path, capsys):
    run_stages(paper_project(renders(tmp_path / "renders", 6), {"prepare": {"splits": "pipeline/none"}}), "check")
    printed = capsys.readouterr().out
    assert "no taxonomy.json names the kinds of chair" in printed and "has seen most of the test split" in printed


@pytest.mark.parametrize("withhold", [False, True])
def test_any_caption_is_drawn_for_fid_and_only_withheld_ones_are_unseen(withhold):
    rows = [(split, split, f"a {color} car", [color]) for split in ("train", "test") for color in BASIC]
    captions = pd.DataFrame(rows, columns=["object_id", "split", "caption", "adjectives"])
    captions = captions.assign(category="car", noun="car", withhold=withhold)
    config = SampleConfig(**plain(default_params()["sample"]) | {"names": 0})
    prompts = unseen_prompts(captions, captions[["object_id"]], ["car"], {}, config)
    by_kind, reserved = prompts.groupby("kind").prompt.agg(set), {f"a {x} car" for x in BASIC if held_out([x], "car")}
    by_kind = {kind: {text.replace("an ", "a ") for text in texts} for kind, texts in by_kind.items()}
    assert by_kind["caption"] == set(captions.caption)
    assert by_kind.get("unseen") == (reserved if withhold else None)
    assert by_kind["color"] == (reserved if withhold else set(captions.caption))


def test_a_category_with_no_unseen_caption_is_still_sampled():
    rows = [(split, split, "a rock", []) for split in ("train", "test")]
    captions = pd.DataFrame(rows, columns=["object_id", "split", "caption", "adjectives"])
    captions = captions.assign(category="rock", noun="rock", withhold=True)
    config = SampleConfig(**plain(default_params()["sample"]) | {"probes": 0})
    prompts = unseen_prompts(captions, captions[["object_id"]], ["rock"], {}, config)
    assert list(prompts.prompt) == ["a rock"] * config.per_category
