"""Folders and archives as people download them."""

import os
import shutil
import zipfile
from collections import Counter
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pytest
import trimesh
from test_reading import settings

from taps3d_core.app.cli import main
from taps3d_core.app.inspection import inspect_path
from taps3d_core.reports.overview import SHOWN, overview, sampled
from taps3d_core.runtime.tables import Shards, write_table
from taps3d_core.sources.collection import prepare
from taps3d_core.sources.contents import PREFERRED
from taps3d_core.sources.formats.read import READERS
from taps3d_core.sources.listing import list_source
from taps3d_core.sources.names import folder_categories, matching_category, prefix_rules, spellings
from taps3d_core.sources.splits import hashed_splits, listed_splits, shortage, split_of

NAMES = ["tree_oak", "tree_palm", "rockTall", "rockFlat", "tent"]
RED, BLUE = [200, 0, 0], [0, 0, 200]


def save(path, number=0, color=RED):
    """A cone whose shape depends on `number`. An OBJ file has its colour in a material."""
    path.parent.mkdir(parents=True, exist_ok=True)
    cone = trimesh.creation.cone(1, 1 + number / 4, 8)
    if path.suffix == ".obj":
        path.write_text(f"mtllib m.mtl\nusemtl a\n{cone.export(file_type='obj')}")
        path.with_name("m.mtl").write_text(f"newmtl a\nKd {' '.join(str(part / 255) for part in color)}\n")
    else:
        cone.visual.vertex_colors = color
        cone.export(path)


def zipped(folder, path, top=""):
    with zipfile.ZipFile(path, "w") as archive:
        for file in folder.rglob("*.*"):
            archive.write(file, top + file.relative_to(folder).as_posix())
    return path


def color_of(loaded):
    return np.rint(loaded.mesh.tint[0, 0] / 255 * loaded.mesh.textures[0][0, 0]).tolist()


@pytest.fixture
def kit(tmp_path):
    for number, name in enumerate(NAMES):
        for folder, suffix in (("GLTF format", "glb"), ("OBJ format", "obj"), ("STL format", "stl")):
            save(tmp_path / f"kit/Models/{folder}/{name}.{suffix}", number)
    for name in ("License.txt", "Preview.png", "Models/tent.blend"):
        (tmp_path / "kit" / name).write_text("?")
    return tmp_path / "kit"


def test_every_format_has_its_rank():
    assert set(READERS) <= set(PREFERRED)


@pytest.mark.parametrize("packing", ["folder", "zip", "zip of the folder", "zip in a folder", "zip and its folder"])
def test_a_kit_gives_each_model_once_however_it_is_packed(kit, tmp_path, packing):
    source = kit
    if packing != "folder":
        (downloads := tmp_path / "downloads").mkdir()
        archive = zipped(kit, downloads / "kit.zip", "" if packing == "zip" else "kit/")
        source = archive if packing in ("zip", "zip of the folder") else downloads
        if packing == "zip and its folder":
            shutil.copytree(kit, downloads / "kit")
    listing, copies = list_source(settings(source)), 2 if packing == "zip and its folder" else 1
    assert [Path(entry.object_id).name for entry in listing.entries] == sorted(f"{name}.obj" for name in NAMES)
    assert {entry.category for entry in listing.entries} == {"object"}
    assert all(color_of(loaded := entry.load()) == RED and not loaded.warnings for entry in listing.entries)
    assert Counter(cause for _, cause in listing.left_out) == {
        "another file of a model that is taken": 15 * copies - 5,
        "taps3d does not read .blend files": copies,
    }


@pytest.mark.parametrize("damage", ["file", "materials"])
def test_another_format_stands_in_for_a_damaged_one(tmp_path, damage):
    save(tmp_path / "a.obj"), save(tmp_path / "a.ply", color=BLUE), save(tmp_path / "a.stl")
    (tmp_path / "a.obj").write_text("?") if damage == "file" else (tmp_path / "m.mtl").unlink()
    [entry] = list_source(settings(tmp_path)).entries
    assert color_of(loaded := entry.load()) == BLUE and "a.ply was read in its place" in loaded.warnings[0]


def test_different_models_of_one_name_all_stay(tmp_path):
    for number, name in enumerate(["oak/1.ply", "elm/1.ply", "models/2.ply", "meshes/2.ply", "model.ply", "scene.glb"]):
        save(tmp_path / name, number)
    listing = list_source(settings(tmp_path))
    assert len(listing.entries) == 6 and not listing.left_out


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a/m b/m c/m d/m e/m e/lod1", ["object"] * 6),
        ("a/scene b/scene loose", ["object"] * 3),
        ("Oak_Trees/OBJ/a Oak_Trees/OBJ/b rock/c", ["oak trees", "oak trees", "rock"]),
        ("Models/FBX/tree/a Models/FBX/tree/b", ["tree", "tree"]),
        ("nature-kit/tree/a nature-kit/tree/b nature-kit/c", ["tree", "tree", "object"]),
        ("tree.zip/tree/a tree.zip/tree/b", ["tree", "tree"]),
        ("a/m b/m " + " ".join(f"tree/{n}" for n in range(8)), ["object"] * 2 + ["tree"] * 8),
    ],
)
def test_which_folders_are_categories(names, expected):
    assert folder_categories([PurePosixPath(f"{name}.obj") for name in names.split()]) == expected


def test_categories_from_the_first_words_of_names():
    titles = ["tree_oak", "SM_TreePalm", "012 tree", "treehouse", "rock1", "Rock-2", "model_1", "model_2"]
    models = [spellings(PurePosixPath(f"{title}.obj")) for title in titles]
    assert [matching_category(prefix_rules(models), names) for names in models] == [
        *("tree", "tree", "tree", "object", "rock", "rock", "object", "object")
    ]


def test_categories_choose_among_a_folders_models(kit):
    listing = list_source(settings(kit, categories={"palm": "palm$", "stone": "^rock"}))
    assert Counter(entry.category for entry in listing.entries) == {"palm": 1, "stone": 2}
    assert sum("matches none" in cause for _, cause in listing.left_out) == 2
    for categories, message in (({"a": "tree", "b": "car"}, "no model matches b"), ({"a": "("}, "not a regular")):
        with pytest.raises(ValueError, match=message):
            list_source(settings(kit, categories=categories))


def test_links_are_followed_once_with_their_materials(tmp_path):
    save(tmp_path / "shelf/trees/a.obj"), save(tmp_path / "shelf/trees/b.obj", 1), save(tmp_path / "far/c.obj", 2, BLUE)
    (source := tmp_path / "in").mkdir()
    links = {"tree": "../shelf/trees", "twice": "../shelf/trees", "up": "..", "c.obj": "../far/c.obj", "loop": "loop"}
    for name, target in (links | {"gone.obj": "nowhere"}).items():
        (source / name).symlink_to(target)
    listing = list_source(settings(source))
    found = {entry.object_id: (entry.category, color_of(entry.load())) for entry in listing.entries}
    assert found == {"c.obj": ("object", BLUE), "tree/a.obj": ("tree", RED), "tree/b.obj": ("tree", RED)}
    assert sorted(Path(name).name for name, _ in listing.left_out) == ["gone.obj", "loop", "twice", "up"]


def test_nothing_is_left_out_in_silence(tmp_path, capsys):
    save((source := tmp_path / "in") / "a.ply"), save(source / "a.stl"), save(source / ".old/b.ply")
    odd = ["c.max", "d.unheard", "e.rar", "f.zip"]
    for name in [*odd, "._a.ply", ".DS_Store", "notes.txt"]:
        (source / name).write_text("?")
    with zipfile.ZipFile(source / "outer.zip", "w") as archive:
        archive.writestr("inner.zip", "?")
    collection = prepare(settings(source), tmp_path / "out")
    names = sorted([*odd, "a.stl", "b.ply", "inner.zip"])
    assert sorted(Path(name).name for name in collection.problems.source) == names
    main(["inspect", str(source)])
    said, page = capsys.readouterr().out, overview(collection, Shards(tmp_path / "out")).decode()
    assert all(name in said and name in page for name in names)
    assert "1 models, 1 more files of the same models, and 6 not read" in said and "Skipped files (7)" in page


def test_an_archive_as_powershell_writes_it(tmp_path):
    save(tmp_path / "in/a.obj")
    [facts] = inspect_path(zipped(tmp_path / "in", tmp_path / "a.zip", "kit\\Models\\"))
    assert facts["mean_color"] == RED and facts["path"].endswith("a.zip/kit/Models/a.obj")


def test_names_that_are_not_utf8_are_read_and_written_with_escapes(tmp_path):
    folder = tmp_path / "in" / os.fsdecode(b"si\xe8ge")
    save(folder / os.fsdecode(b"caf\xe9.obj")), save(folder / "b.ply", 1)
    (folder / os.fsdecode(b"\xff.glb")).write_text("?")
    collection = prepare(settings(tmp_path / "in"), tmp_path / "out")
    assert list(collection.objects.object_id) == [r"si\xe8ge/b.ply", r"si\xe8ge/caf\xe9.obj"]
    write_table(collection.problems, tmp_path / "problems.parquet")
    assert rb"\xff.glb" in overview(collection, Shards(tmp_path / "out"))


def test_the_sheet_draws_from_the_whole_collection():
    names = [f"{number:04d}" for number in range(1000)]
    objects = pd.DataFrame({"object_id": names, "source": names, "category": ["a"] * 997 + ["b"] * 3})
    shown = sampled(objects, objects[:300])
    assert len(set(shown)) == SHOWN and set(names[-3:]) <= set(shown) and max(shown[:20]) < "0300"
    assert len({name[1] for name in shown}) == 10


@pytest.mark.parametrize("seed", range(20))
def test_small_collections_have_something_to_train_on_in_every_category(seed):
    rng = np.random.default_rng(seed)
    categories = np.repeat(list("abcd"), [3, *rng.integers(0, 4, 3)])
    objects = pd.DataFrame({"category": categories, "object_id": [f"{seed}/{n}" for n in range(len(categories))]})
    objects = objects.assign(shape=objects.object_id)
    hashed, splits = objects.object_id.map(split_of), hashed_splits(objects)
    assert set(categories[splits == "train"]) == set(categories)
    assert (splits == "train").sum() >= 2 and (splits == "test").any()
    assert shortage(objects.assign(split=hashed)) or splits.equals(hashed)


def test_a_category_that_the_hash_holds_out_whole_keeps_one_object_and_hold_out_false_keeps_all(tmp_path):
    rocks = [name for name in (f"rock/{n}.ply" for n in range(40)) if split_of(name) != "train"][:3]
    for number, name in enumerate([*rocks, *(f"tree/{n}.ply" for n in range(6))]):
        save(tmp_path / "in" / name, number)
    objects = prepare(settings(tmp_path / "in"), tmp_path / "out").objects
    assert list(objects.split[objects.category == "rock"]).count("train") == 1
    assert list(prepare(settings(tmp_path / "in", hold_out=False), tmp_path / "all").objects.split) == ["train"] * 9


def test_split_lists_as_people_type_them(tmp_path):
    (tmp_path / "train.txt").write_text("tree\\oak.obj\n./tree/elm.obj\nash\nasp\n", "utf-8-sig", newline="\r\n")
    ids = ["tree/oak.obj", "tree/elm.obj", "tree/ash.obj"]
    assert listed_splits(tmp_path, ids) == (dict.fromkeys(ids, "train"), [f"{tmp_path / 'train.txt'}, line 4: asp"])
    (tmp_path / "test.txt").write_text("oak", "utf-16")
    with pytest.raises(ValueError, match=r"test\.txt is not UTF-8"):
        listed_splits(tmp_path, ids)
