import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from taps3d_core.app.inspection import inspect_path
from taps3d_core.app.params import default_params, plain
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.runtime.tables import Shards
from taps3d_core.sources.collection import prepare
from taps3d_core.sources.entry import pose
from taps3d_core.sources.listing import PrepareConfig, list_source
from taps3d_core.sources.splits import split_of

CASES = Path(__file__).parent / "data"
EXPECTED = {
    f"{path.parent.name}/{case}": facts
    for path in sorted(CASES.glob("mesh-cases*/expected.json"))
    for case, facts in json.loads(path.read_text()).items()
} | {"mesh-cases-2/obj-ground-plane": {"area": 10_006, "warning": "ground plane 100 times"}}
TRIANGLE = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.5 0.5\nusemtl a\nf 1/1 2/1 3/1\n"


def settings(source, **changes):
    small = {"source": str(source), "per_category": 1, "max_texture": 64}
    return PrepareConfig(**plain(default_params())["prepare"] | small | changes)


@pytest.mark.parametrize("case", EXPECTED)
def test_faulty_files(case):
    [facts], expected = inspect_path(CASES / case), EXPECTED[case]
    assert ("error" in facts) == ("error" in expected)
    for key, tolerance in (("area", 1e-6), ("bounds", 1e-6), ("mean_color", 8)):
        if key in expected:
            np.testing.assert_allclose(facts[key], expected[key], atol=tolerance)
    if "error" not in expected:
        assert (
            [expected["warning"] in text for text in facts["warnings"]] == [True]
            if "warning" in expected
            else not facts["warnings"]
        )


@pytest.mark.parametrize(
    ("image", "color"),
    [
        (Image.new("L", (2, 2), 90), [90] * 3),
        (Image.new("I;16", (2, 2), 32896), [128] * 3),
        (Image.new("RGB", (2, 2), (0, 0, 255)).convert("P"), [0, 0, 255]),
    ],
)
def test_texture_modes(tmp_path, image, color):
    (tmp_path / "m.obj").write_text(TRIANGLE)
    (tmp_path / "m.mtl").write_text("newmtl a\nmap_Kd my wood.png\n")
    image.save(tmp_path / "my wood.png")
    np.testing.assert_allclose(next(inspect_path(tmp_path))["mean_color"], color, atol=1)


def test_a_mesh_cannot_read_outside_its_collection(tmp_path):
    (tmp_path / "models").mkdir()
    Image.new("RGB", (2, 2), "red").save(tmp_path / "private.png")
    (tmp_path / "models/m.obj").write_text(TRIANGLE)
    (tmp_path / "models/m.mtl").write_text("newmtl a\nKd 0 1 0\nmap_Kd ../private.png\n")
    [facts] = inspect_path(tmp_path / "models")
    assert facts["mean_color"] == [0, 255, 0]
    assert facts["warnings"] == ["texture ../private.png not found"]


def test_a_folder_of_every_format_with_a_bad_file(tmp_path):
    box = trimesh.creation.box([1, 2, 4])
    box.visual.vertex_colors = [0, 0, 255, 255]
    (folder := tmp_path / "in/Office_Chair").mkdir(parents=True)
    for name in ("a.obj", "b.GLB", "c.ply", "d é.stl"):
        box.export(folder / name, name[-3:].lower())
    for name in ("broken.glb", "._a.obj", ".DS_Store"):
        (folder / name).write_bytes(b"junk")
    collection = prepare(settings(tmp_path / "in"), tmp_path / "out")
    assert list(collection.objects.category) == ["office chair"] * 4
    assert [Path(source).name for source in collection.problems.source] == ["broken.glb"]
    for name, arrays in Shards(tmp_path / "out").items():
        mesh = Mesh.from_arrays(arrays)
        np.testing.assert_allclose(mesh.bounds[1] / mesh.bounds[1, 2], [4, 2, 1], rtol=1e-5)  # the front has become +X
        assert name.endswith("stl") or (mesh.tint == [0, 0, 255]).all()


def test_a_flat_folder_is_one_category_and_an_empty_one_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no meshes"):
        list_source(settings(tmp_path))
    (tmp_path / "m.obj").write_text(TRIANGLE)
    assert [entry.category for entry in list_source(settings(tmp_path)).entries] == ["object"]


def test_a_furniture_library_keeps_credit_pose_and_size(tmp_path):
    catalogue = "license=CC-BY \\u00a9\n" + "".join(
        f"id#{n}=x#{n}\nname#{n}={name}\ncategory#{n}=Office\nmodel#{n}=/x/m.obj\ncreator#{n}=Studio\n"
        f"width#{n}=30\ndepth#{n}=20\nheight#{n}=10\nmodelRotation#{n}=1 0 0 0 0 1 0 -1 0\n"
        for n, name in enumerate(["Oak chair", "Lamp"], 1)
    )
    with zipfile.ZipFile(tmp_path / "x.sh3f", "w") as archive:
        archive.writestr("PluginFurnitureCatalog.properties", catalogue)
        archive.writestr("x/m.obj", trimesh.creation.cone(1, 2).export(file_type="obj"))
    [entry] = list_source(settings(tmp_path, categories={"chair": "chair$"})).entries
    assert (entry.category, entry.author, entry.license) == ("chair", "Studio", "CC-BY ©")
    mesh = entry.load().mesh
    np.testing.assert_allclose(np.ptp(mesh.bounds, axis=0), [20, 10, 30], rtol=1e-5)
    assert (mesh.vertices[:, 1] > 5).sum() == 1  # the cone's tip points up


def test_poses_never_mirror():
    np.testing.assert_array_equal(pose("+y", "-z") @ [1, 2, 3], [-3, 2, 1])  # ShapeNet v2 to v1
    assert np.linalg.det(pose("+z", "-y")) == 1
    with pytest.raises(ValueError, match="different"):
        pose("+y", "-y")


def test_splits_are_seven_one_two():
    _, counts = np.unique([split_of(str(n)) for n in range(10_000)], return_counts=True)
    np.testing.assert_allclose(counts / 10_000, [0.2, 0.7, 0.1], atol=0.015)
