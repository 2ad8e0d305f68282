"""PLY and STL files, written here from their specifications."""

import struct

import numpy as np
import pytest
from mesh_facts import BLUE, CORNERS, RED, RED_THEN_BLUE, area, colors, normals, read, star

from taps3d_core.sources.formats.read import MeshError

CODES = {"uchar": "B", "ushort": "H", "int": "i", "float": "f", "double": "d"}
XYZ, RGB, INDICES = "float x,float y,float z", "uchar red,uchar green,uchar blue", "list uchar int vertex_indices"
every_form = pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])


def ply(form, comment="made here", end="\n", **elements):
    """Each element is its properties, with commas between them, and its rows."""
    header, body = ["ply", f"format {form} 1.0", f"comment {comment}"], b""
    for name, (properties, rows) in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {item}" for item in properties.split(","))]
        for row in rows:
            codes, values = ">" if "big" in form else "<", []
            for (*kinds, _), value in zip(map(str.split, properties.split(",")), row, strict=True):
                codes += CODES[kinds[1]] + CODES[kinds[2]] * len(value) if kinds[0] == "list" else CODES[kinds[0]]
                values += [len(value), *value] if kinds[0] == "list" else [value]
            body += (" ".join(map(str, values)) + end).encode() if form == "ascii" else struct.pack(codes, *values)
    return end.join([*header, "end_header", ""]).encode() + body


@every_form
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_mixed_concave_polygons_keep_their_areas_and_colours(tmp_path, form, end):
    rng, points, faces, areas = np.random.default_rng(0), [], [], []
    for number, count in enumerate([4, 3, 5, 4, 9, 4, 17]):
        outline, size = star(rng, count)
        faces.append([number, range(len(points), len(points) + count), 0, 0])
        points, areas = points + [[x, y, 0] for x, y in outline], [*areas, size]
    face = (f"uchar red,{INDICES},uchar green,uchar blue", faces)
    mesh = read(tmp_path / "a.ply", ply(form, end=end, camera=("double k", [[7]]), vertex=(XYZ, points), face=face))
    np.testing.assert_allclose(np.bincount(mesh.tint[:, 0, 0], np.abs(normals(mesh)[:, 2])), areas, rtol=1e-5)


@every_form
@pytest.mark.parametrize(("kind", "full"), [("uchar", 255), ("ushort", 65535), ("float", 1)])
@pytest.mark.parametrize(("comment", "color"), [("none", [0, 255, 0]), ("TextureFile my t.png", BLUE)])
def test_colours_beside_uvs(tmp_path, form, kind, full, comment, color):
    (tmp_path / "my t.png").write_bytes(RED_THEN_BLUE)
    vertex = (
        f"{XYZ},float s,float t,{RGB.replace('uchar', kind)}",
        [[*point, 0.75, 0.5, 0, full, 0] for point in CORNERS],
    )
    assert colors(read(tmp_path / "a.ply", ply(form, comment, vertex=vertex, face=(INDICES, [[[0, 1, 2]]])))) == [color]


@every_form
def test_faces_with_a_texture_a_missing_one_and_none(tmp_path, form):
    (tmp_path / "t.png").write_bytes(RED_THEN_BLUE)
    rows = [[[0, 1, 2], uv, number, 0, 255, 0] for uv, number in (([0.25] * 6, 1), ([0.25] * 6, 0), ([], 1))]
    face = (f"{INDICES},list uchar float texcoord,int texnumber,{RGB}", rows)
    content = ply(form, "TextureFile gone.png\ncomment TextureFile t.png", vertex=(XYZ, CORNERS), face=face)
    assert colors(read(tmp_path / "a.ply", content, "gone.png")) == [RED, [0, 255, 0], [0, 255, 0]]


@every_form
def test_strips_and_a_file_cut_short(tmp_path, form):
    strips = ("list int int vertex_indices", [[[0, 1, 2, 3, -1, 0, 1, 2]]])
    content = ply(form, vertex=(XYZ, [*CORNERS, [1, 1, 0]]), tristrips=strips)
    assert normals(read(tmp_path / "a.ply", content))[:, 2].tolist() == [0.5] * 3
    with pytest.raises(MeshError, match="ends before"):
        read(tmp_path / "a.ply", content[:-4])


def test_text_rows_longer_than_the_header_says(tmp_path):
    content = ply("ascii", vertex=(XYZ, CORNERS), face=(INDICES, [[[0, 1, 2]]] * 2)).replace(b"1 2\n", b"1 2 1 1\n")
    assert area(read(tmp_path / "a.ply", content, "more numbers")) == 1


@pytest.mark.parametrize(
    ("header", "count", "packed", "color"),
    [
        (b"solid, but binary", 1, 0, [204] * 3),
        (b"", 0, 0x8000 + 31, [0, 0, 255]),
        (b"COLOR=\1\2\3\4", 1, 31, [255, 0, 0]),
        (b"COLOR=\1\2\3\4", 1, 0x8000, [1, 2, 3]),
    ],
)
def test_binary_stl(tmp_path, header, count, packed, color):
    mesh = read(
        tmp_path / "a.stl", header.ljust(80) + struct.pack("<I12fH", count, 0, 0, 1, *np.ravel(CORNERS), packed)
    )
    assert (area(mesh), colors(mesh)) == (0.5, [color])


def test_text_stl(tmp_path):
    solid = "SOLID vertex\nfacet normal 0 0 1\nouter  loop\n"
    solid += "vertex 0 0 0\nVERTEX 1,5 0 0\nvertex 0 2 0\nendloop\nendfacet\nendsolid\n"
    assert area(read(tmp_path / "a.stl", solid * 2)) == 3
    with pytest.raises(MeshError, match="incomplete"):
        read(tmp_path / "a.stl", solid + solid[:50].replace("  ", " "))
