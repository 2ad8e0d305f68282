"""`taps3d caption`."""

import pandas as pd
import pytest
import trimesh

from taps3d_core.app.cli import main
from taps3d_core.captioning import write_captions
from taps3d_core.sources.builtin.catalog import build


def save(category, index, color, path):
    mesh = build(category, index, 0)[0]
    trimesh.Trimesh(mesh.vertices, mesh.faces, face_colors=color).export(path)


def test_an_unsorted_folder_gets_its_things_and_colours(tmp_path, capsys):
    save("chair", 0, [200, 20, 20], tmp_path / "é, one.ply")
    save("car", 0, [20, 40, 200], tmp_path / "two.ply")
    (tmp_path / "broken.glb").write_text("?")
    main(["caption", str(tmp_path), "--out", str(out := tmp_path / "out.parquet"), "--per-object", "5"])
    assert "broken.glb" in capsys.readouterr().err
    table = pd.read_parquet(out)
    chair, other = (table[table.object_id == name].iloc[0] for name in ("é, one.ply", "two.ply"))
    assert len(table) == 10
    assert (
        chair.noun == "chair"
        and "red" in chair.adjectives
        and other.noun in ("car", "sedan")
        and "blue" in other.adjectives
    )
    for name in ("out.csv", "out.jsonl"):
        write_captions(table, tmp_path / name)
    sheet, lines = pd.read_csv(tmp_path / "out.csv"), pd.read_json(tmp_path / "out.jsonl", lines=True)
    assert list(sheet.object_id) == list(lines.object_id) == list(table.object_id)
    assert list(sheet.adjectives.str.split(";")) == list(lines.adjectives) == list(map(list, table.adjectives))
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
