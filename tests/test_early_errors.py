"""What `init`, `check` and the commands refuse before any heavy work, and sources that DVC cannot hash."""

import os
import shutil
import textwrap

import numpy as np
import pandas as pd
import pytest
import torch
from ruamel.yaml import YAML
from stages import ROOT
from test_folders import kit, save  # noqa: F401

from taps3d_core.app import commands, project
from taps3d_core.app.checks import Params, check
from taps3d_core.app.cli import main
from taps3d_core.app.params import DEFAULTS, default_params, overlay, plain
from taps3d_core.app.upgrade import upgrade_project
from taps3d_core.runtime.config import NO_FILE, validated
from taps3d_core.sources.collection import require_trainable
from taps3d_core.sources.listing import list_source


@pytest.fixture
def without_dvc(monkeypatch):
    monkeypatch.setattr(project, "dvc", lambda folder, *_: (folder / ".dvc").mkdir(exist_ok=True))


def params_with(*changes):
    values = plain(default_params())
    for change in changes:
        overlay(values, change)
    return validated(Params, values)


def test_only_paths_take_the_name_for_no_file():
    params = params_with({"prepare": {"source": NO_FILE}, "evaluate": {"inception": NO_FILE}})
    assert params.prepare.source == params.evaluate.inception == NO_FILE
    paths = params.prepare.splits, params.prepare.renders, params.backbone.published.checkpoint
    assert {*paths, params.evaluate.pointnet} == {None}


def test_an_experiment_in_a_checkout_changes_neither_init_nor_caption(tmp_path, shell):
    for name in ("taps3d_core", "pipeline"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("dvc.yaml", ".dvcignore"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "params.yaml").write_text(DEFAULTS.read_text().replace("top_nouns: 3", "top_nouns: 1"))
    script = """
        from pathlib import Path
        from taps3d_core import captioning
        from taps3d_core.app import project
        assert Path(project.__file__).is_relative_to(Path.cwd())
        project.dvc = lambda *_: None
        project.init_project(Path("made"))
        captioning.validated = lambda _, values: print(values["retrieve"]["top_nouns"]) or exit()
        captioning.caption_meshes(".")
    """
    assert shell("python", "-c", textwrap.dedent(script), cwd=tmp_path).splitlines()[0] == "3"
    assert YAML().load(tmp_path / "made/params.yaml")["retrieve"]["top_nouns"] == 3


def test_init_counts_what_it_leaves_out_and_offers_categories(kit, tmp_path, capsys, without_dvc):  # noqa: F811
    main(["init", str(tmp_path / "a"), "--meshes", str(kit)])
    said = capsys.readouterr().out
    assert all(text in said for text in ("5 object.", "skipped 10: another file", "tent.blend", "2 rock, 2 tree"))
    main(["init", str(tmp_path / "b"), "--meshes", str(kit), "--categories-from-names"])
    assert "Found 5 meshes: 1 object, 2 rock, 2 tree." in capsys.readouterr().out
    [offer] = (line for line in said.splitlines() if line.startswith("  categories:"))
    yaml = YAML(typ="safe")
    assert yaml.load(offer)["categories"] == yaml.load(tmp_path / "b/params.yaml")["prepare"]["categories"]


@pytest.mark.parametrize("shapes", [[0], [0, 1], [0, 1] * 10])
def test_too_few_distinct_meshes_are_refused_by_init_and_check(tmp_path, shapes):
    for number, shape in enumerate(shapes):
        save(tmp_path / f"in/{number}.ply", shape, [number, 0, 0])
    (tmp_path / "in/broken.ply").write_text("?")
    with pytest.raises(SystemExit, match=rf"(?s){len(shapes)} usable meshes are too few.*broken\.ply"):
        main(["init", str(tmp_path / "project"), "--meshes", str(tmp_path / "in")])
    assert not (tmp_path / "project").exists()
    with pytest.raises(ValueError, match="too few"):
        check(params_with({"prepare": {"source": str(tmp_path / "in")}}))


def test_without_held_out_objects_two_shapes_are_enough_and_split_lists_are_refused(tmp_path):
    values = {"source": str(tmp_path), "hold_out": False}
    config = params_with({"prepare": values}).prepare
    save(tmp_path / "a.ply", 0)
    with pytest.raises(ValueError, match=r"has 1 distinct shapes and needs at least 2\. "):
        require_trainable(list_source(config), config)
    save(tmp_path / "b.ply", 1)
    require_trainable(list_source(config), config)
    with pytest.raises(ValueError, match="splits must be pipeline/none"):
        params_with({"prepare": values | {"splits": str(tmp_path)}})


def test_split_lists_must_leave_each_category_something_to_train_on(tmp_path):
    for number, name in enumerate(["tree/a", "tree/b", "rock/c", "rock/d"]):
        save(tmp_path / f"{name}.ply", number)
    (tmp_path / "train.txt").write_text("a\nb")
    (tmp_path / "test.txt").write_text("c\nd")
    with pytest.raises(ValueError, match="lists a usable mesh of rock"):
        check(params_with({"prepare": {"source": str(tmp_path), "splits": str(tmp_path)}}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vocab": {"nouns": {"cars": ["van"]}}}, "vocab.nouns: the collection has no category 'cars', only car, "),
        ({"vocab": {"nouns": {"car": ["van", ""]}}}, "vocab.nouns.car: entry 2 is empty"),
        ({"caption": {"parts": {"tree": ["crown", "trunk"]}}}, "caption.parts: .* no category 'tree'"),
        ({"report": {"prompts": ["a car", " "]}}, "report.prompts: entry 2 is empty"),
        ({"prepare": {"categories": {"car": "car", "tree": "tree"}}}, "prepare.categories: no model matches tree"),
    ],
)
def test_params_that_do_nothing_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        check(params_with(change))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate car --out a.glb --count 1000000000000", "must be a whole number from 1 to"),
        ("generate car --out a.glb --count 100000000", "at most 100,000"),
        ("generate car --out a.glb --lods 100000000", "from 1 to 12"),
        ("interpolate a b --steps 100000000", "from 2 to 1,000"),
        ("caption . --out a.csv --views 100000000", "from 1 to 1,000"),
    ],
)
def test_huge_counts(arguments, message, capsys):
    with pytest.raises(SystemExit) as ending:
        main(arguments.split())
    assert message in f"{ending.value}{capsys.readouterr().err}"


@pytest.mark.parametrize("allocate", [np.empty, torch.empty])
def test_memory_that_cannot_be_had_ends_a_command_with_a_message(monkeypatch, allocate):
    monkeypatch.setattr(commands, "generate", lambda _: allocate(2**58))
    with pytest.raises(SystemExit, match="not enough memory"):
        main(["generate", "a car", "--out", "a.glb"])


def test_dvc_runs_on_a_source_that_it_cannot_hash_and_sees_it_change(tmp_path, shell):
    source, folder = tmp_path / "my ${x} models", tmp_path / "project"
    save(source / os.fsdecode(b"caf\xe9.ply")), save(source / "b.ply", 1), save(tmp_path / "far/c.ply", 2)
    (source / "more").symlink_to(tmp_path / "far")
    (source / "gone.ply").symlink_to("nowhere")
    main(["init", str(folder), "--meshes", str(source)])
    stages = YAML().load(folder / "dvc.yaml")
    stages["stages"]["check"]["cmd"] = "python -c \"open('data/checked', 'w')\""  # which spares it the weights
    YAML().dump(stages, folder / "dvc.yaml")
    (folder / "data").mkdir()
    assert "gone.ply" in shell("dvc", "repro", "prepare", cwd=folder)
    assert "Running stage 'prepare'" not in shell("dvc", "repro", "prepare", cwd=folder)
    save(tmp_path / "far/d.ply", 3)
    shell("dvc", "repro", "prepare", cwd=folder)
    names = pd.read_parquet(folder / "data/objects.parquet").object_id
    assert list(names) == ["b.ply", r"caf\xe9.ply", "more/c.ply", "more/d.ply"]


def test_an_upgrade_watches_a_source_that_dvc_can_no_longer_hash(kit, tmp_path, without_dvc):  # noqa: F811
    project.init_project(folder := tmp_path / "project", kit)
    assert not (folder / "watched").exists()
    (kit / "gone").symlink_to("nowhere")
    assert any("gone is a link to nothing" in note for note in upgrade_project(folder))
    assert YAML().load(folder / "params.yaml")["prepare"]["source"] == "watched"
    assert (folder / "watched/linked-meshes").resolve() == kit
    assert "up to date" in upgrade_project(folder)[0]
