"""What captions say, and `taps3d caption`."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import trimesh

from taps3d_core.app.cli import main
from taps3d_core.captioning import caption_meshes, write_captions
from taps3d_core.captions import adjectives, features, things
from taps3d_core.captions.colors import BASIC
from taps3d_core.captions.labels import read_labels, understood
from taps3d_core.captions.measures import measure_record, measure_table
from taps3d_core.captions.nouns import named_nouns, seen_nouns
from taps3d_core.captions.paper import sentences
from taps3d_core.captions.ranking import CaptionConfig, candidates, rerank
from taps3d_core.captions.vocabulary import listed_nouns
from taps3d_core.clip.siglip import shared_siglip
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.builtin.catalog import build


def save(category, index, color, path):
    mesh = build(category, index, 0)[0]
    trimesh.Trimesh(mesh.vertices, mesh.faces, face_colors=color).export(path)


def test_an_unsorted_folder_gets_its_things_and_colours(tmp_path, capsys):
    save("chair", 0, [200, 20, 20], tmp_path / "é, one.ply")
    save("car", 0, [20, 40, 200], tmp_path / "two.ply")  # with a sign on its roof
    (tmp_path / "broken.glb").write_text("?")
    main(["caption", str(tmp_path), "--out", str(out := tmp_path / "out.parquet"), "--per-object", "5"])
    assert "broken.glb" in capsys.readouterr().err
    table = pd.read_parquet(out)
    chair, other = (table[table.object_id == name].iloc[0] for name in ("é, one.ply", "two.ply"))
    assert (
        chair.noun in ("chair", "dining chair")
        and "red" in chair.adjectives
        and other.noun in ("car", "sedan", "taxi")
        and "blue" in other.adjectives
    )
    for name in ("out.csv", "out.jsonl"):
        write_captions(table, tmp_path / name)
    sheet, lines = pd.read_csv(tmp_path / "out.csv"), pd.read_json(tmp_path / "out.jsonl", lines=True)
    assert list(sheet.object_id) == list(lines.object_id) == list(table.object_id)
    assert (
        list(sheet.adjectives.fillna("").str.findall("[^;]+"))
        == list(lines.adjectives)
        == list(map(list, table.adjectives))
    )
    with pytest.raises(SystemExit, match="exists"):
        main(["caption", str(tmp_path), "--out", str(out)])


def test_one_file(tmp_path):
    save("chair", 0, [20, 160, 20], tmp_path / "a.ply")
    main(["caption", str(tmp_path / "a.ply"), "--out", str(tmp_path / "a.csv")])
    assert "green" in pd.read_csv(tmp_path / "a.csv").caption[0]


def test_no_cell_of_a_csv_file_is_a_formula(tmp_path):
    names = ["=1+1.obj", "+a.obj", "-b.obj", "@c.obj", " =d.obj", "e=-f.obj"]
    table = pd.DataFrame({"object_id": names, "adjectives": [["=red", "tall"]] * 6, "score": -0.5})
    write_captions(table, tmp_path / "a.csv")
    sheet = pd.read_csv(tmp_path / "a.csv")
    assert list(sheet.object_id) == [*(f"'{name}" for name in names[:5]), names[5]]
    assert set(sheet.adjectives) == {"'=red;tall"} and set(sheet.score) == {-0.5}


def test_names_count_only_if_the_views_agree(tmp_path, capsys):
    for name in ("SM_Throne_01", "banana", "mesh_0042", "17"):
        save("chair", 0, [200, 20, 20], tmp_path / f"{name}.ply")
    (tmp_path / "own.csv").write_text("object_id,caption\n17,my red chair for guests\nmesh_0042,a red fire truck\n")
    best = caption_meshes(tmp_path, 1, 2, labels=tmp_path / "own.csv")[0].set_index("object_id")
    assert "'a red fire truck' is not used" in capsys.readouterr().out
    assert list(best.origin[["SM_Throne_01.ply", "banana.ply", "mesh_0042.ply"]]) == ["name", "views", "views"]
    assert best.noun["SM_Throne_01.ply"] == "throne" and best.noun["banana.ply"].endswith("chair")
    assert (best.caption["17.ply"], best.adjectives["17.ply"]) == ("my red chair for guests", ["red"])
    assert list(caption_meshes(tmp_path / "SM_Throne_01.ply", 1, 1, names=False)[0].origin) == ["views"]


@pytest.mark.parametrize(
    ("name", "nouns"),
    [
        ("mesh_0042", []),
        ("1a6f615e8b1b5ae4dbbc9440457e303e", []),
        ("glass wine", ["wine glass"]),
        ("tree palm tall b", ["palm tree"]),
        ("rock d", ["rock"]),
        ("Couches", ["sofa"]),
        ("Desk with drawers and a lamp", ["desk"]),
        ("red samovar 2", ["samovar"]),
    ],
)
def test_what_names_mean(name, nouns):
    assert named_nouns(name) == nouns


def test_a_category_has_only_its_own_kinds():
    assert {"chair", "armchair", "bar stool"} < {*listed_nouns("old chairs")} and "sofa" not in listed_nouns("chair")
    assert {"garage door", "skylight"} < {*listed_nouns("doors and windows")} and not listed_nouns("kitchen")


def test_every_noun_that_the_list_describes_is_in_it():
    described = {*things.broad(), *things.marked("crafted"), *things.marked("legged"), *things.spellings().values()}
    assert described <= {*things.all_nouns()}


def test_doubt_gives_the_broader_noun():
    nouns = ["tree", "conifer", "pine tree", "fir", "cypress", "oak", "palm tree"]
    assert seen_nouns(pd.Series([0, 0, 0.8, 0, 0, 0.2, 0], nouns), "tree") == ["pine tree", "conifer", "tree"]
    assert seen_nouns(pd.Series([0, 0, 0.3, 0.3, 0.3, 0.1, 0], nouns), "tree") == ["conifer", "tree"]
    assert seen_nouns(pd.Series([0.1, 0, 0.3, 0, 0, 0.3, 0.3], nouns), "tree") == ["tree"]


def stand(top, legs):
    """A blue top on white legs."""
    angles = 2 * np.pi * (np.arange(legs) + 0.5) / legs
    shift = trimesh.transformations.translation_matrix
    posts = [trimesh.creation.box([0.06, 0.6, 0.06], shift([0.35 * np.cos(a), -0.3, 0.35 * np.sin(a)])) for a in angles]
    colors = [(30, 60, 200), *[(245, 245, 245)] * legs]
    parts = [Mesh.painted(x.vertices, x.faces, np.array(color)) for x, color in zip([top, *posts], colors, strict=True)]
    return measure_record("", Mesh.join(parts).normalized().to_arrays())


def test_legs_tops_and_colours_are_measured():
    disc = trimesh.creation.cylinder(0.5, segment=[[0, 0, 0], [0, 0.05, 0]])
    records = {"a": stand(disc, 3), "b": stand(trimesh.creation.box([0.7, 0.05, 1.2]), 4)}
    group = measure_table(records).assign(split="train")
    assert list(group.legs) == [3, 4]
    assert list(adjectives.outlines(group).idxmax(axis=1)) == ["round", "rectangular"]
    assert list(adjectives.color_shares(group).idxmax(axis=1)) == ["blue", "blue"]
    assert list(adjectives.color_shares(group, "base").idxmax(axis=1)) == ["white", "white"]


def test_proportions_are_measured_against_the_training_objects_alone():
    sides = [[4, 1.5, 2]] * 6 + [[8, 3, 4], [6, 1.5, 2], [3, 1.5, 2], [4, 1, 2], [4, 1.5, 3]] + [[4, 2.5, 2]] * 20
    group = pd.DataFrame({"sides": list(np.array(sides)), "category": "car", "noun": "van", "split": "test"})
    group.loc[:5, "split"] = "train"
    said = [" ".join(row.index[row > 0]) for _, row in adjectives.proportions(group).iterrows()]
    assert said == [""] * 7 + ["long", "short", "low", "wide"] + ["tall"] * 20


def word_rows(*rows):
    return pd.DataFrame(rows, columns=["word", "kind", "score"]).assign(object_id="a")


def test_the_fullest_true_sentence_leads():
    words = word_rows(("desk", "noun", 1), ("with legs", "feature", 1), ("red", "color", 1), ("black", "support", 1))
    found = sorted(candidates(words, None), key=lambda option: -option.score)
    assert found[0].caption == "a red desk with legs"
    assert {option.caption for option in found[1:]} == {"a red desk", "a desk with legs", "a desk"}
    assert candidates(words, ["top", "legs"])[-1].caption == "a desk with a red top and black legs"


def test_the_papers_sentences_have_one_adjective_or_two():
    words = word_rows(("desk", "noun", 1), ("old", "style", 1), ("red", "style", 1))
    assert [option.caption for option in sentences(words)] == ["an old desk", "a red desk", "an old red desk"]


def test_a_correction_replaces_all_of_an_objects_captions(tmp_path):
    words = word_rows(("desk", "noun", 1), ("red", "color", 1))
    vocabulary = word_rows(("red", "color", 1), ("gray", "color", 1), ("with arms", "feature", 1))
    (path := tmp_path / "own.csv").write_text("object_id;caption\na;A grey Victorian couch, with arms\n")
    config = CaptionConfig(per_object=9, withhold=False, corrections=str(path), parts={})
    objects = pd.DataFrame({"object_id": ["a"], "category": "object", "split": "train"})
    table = rerank(shared_siglip(), objects, vocabulary, words, config)
    assert list(table.caption[:2]) == ["A grey Victorian couch, with arms", "a gray sofa with arms"]
    assert {*table.noun} == {"sofa"} and {*table.adjectives.explode().dropna()} == {"gray", "with arms"}
    assert understood("a chair with red legs", ["red"]).adjectives == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,caption\na,a cup", "names its columns"),
        ("object_id,caption\nb,a cup", "line 2: 'b' is not the id of one object"),
        ("object_id,caption\na,a cup", "such as 'x/a.obj'"),
        ("object_id,caption\nx/a.obj,a tall, red cup", "in quotes"),
        ("object_id,caption\nx/a.obj,?", "1 to 40 words"),
    ],
)
def test_a_bad_file_of_labels_is_explained(tmp_path, text, message):
    (path := tmp_path / "own.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_labels(str(path), ["x/a.obj", "y/a.obj"], ("caption",))


def test_a_part_is_said_of_those_that_have_it_and_of_none_if_all_lack_it():
    """The image model is a stand-in that sees arms on the first twenty, through noise, and wheels on none."""
    rng, armed = np.random.default_rng(0), np.arange(40) < 20
    looks = np.stack([np.ones(40), armed + rng.normal(0, 0.15, 40), rng.normal(0, 0.15, 40)], 1)
    cells = np.hstack([np.tile(armed[:, None], 30), rng.random((40, 60)) < 0.5])
    group = pd.DataFrame({"embedding": list(looks), "cells": list(cells), "noun": "chair", "split": "train"})

    def texts(texts):
        rows = [[-2.0 * ("with " in x), 4 * ("arms" in x), "wheels" in x] for x in texts]
        return torch.tensor(rows) * torch.tensor([["without" not in x] for x in texts])

    table = features.parts(SimpleNamespace(scale=1, texts=texts), group, ["arms", "wheels"]) > 0
    assert sorted(table) == ["with arms", "without arms"]
    assert list(table["with arms"]) == list(armed) and list(table["without arms"]) == list(~armed)


def test_a_material_needs_the_mesh_and_a_crafted_thing(monkeypatch):
    def sure_of_wood(_, group, words):
        return pd.DataFrame({word: 0.94 if word == "wooden" else 0.01 for word in words}, group.index)

    monkeypatch.setattr(adjectives, "chances", sure_of_wood)
    rows = [("desk", "brown", 0.5), ("desk", "blue", 0.5), ("desk", "brown", 0), ("van", "brown", 0.5)]
    group = pd.DataFrame(rows, columns=["noun", "colors", "grain"]).assign(split="train", cover=1, marks=0, metalness=0)
    group["colors"] = [1.0 * (np.array(BASIC) == color) for color in group.colors]
    assert list(adjectives.materials(None, group).wooden > 0) == [True, False, False, False]
