"""OBJ and MTL files as their tools write them, and what is left out of any file."""

import numpy as np
import pytest
import trimesh
from mesh_facts import BLUE, RED, RED_THEN_BLUE, area, colors, normals, png, read, star
from scipy.spatial.transform import Rotation

from taps3d_core.geometry.mesh import MATTE
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import MeshError, read_mesh

POINTS = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.25 0.5\n"
FACE = "f 1/1 2/1 3/1\n"


def painted(folder, library, uses=b"usemtl a\nf 1/1 2/1 3/1", warning=None):
    (folder / "t.png").write_bytes(RED_THEN_BLUE)
    (folder / "m.mtl").write_bytes(library if isinstance(library, bytes) else f"newmtl a\n{library}".encode())
    return read(folder / "a.obj", f"mtllib m.mtl\n{POINTS}".encode() + uses, warning)


@pytest.mark.parametrize(
    "text",
    [
        "v 0 0 0\nv 1.5 \\\n0 \\ \r\n 0\nv 0 2 0\nf 1 \\\n2 3",
        "# from C:\\models\\\nv 0 0 0\nv 1.5 0 0 # a note\nv 0 2 0#another\nf 1 2 3 # 4",
        "V 0 0 0\n  v\t+1.5 0. .0\n\tV 0 2E0 0\nF 1 2 3",
        "v 0 0 0 1\nv 1.5 0 0 0.5\nv 0 2 0\nvt 0\nvt 0 0 0\nvp 7 7 7\nf 1/1/ 2// 3/2\nf 1 2",
        "v 0,0 0,0 0,0\rv 1,5 0 0\rv 0 0,2e1 0\rf 1 2 3",
        "v 0, 0, 0\nv 1.5, 0, 0\nv 0, 2, 0\nf 1 2 3\0\0",
        "v 0 0 0\nv 1.5 0 0\nv 0 2 0\nvt -1.#IND 1.#QNAN\nvn nan nan nan\nf -3/1 -2/1 -1/1\nv 9 9 9",
        "v 0 0 0\nv 1.5 0 0\nv 0 2 0\nf 1 2 3".encode("utf-16"),
    ],
)
def test_ways_to_write_one_triangle(tmp_path, text):
    mesh = read(tmp_path / "a.obj", text)
    assert mesh.vertices[mesh.faces].tolist() == [[[0, 0, 0], [1.5, 0, 0], [0, 2, 0]]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("v 1,000.5 0 0", "comma"),
        ("v 1,2,3", "comma"),
        ("v 1 2 3x", "3x"),
        ("v 1 2", "finite"),
        ("v 1 1 -1.#IND", "finite"),
    ],
)
def test_a_number_is_never_cut_short(tmp_path, line, message):
    with pytest.raises(MeshError, match=message):
        read(tmp_path / "a.obj", f"{POINTS}{line}\nf 1 2 4")


@pytest.mark.parametrize("seed", range(4))
def test_concave_polygons_keep_their_area_and_side(tmp_path, seed):
    rng, text, total = np.random.default_rng(seed), "", 0
    turn = Rotation.random(rng=rng).as_matrix()
    for count in [4] * 60 + [*range(5, 40)]:
        points, size = star(rng, count)
        text += "".join(f"v {x} {y} {z}\n" for x, y, z in points @ turn[:2])
        text, total = text + f"f {' '.join(map(str, range(-count, 0)))}\n", total + size
    mesh = read(tmp_path / "a.obj", text)
    assert [area(mesh), normals(mesh).sum(0) @ turn[2]] == pytest.approx([total, total])


@pytest.mark.parametrize(
    ("library", "color"),
    [
        ("KD 0 1 0", [0, 255, 0]),
        ("Kd 0,2", [51] * 3),
        ("Kd 0 \\\n 1 0 # green", [0, 255, 0]),
        ("Ns 3", [204] * 3),
        ("Kd 0 0 0\nKe 0 1 0", [0, 255, 0]),
        ("Kd 0 0 0\nmap_Ke t.png", RED),
        ("MAP_KD t.png", RED),
        ("map_Kd -s 3 t.png", BLUE),
        ("map_Kd -blendu off -o -0,5 0 -bm 1 t.png", BLUE),
        ("map_Kd -o 1 0 0 -clamp on t.png", BLUE),
        ("map_Kd -mm 0 0.5 t.png", [100, 10, 10]),
        ("map_Kd t.png\nmap_d t.png", RED),
    ],
)
def test_material_statements(tmp_path, library, color):
    assert colors(painted(tmp_path, library)) == [color]


@pytest.mark.parametrize(
    ("library", "finish"),
    [
        ("Kd 1 0 0", MATTE),
        ("Ks 0 0 0\nNs 30", MATTE),
        ("Ks 1 1 1\nNs 30", (0.5, 0)),
        ("Ks 1 1 1\nNs 30\nPr 0\nPm 1", (0, 1)),
        ("map_Pr t.png\nPm 0.5", (20 / 255, 0.5)),
    ],
)
def test_finish(tmp_path, library, finish):
    np.testing.assert_allclose(painted(tmp_path, library).finish, [finish], atol=1e-6)


@pytest.mark.parametrize(
    "names", [(b"oak dark", b"oak light"), (b"Material #1", b"Material #2"), (b"\xe9", b"\xe8"), (b"a", b"A")]
)
def test_materials_with_like_names_stay_apart(tmp_path, names):
    uses = b"".join(b"usemtl %s\n%s" % (name, FACE.encode()) for name in names)
    assert colors(painted(tmp_path, b"newmtl %s\nKd 1\nnewmtl %s\nKd 0" % names, uses)) == [[255] * 3, [0] * 3]


@pytest.mark.parametrize(("name", "encoding"), [("ébène", "cp1252"), ("дуб", "cp1251"), ("木目", "cp932")])
def test_a_texture_named_in_an_old_code_page(tmp_path, name, encoding):
    library = f"newmtl a\nmap_Kd {name}.png".encode(encoding)
    painted(tmp_path, library, warning="\\udc")  # printable, though the file is missing
    (tmp_path / f"{name}.png").write_bytes(png([[BLUE]]))
    assert colors(painted(tmp_path, library)) == [BLUE]


def test_a_bent_polygon_loses_no_corner(tmp_path):
    assert len(read(tmp_path / "a.obj", "v 0 0 2\nv 2 0 2\nv 2 0 0\nv 0 0 0\nv 1 1 0\nf 1 2 3 4 5").vertices) == 5


def test_what_is_unclear_about_materials_is_said(tmp_path):
    assert colors(painted(tmp_path, "Kd 1\nnewmtl b\nKd 0", FACE.encode(), "no usemtl")) == [[255] * 3]
    assert colors(painted(tmp_path, b"newmtl b\nKd 0", warning="material a not found")) == [[204] * 3]
    assert colors(painted(tmp_path, "Kd spectral oak.rfl", warning="not understood")) == [[204] * 3]


def test_a_renamed_library_and_textures_beside_the_models_folder(tmp_path):
    for name in ("source", "Textures"):
        (tmp_path / name).mkdir()
    (tmp_path / "Textures/t.png").write_bytes(RED_THEN_BLUE)
    (tmp_path / "source/new.mtl").write_text("newmtl a\nmap_Kd t.png")
    (tmp_path / "source/new.obj").write_text(f"mtllib old.mtl\n{POINTS}usemtl a\n{FACE}")
    mesh, warnings = read_mesh(tmp_path / "source/new.obj", Neighbours(tmp_path))
    assert (colors(mesh), warnings) == ([RED], ["material file old.mtl not found"])


def test_a_texture_that_memory_cannot_hold_is_a_refusal(tmp_path, monkeypatch):
    monkeypatch.setattr("PIL.Image.Image.convert", lambda *_: np.empty(2**60, np.uint8))
    with pytest.raises(MeshError, match="not enough memory"):
        painted(tmp_path, "map_Kd t.png")


@pytest.mark.parametrize(
    ("stray", "top"),
    [
        ("v 900 0 0\nf 1 2 4", 1),
        ("v 900 0.1 0.7\nv 900.3333 1.1 0.7\nv 901 3.1 0.7\nf 4 5 6", 1),
        ("v 900 0 0\nv 900.0000001 0 0\nv 900 0.0000001 0\nf 4 5 6", 1),
        ("v 9 0 0\nv 1 0.005 0\nf 2 4 5", 9),  # thin, but a surface
    ],
)
def test_lines_and_points_do_not_set_the_bounds(tmp_path, stray, top):
    assert read(tmp_path / "a.obj", POINTS + FACE + stray).bounds[1, 0] == top


@pytest.mark.parametrize("up", [1, 2])
@pytest.mark.parametrize(("width", "thickness", "warning"), [(40, 0, "ground"), (40, 0.2, "ground"), (3, 0.2, None)])
def test_a_model_that_its_ground_dwarfs_is_named(tmp_path, up, width, thickness, warning):
    ground = trimesh.creation.box(np.where(np.arange(3) == up, thickness, width)).subdivide()
    ball = trimesh.creation.icosphere(1, 0.5).apply_translation(np.eye(3)[up] * 0.6)
    assert np.ptp(read(tmp_path / "a.obj", (ground + ball).export(file_type="obj"), warning).bounds) == width
