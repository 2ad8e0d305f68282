"""Meshes as people really bring them: transparent, huge, far away, copied, and at random."""

import json
import struct
import unicodedata
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image
from test_meshing import extract
from test_reading import TRIANGLE, settings
from trimesh.visual.material import PBRMaterial

from taps3d_core.app.inspection import inspect_path
from taps3d_core.export.atlas import unwrap
from taps3d_core.export.formats import export
from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.scanner import scan
from taps3d_core.reports.overview import overview
from taps3d_core.runtime.tables import Shards
from taps3d_core.sources.archive import unpacked
from taps3d_core.sources.collection import prepare
from taps3d_core.sources.formats import limits
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import MeshError, read_mesh
from taps3d_core.sources.splits import require_enough, split_of

QUAD = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 3 0\nvt 3 3\nvt 0 3\nusemtl a\nf 1/1 2/2 3/3 4/4\n"


def stencil():
    """Red, with a clear green quarter."""
    pixels = np.full((16, 16, 4), [255, 0, 0, 255], np.uint8)
    pixels[4:12, 2:10] = 0, 255, 0, 0
    return Image.fromarray(pixels)


def textured_quad(path, **material):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    visual = trimesh.visual.TextureVisuals(corners, PBRMaterial(baseColorTexture=stencil(), **material))
    trimesh.Trimesh(np.pad(corners, ((0, 0), (0, 1))), [[0, 1, 2], [0, 2, 3]], visual=visual).export(path)


@pytest.mark.parametrize(
    ("material", "area"),
    [
        ("map_Kd s.png", 0.75),
        ("Kd 1 0 0\nmap_d s.png", 0.75),
        ("Kd 1 0 0\nmap_d gray.png", 0.75),
        ("Kd 1 0 0\nd 0.3", 1),
    ],
)
def test_clear_parts_of_an_obj_leave_both_shape_and_colour(tmp_path, material, area):
    (tmp_path / "m.obj").write_text(QUAD)
    (tmp_path / "m.mtl").write_text(f"newmtl a\n{material}\n")
    stencil().save(tmp_path / "s.png")
    stencil().getchannel("A").save(tmp_path / "gray.png")
    [facts] = inspect_path(tmp_path)
    assert facts["area"] == pytest.approx(area, abs=0.02)
    np.testing.assert_allclose(facts["mean_color"], [255, 0, 0], atol=8)


@pytest.mark.parametrize(("mode", "area"), [("OPAQUE", 1), ("BLEND", 0.75), ("MASK", 0.75)])
def test_gltf_alpha_follows_its_mode(tmp_path, mode, area):
    textured_quad(tmp_path / "a.glb", alphaMode=mode)
    [facts] = inspect_path(tmp_path)
    assert facts["area"] == pytest.approx(area, abs=0.02)
    assert facts["mean_color"][1] == pytest.approx(64 if area == 1 else 0, abs=8)


def test_a_wholly_clear_mesh_stays_with_a_warning(tmp_path):
    (tmp_path / "m.obj").write_text(QUAD)
    (tmp_path / "m.mtl").write_text("newmtl a\nKd 0 0 1\nTr 1\n")
    [facts] = inspect_path(tmp_path)
    assert (facts["area"], facts["mean_color"]) == (1, [0, 0, 255]) and "transparent" in facts["warnings"][0]


def test_a_damaged_texture_inside_a_glb_is_reported(tmp_path):
    textured_quad(path := tmp_path / "a.glb")
    path.write_bytes(path.read_bytes().replace(b"\x89PNG", b"junk"))
    assert next(inspect_path(path))["warnings"] == ["a texture is not a readable image"]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "EXT_meshopt_compression"),
        ({"accessors": [{"count": 10**12, "componentType": 5126, "type": "VEC3"}]}, "the limit is 5,000,000"),
    ],
)
def test_gltf_is_refused_from_its_header(tmp_path, header, message):
    text = json.dumps(header).encode()
    (tmp_path / "a.gltf").write_bytes(text)
    (tmp_path / "a.glb").write_bytes(b"glTF" + struct.pack("<III", 2, 20 + len(text), len(text)) + b"JSON" + text)
    assert [message in facts["error"] for facts in inspect_path(tmp_path)] == [True, True]


@pytest.mark.parametrize("what", ["bytes in a file", "triangles", "pixels in a texture"])
def test_limits(tmp_path, monkeypatch, what):
    textured_quad(tmp_path / "a.glb")
    (tmp_path / "m.obj").write_text(QUAD)
    (tmp_path / "m.mtl").write_text("newmtl a\nmap_Kd s.png\n")
    stencil().save(tmp_path / "s.png")
    monkeypatch.setitem(limits.LIMITS, what, 1)
    assert [f"{what}, and the limit is 1" in facts["error"] for facts in inspect_path(tmp_path)] == [True, True]


def test_instances_count_towards_the_limit(tmp_path):
    scene = trimesh.Scene({"ball": trimesh.creation.icosphere(5)})
    for index in range(300):
        scene.graph.update(f"copy {index}", geometry="ball")
    scene.export(tmp_path / "a.glb")
    assert "6,164,480 triangles" in next(inspect_path(tmp_path))["error"]


def test_archives_stay_in_their_folder_and_under_their_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name := f"m/../../../../../../..{tmp_path}/escaped", "x" * 1000)
    with unpacked(tmp_path / "a.zip", "m/", name) as (path, root):
        assert path.resolve().is_relative_to(root.resolve()) and not (tmp_path / "escaped").exists()
    monkeypatch.setitem(limits.LIMITS, "bytes once unpacked", 999)
    with pytest.raises(MeshError, match="1,000 bytes once unpacked"), unpacked(tmp_path / "a.zip", "m/", name):
        pass


def test_accents_as_macos_stores_them_and_one_name_in_two_folders(tmp_path):
    for folder, color in (("a", "red"), ("b", "blue")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "m.obj").write_text(TRIANGLE)
        (tmp_path / folder / "m.mtl").write_text("newmtl a\nmap_Kd Ébène.png\n", "utf-8")
        Image.new("RGB", (2, 2), color).save(tmp_path / folder / unicodedata.normalize("NFD", "ébène.png"))
    assert [facts["mean_color"] for facts in inspect_path(tmp_path)] == [[255, 0, 0], [0, 0, 255]]


def test_copies_share_a_split_and_the_page_shows_every_problem(tmp_path):
    (source := tmp_path / "in").mkdir()
    names = [f"cone{'!' * count}.obj" for count in range(8)]
    assert len({split_of(name) for name in names}) > 1
    for scale, name in enumerate(names):
        trimesh.creation.cone(2**scale, 3 * 2**scale).export(source / name)
    (source / "<b>.obj").write_text(TRIANGLE)
    (source / "library.sh3f").write_text("junk")
    collection = prepare(settings(source), tmp_path / "out")
    assert set(collection.objects.split[1:]) == {split_of("cone.obj")}
    page = overview(collection, Shards(tmp_path / "out")).decode()
    assert all(text in page for text in ("&lt;b&gt;.obj", "m.mtl not found", "not a zip file", "image/jpeg"))
    assert "<b>" not in page
    with pytest.raises(ValueError, match=r"too few: the train split .* needs at least 2"):
        require_enough(collection.objects[:1])


@pytest.mark.parametrize("seed", range(8))
def test_any_way_of_writing_an_obj_reads_the_same(tmp_path, seed):
    rng = np.random.default_rng(seed)
    hull = trimesh.convex.convex_hull(rng.normal(size=(30, 3)))
    scale, end = 10.0 ** rng.integers(-6, 7), rng.choice(["\n", "\r\n"])
    vertices = scale * (hull.vertices + rng.normal(size=3) * 10.0 ** rng.integers(7))
    lines = ["# a comment", *(f"v{rng.choice([' ', '  ', chr(9)])}{x:.17g} {y:.17e} {z:.17g}" for x, y, z in vertices)]
    lines += ["vt 0 0", "vn 0 0 1"]
    for face in hull.faces:
        form, indices = rng.choice(["{}", "{}/1", "{}//1", "{}/1/1"]), face + rng.choice([1, -len(vertices)])
        lines += ["f " + " ".join(map(form.format, indices[:: rng.choice([1, -1])])), rng.choice(["", "s 1", "g part"])]
    (tmp_path / "a.obj").write_bytes(end.join(lines).encode(rng.choice(["utf-8", "utf-8-sig"])))
    mesh = read_mesh(tmp_path / "a.obj", Neighbours(tmp_path))[0].normalized(0.8)
    expected = (hull.vertices - hull.bounds.mean(0)) * 0.8 / hull.extents.max()
    np.testing.assert_allclose(mesh.vertices, expected, atol=1e-5)
    assert {*map(frozenset, mesh.faces)} == {*map(frozenset, hull.faces)}


@pytest.mark.parametrize("seed", range(4))
def test_a_file_damaged_anywhere_is_read_or_refused(tmp_path, seed):
    rng = np.random.default_rng(seed)
    for name in ("a.glb", "a.obj", "a.ply", "a.stl"):
        content = np.frombuffer(bytearray(np.bytes_(trimesh.creation.box().export(file_type=name[2:]))), np.uint8)
        content[rng.integers(len(content), size=3)] = rng.integers(256, size=3)
        (tmp_path / name).write_bytes(content[: rng.choice([len(content), len(content) // 2])].tobytes())
    assert [bool(facts.get("error") or facts["triangles"]) for facts in inspect_path(tmp_path)] == [True] * 4


@pytest.mark.parametrize("seed", range(4))
def test_random_shapes_survive_export(tmp_path, seed):
    rng = np.random.default_rng(seed)
    centres, radii = rng.uniform(-0.2, 0.2, (6, 3)), rng.uniform(0.04, 0.15, 6)
    vertices, faces = extract(lambda points: (radii - np.linalg.norm(points[:, None] - centres, axis=2)).max(1), 48)
    atlas, path = unwrap(vertices, faces, 256), tmp_path / f"é {seed}.{('glb', 'obj')[seed % 2]}"
    export(Mesh.painted(vertices, faces, to_bytes(atlas.points + 0.5)[atlas.texels], atlas.uv), path)
    again, warnings = read_mesh(path, Neighbours(tmp_path))
    np.testing.assert_allclose(again.vertices[again.faces], vertices[faces], atol=1e-6)
    seen = scan(again, 2000, rng)
    assert not warnings and np.abs(seen.colors - (seen.points + 0.5)).max() < 0.04
