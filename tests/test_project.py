"""A tiny project, run for real through the commands that users type."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import trimesh
from PIL import Image
from ruamel.yaml import YAML
from test_scanning import scanned

from pipeline import evaluate, report, sample
from taps3d_core import TextTo3D
from taps3d_core.app.cli import main
from taps3d_core.app.inspection import inspect_path
from taps3d_core.mappers.text_model import TrainConfig, TrainingData, train_model
from taps3d_core.metrics.judges import is_closed
from taps3d_core.models.store import Model
from taps3d_core.runtime.tables import Shards, read_table, write_table


@pytest.fixture(scope="module")
def model(project):
    return TextTo3D.load(project / "data/model")


def test_a_second_run_does_nothing(project, shell):
    assert "Running stage" not in shell("dvc", "repro", cwd=project)


def test_captions_open_in_pandas(project):
    captions = pd.read_parquet(project / "data/captions.parquet")
    assert list(captions)[:8] == ["object_id", "category", "split", "rank", "caption", "noun", "adjectives", "score"]
    assert list(captions)[8:] == ["origin", "withhold"]
    assert captions.object_id.nunique() == 32 and 1 < captions["rank"].max() <= 20
    for _, rows in captions.groupby("object_id"):
        assert list(rows["rank"]) == list(range(1, len(rows) + 1))
        assert rows.caption.is_unique
        assert rows.score.is_monotonic_decreasing
    best = captions[captions["rank"] == 1].merge(pd.read_parquet(project / "data/truth.parquet"))
    assert np.mean([color in words for color, words in zip(best.color, best.adjectives, strict=True)]) > 0.7


def test_only_training_objects_have_codes(project):
    objects = pd.read_parquet(project / "data/objects.parquet")
    assert set(pd.read_parquet(project / "data/codes.parquet").object_id) == set(
        objects.object_id[objects.split == "train"]
    )


def test_dvc_reads_the_metrics_and_curves(project, shell):
    metrics = json.loads((project / "reports/metrics.json").read_text())
    assert set(metrics["all"]["r_precision"]) == {"model", "warm_start", "unconditional", "real"}
    assert any(set(scores["fid"]) >= {"model", "unconditional", "train"} for scores in metrics["categories"].values())
    assert metrics["all"]["on_surface"]["rebuild"]["n"] == 4 and metrics["all"]["complete"]["real"]["percent"] > 50
    assert 1 < metrics["all"]["copies"]["model"]["prompts"] <= metrics["all"]["copies"]["model"]["n"]
    assert "r_precision" in shell("dvc", "metrics", "show", "--json", cwd=project)
    assert "L_clip and L_img" in shell("dvc", "plots", "show", "--json", cwd=project)


def test_training_moves_both_mappers_and_nothing_else(project):
    backbone, warm, final = (
        Model.load(project / "data" / name, torch.device("cpu")) for name in ("backbone", "warm_start", "model")
    )
    torch.testing.assert_close(final.generator.state_dict(), backbone.generator.state_dict(), rtol=0, atol=0)
    assert not torch.equal(final.mappers.geometry.last.weight, warm.mappers.geometry.last.weight)
    assert not torch.equal(final.mappers.texture.last.weight, warm.mappers.texture.last.weight)


@pytest.mark.parametrize("warm_steps", [0, 20])
def test_the_papers_mappers_train_without_held_out_objects(project, clip, tmp_path, warm_steps):
    data, settings = project / "data", YAML(typ="safe").load(project / "params.yaml")["train"]
    config = TrainConfig(**settings | {"mapper": "paper", "warm_steps": warm_steps, "pairs": 200})
    shapes = read_table(data / "codes.parquet")
    shards = Shards(data / "views")
    views = {name: shards[name] for name in shapes.object_id}
    backbone = Model.load(data / "backbone", torch.device("cpu"))
    captions, vocabulary = read_table(data / "captions.parquet"), read_table(data / "vocab.parquet")
    trained = train_model(backbone, TrainingData(shapes, captions, vocabulary, views, {}), clip, config)
    trained.model.save(tmp_path)
    loaded = TextTo3D(Model.load(tmp_path, torch.device("cpu")), clip)
    assert loaded.codes(["a car"], [0]).geometry.shape == (1, len(shapes.code[0]))
    assert not torch.equal(loaded.model.mappers.texture.layers[0].weight, trained.warm.mappers.texture.layers[0].weight)


def test_generate_writes_a_textured_mesh_and_overwrites_nothing(project, shell):
    shell("taps3d", "generate", "a red car", "--out", "car.glb", cwd=project)
    mesh = trimesh.load_mesh(project / "car.glb")
    assert mesh.volume > 0
    red, green, blue = next(inspect_path(project / "car.glb"))["mean_color"]
    assert red > 1.3 * max(green, blue)
    before = (project / "car.glb").read_bytes()
    assert "car.glb exists" in shell(
        "taps3d", "generate", "a blue car", "--out", "car.glb", cwd=project, succeeds=False
    )
    assert (project / "car.glb").read_bytes() == before


def test_count_numbers_its_files_by_seed(project, tmp_path):
    main(
        [
            "generate",
            "a car",
            "--model",
            str(project / "data/model"),
            "--seed",
            "3",
            "--count",
            "2",
            "--out",
            str(tmp_path / "a.obj"),
        ]
    )
    assert {path.name for path in tmp_path.iterdir()} == {
        f"a-{seed}.{end}" for seed in (3, 4) for end in ("obj", "mtl", "png")
    }


def generated(project, out, *options, prompt="a car"):
    main(["generate", prompt, "--model", str(project / "data/model"), "--out", str(out), *options])


def test_levels_of_detail_are_one_shape_with_half_the_triangles_each(project, model, tmp_path):
    generated(project, tmp_path / "a.glb", "--lods", "3")
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"a_LOD{level}.glb" for level in range(3)]
    levels = [trimesh.load_mesh(tmp_path / f"a_LOD{level}.glb") for level in range(3)]
    assert len(model.generate("a car").faces) == len(levels[0].faces)
    for finer, coarser in pairwise(levels):
        assert 0.4 < len(coarser.faces) / len(finer.faces) <= 0.5
        np.testing.assert_allclose(coarser.bounds, levels[0].bounds, atol=0.05 * levels[0].extents.max())


def test_own_colors_leaves_only_the_collections(project, tmp_path, monkeypatch):
    loaded, asked = TextTo3D.load(project / "data/model"), []
    only = loaded.model.generator.palette[:1]
    only[:, :3], loaded.model.generator.palette = torch.tensor([0.1, 0.9, 0.9]), only
    monkeypatch.setattr(TextTo3D, "load", lambda _: loaded)
    for name, options in {"free.glb": [], "own.glb": ["--own-colors"]}.items():
        generated(project, tmp_path / name, *options, prompt="a red car")
        asked.append(next(inspect_path(tmp_path / name))["mean_color"])
    assert asked[0][0] > asked[0][1]
    np.testing.assert_allclose(asked[1], [26, 230, 230], atol=30)


def test_the_adventure_reaches_the_shape_and_stays_between_0_and_1(project, model, tmp_path):
    generated(project, tmp_path / "a.glb", "--adventure", "0")
    tame, bold = (model.generate("a car", adventure=adventure) for adventure in (0, 1))
    assert (tmp_path / "a.glb").read_bytes() == tame.to_glb() != bold.to_glb()
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.generate("a car", adventure=1.5)


def test_shapes_come_in_metres_and_stand_on_the_ground(model):
    car, chair = (model.generate(prompt).vertices for prompt in ("a car", "a chair"))
    assert 3 < np.ptp(car, axis=0).max() < 6.5 and 0.4 < np.ptp(chair, axis=0).max() < 1.6
    np.testing.assert_allclose([car[:, 1].min(), chair[:, 1].min()], 0, atol=1e-5)


def test_a_prompts_file_as_notepad_saves_it(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["generate", "--prompts", "p.txt", "--model", str(project / "data/model"), "--out", "out/s.glb"]
    (tmp_path / "p.txt").write_text("a red car\n\na cat\n", "utf-8-sig", newline="\r\n")
    with pytest.raises(SystemExit, match=r"p\.txt, line 3: 'a cat'"):
        main(command)
    assert not (tmp_path / "out").exists()
    (tmp_path / "p.txt").write_text("a red car", "utf-16")
    with pytest.raises(SystemExit, match="not UTF-8"):
        main(command)
    (tmp_path / "p.txt").write_text("a red car\n\n A blue/green car \n", "utf-8-sig", newline="\r\n")
    main([*command, "--faces", "600"])
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "s-1-a-red-car.glb",
        "s-3-a-blue-green-car.glb",
    ]
    assert len(trimesh.load_mesh("out/s-1-a-red-car.glb").faces) <= 600


def test_a_batch_holds_each_seeds_shape_and_a_texture_seed_only_repaints(model):
    prompt = "a teal chair"  # a colour that the collection lacks, so no shade of it is fixed
    batch = model.generate_many(prompt, [5, 6], texture_size=128)
    alone, *repainted = (model.generate(prompt, 6, texture_seed=seed, texture_size=128) for seed in (None, 1, 2, 3))
    np.testing.assert_allclose(batch[1].vertices, alone.vertices, atol=1e-4)
    assert all(np.array_equal(shape.vertices, alone.vertices) for shape in repainted)
    assert not all(np.array_equal(shape.texture, alone.texture) for shape in repainted)


def test_the_report_is_one_page(project):
    page = (project / "reports/index.html").read_text("utf-8")
    assert page.count('src="data:image/jpeg') == page.count("src=") == 6 and "href=" not in page
    assert "r_precision" in page and "32 objects" in page
    assert all(Image.open(project / f"reports/{name}.jpg").width >= 800 for name in ("nearest", "rebuilds"))


def test_dvc_habits(project, shell, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    for command in (
        ["git", "config", "user.name", "test"],
        ["git", "config", "user.email", "test@example.com"],
        ["dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf"],
        ["git", "add", "."],
        ["git", "commit", "--message", "A run"],
        ["dvc", "push"],
        ["git", "clone", ".", tmp_path / "clone"],
    ):
        shell(*command, cwd=copy)
    shell("dvc", "pull", cwd=tmp_path / "clone")
    assert "up to date" in shell("dvc", "status", cwd=tmp_path / "clone")
    assert "backbone" in shell("dvc", "dag", cwd=copy)
    shell("dvc", "exp", "run", "--single-item", "evaluate", "--name", "few", "-S", "evaluate.real_views=1", cwd=copy)
    assert "few" in shell("dvc", "exp", "show", "--md", cwd=copy)
    assert "fid" in shell("dvc", "metrics", "diff", cwd=copy)


def test_an_interpolation_runs_from_one_prompts_shape_to_the_others(model):
    shapes = model.interpolate("a red car", "a blue car", 3, seed=2, texture_size=256)
    for shape, prompt in ((shapes[0], "a red car"), (shapes[2], "a blue car")):
        np.testing.assert_array_equal(shape.mesh.vertices, model.generate(prompt, 2, texture_size=256).mesh.vertices)
    redness = [scanned(shape.mesh).colors.mean(0) @ [1, 0, -1] for shape in shapes]
    assert redness[0] > redness[1] > redness[2]


def test_figures(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--model", str(project / "data/model"), "--texture-size", "256"]
    main(["interpolate", "a red car", "a blue car", "--steps", "3", *options])
    main(["interpolate", "a red car", "a blue car", "--steps", "2", "--out", "blend.glb", *options])
    main(["generate", "a car", "--out", "car.glb", "--turntable", "car.gif", *options])
    assert Image.open("interpolation.png").width == 3 * 320 and Image.open("car.gif").n_frames == 24
    assert (tmp_path / "blend-1.glb").exists()
    with pytest.raises(SystemExit, match="exists"):
        main(["interpolate", "a red car", "a blue car", *options])
    with pytest.raises(SystemExit, match="will be the texture"):
        main(["generate", "a car", "--out", "a.obj", "--turntable", "a.png", *options])


def test_ablations_run_apart_from_the_default_pipeline(project, shell, tmp_path):
    assert "up to date" in shell("dvc", "status", cwd=project)
    folder = shutil.copytree(project, tmp_path / "copy")
    params = YAML(typ="safe").load(path := folder / "pipeline/ablations/params.yaml")
    lafite = params["variants"]["lafite"]
    YAML().dump({"every_variant": {"sample": {"probes": 1}}, "variants": {"lafite": lafite}}, path)
    shell("taps3d", "ablate", cwd=folder)
    assert "| Lafite conditioning | " in (folder / "reports/ablations.md").read_text("utf-8")
    assert Image.open(folder / "reports/ablations.jpg").width >= 3 * 160


def test_seeds(model):
    first, again, other = (model.generate("a blue car", seed, texture_size=256).mesh for seed in (0, 0, 1))
    assert is_closed(first)
    np.testing.assert_array_equal(first.vertices, again.vertices)
    np.testing.assert_array_equal(first.textures[0], again.textures[0])
    assert not np.array_equal(first.vertices, other.vertices)


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        (" ", "empty"),
        ("a very " * 50 + "red car", "at most 75"),
        ("a cat", "does not read as anything"),
        ("红色的 car", "not in English"),
    ],
)
def test_unusable_prompts(model, prompt, message):
    with pytest.raises(ValueError, match=message):
        model.generate(prompt)


def test_damaged_or_newer_model_folders(project, tmp_path):
    with pytest.raises(ValueError, match="holds no model"):
        TextTo3D.load(tmp_path)
    folder = shutil.copytree(project / "data/model", tmp_path / "model", copy_function=shutil.copyfile)
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="cannot load"):
        TextTo3D.load(folder)
    (folder / "model.json").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="upgrade"):
        TextTo3D.load(folder)


def test_init_keeps_out_of_a_used_folder(project):
    with pytest.raises(SystemExit, match="not empty"):
        main(["init", str(project)])


def test_a_retrieval_param_reruns_only_what_follows(project, shell, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    (copy / "params.yaml").write_text(
        (copy / "params.yaml").read_text().replace("top_adjectives: 6", "top_adjectives: 2")
    )
    log = shell("dvc", "repro", "caption", "backbone", cwd=copy)
    ran = [line.split("'")[1] for line in log.splitlines() if line.startswith("Running stage")]
    assert ran == ["check", "retrieve", "caption"]
    assert set(json.loads(shell("dvc", "status", "--json", cwd=copy))) == {"train", "sample", "evaluate", "report"}


def test_with_nothing_held_out_the_last_stages_say_what_is_missing(project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "copy"))
    for path in map(Path, ("data/objects.parquet", "data/captions.parquet")):
        write_table(read_table(path).assign(split="train"), path)
    shutil.rmtree("data/samples")
    params = YAML(typ="safe").load(Path("params.yaml"))
    params["sample"] |= {"per_category": 2, "probes": 0, "rebuilds": 1, "views": 1}
    params["report"]["prompts"] = ["a car"]
    YAML().dump(params, Path("params.yaml"))
    for stage in (sample, evaluate, report):
        stage.main()
    scores = json.loads(Path("reports/metrics.json").read_bytes())["all"]
    assert not (scores["fid"] or scores["fpd"] or scores["coverage"]) and "real" not in scores["r_precision"]
    assert scores["r_precision"]["model"]["n"] == scores["copies"]["model"]["n"] == 8
    for name in ("summary.md", "index.html"):
        assert "no object is held out" in Path("reports", name).read_text("utf-8")
