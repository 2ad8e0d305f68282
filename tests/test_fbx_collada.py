"""FBX and COLLADA files, written here."""

import struct
import zlib
from base64 import b64encode

import numpy as np
import pytest
from mesh_facts import BLUE, RED, RED_THEN_BLUE, area, colors, normals, read

from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import MeshError, read_mesh


def as_text(name, values, *children):
    def shown(value):
        if isinstance(value, np.ndarray):
            return f"*{value.size} {{\n a: {','.join(map(str, value))}\n}}"
        return f'"{b64encode(value).decode()}"' if isinstance(value, bytes) else repr(value).replace("'", '"')

    inside = "{\n; a note\n" + "".join(as_text(*child) for child in children) + "}" if children else ""
    return f"{name}: {', '.join(map(shown, values))} {inside}\n"


def as_binary(records, offset, head):
    def packed(value):
        if isinstance(value, np.ndarray):
            data = zlib.compress(value.tobytes())
            return struct.pack("<cIII", b"d" if value.dtype == float else b"l", value.size, 1, len(data)) + data
        if isinstance(value, str | bytes):
            return struct.pack("<cI", b"S" if isinstance(value, str) else b"R", len(value)) + bytes(np.bytes_(value))
        return struct.pack("<cq", b"L", value) if isinstance(value, int) else struct.pack("<cd", b"D", value)

    content = b""
    for name, values, *children in records:
        data = b"".join(map(packed, values))
        start = offset + len(content) + head.size + len(name) + len(data)
        inside = as_binary(children, start, head) if children else b""
        content += head.pack(start + len(inside), len(values), len(data), len(name)) + name.encode() + data + inside
    return content + bytes(head.size)


def properties(given):
    return (
        "Properties70",
        [],
        *(("P", [name, "", "", "A", *np.ravel(value).tolist()]) for name, value in given.items()),
    )


def fbx(form="text", version=7400, settings=None, parent=None, model=None, material=None, image=RED_THEN_BLUE):
    """A concave quad of area 1 with the second material, then a textured triangle of area 2 with the first."""

    def layer(kind, name, mapping, *arrays):
        return (f"LayerElement{kind}", [0], ("Name", [name]), ("MappingInformationType", [mapping]), *arrays)

    geometry = (
        ("Vertices", [np.array([0, 0, 0, 2, 0, 0, 0.5, 0.5, 0, 0, 2, 0])]),
        ("PolygonVertexIndex", [np.array([1, 2, 3, ~0, 0, 1, ~3])]),
        layer("UV", "light", "ByVertice", ("UV", [np.full(8, 0.75)])),
        layer(
            "UV",
            "paint",
            "ByPolygonVertex",
            ("UV", [np.array([0.5, 0, 0, 0])]),
            ("UVIndex", [np.array([1] * 4 + [0] * 3)]),
        ),
        layer("Material", "", "ByPolygon", ("Materials", [np.array([1, 0])])),
    )
    objects = (
        ("Model", [1, "Model::top", "Null"], properties(parent or {})),
        ("Model", [2, "Model::it", "Mesh"], properties(model or {})),
        ("Geometry", [3, "Geometry::", "Mesh"], *geometry),
        ("Material", [4, "Material::a", ""], properties({})),
        ("Material", [5, "Material::b", ""], properties(material or {"DiffuseColor": [0, 1, 0]})),
        (
            "Texture",
            [6, "Texture::", ""],
            ("RelativeFilename", ["maps\\t.png"]),
            properties({"UVSet": "paint", "Scaling": [0.5, 1, 1]}),
        ),
        ("Video", [7, "Video::", "Clip"], ("Content", [image])),
    )
    links = [("C", ["OO", *pair]) for pair in ((1, 0), (2, 1), (3, 2), (4, 2), (5, 2), (7, 6))]
    records = [
        ("FBXHeaderExtension", [], ("FBXVersion", [version])),
        ("GlobalSettings", [], properties(settings or {"UnitScaleFactor": 100})),
        ("Objects", [], *objects),
        ("Connections", [], *links, ("C", ["OP", 6, 4, "DiffuseColor"])),
    ]
    if form == "text":
        return "".join(as_text(*record) for record in records).encode()
    head = struct.Struct("<QQQB" if version >= 7500 else "<IIIB")
    return b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version) + as_binary(records, 27, head)


@pytest.mark.parametrize(("form", "version"), [("text", 7400), ("binary", 7400), ("binary", 7700)])
def test_fbx_polygons_materials_and_textures(tmp_path, form, version):
    mesh = read(tmp_path / "a.fbx", fbx(form, version))
    assert (normals(mesh)[:, 2].tolist(), colors(mesh)) == ([0.5, 0.5, 2], [[0, 255, 0]] * 2 + [RED])
    read(tmp_path / "a.fbx", fbx(form, version, image=b""), "t.png not found")
    (tmp_path / "t.png").write_bytes(RED_THEN_BLUE)
    assert colors(read(tmp_path / "a.fbx"))[2] == RED
    with pytest.raises(MeshError, match="cut short"):
        read(tmp_path / "a.fbx", fbx(form, version)[:-60])


TURNED, WIDE = {"Lcl Rotation": [0, 0, 90]}, {"Lcl Scaling": [3, 1, 1]}


@pytest.mark.parametrize(
    ("changes", "point"),  # where (2, 0, 0) goes
    [
        ({"settings": {"CoordAxis": 1, "UpAxis": 0, "FrontAxisSign": -1}}, [0, 0.02, 0]),
        ({"model": TURNED | {"RotationPivot": [1, 0, 0], "Lcl Translation": [0, 0, 5]}}, [1, 1, 5]),
        ({"model": WIDE | {"ScalingPivot": [1, 0, 0]}}, [4, 0, 0]),
        ({"model": TURNED | {"RotationActive": 1, "PreRotation": [90, 0, 0]}}, [0, 0, 2]),
        ({"model": {"RotationActive": 1, "PostRotation": [0, 0, 90]}}, [0, -2, 0]),
        ({"model": {"RotationActive": 1, "RotationOrder": 5, "Lcl Rotation": [90, 0, 90]}}, [0, 0, 2]),
        (
            {"parent": {"GeometricTranslation": [9, 9, 9]}, "model": TURNED | {"GeometricTranslation": [1, 0, 0]}},
            [0, 3, 0],
        ),
        ({"parent": WIDE, "model": TURNED | {"InheritType": 1}}, [0, 2, 0]),
        ({"parent": WIDE, "model": TURNED | {"InheritType": 0}}, [0, 6, 0]),
        ({"parent": WIDE, "model": {"InheritType": 2, "Lcl Translation": [1, 0, 0]}}, [5, 0, 0]),
    ],
)
def test_fbx_transforms(tmp_path, changes, point):
    np.testing.assert_allclose(read(tmp_path / "a.fbx", fbx(**changes)).vertices[1], point, atol=1e-9)


def test_fbx_opacity_and_old_versions(tmp_path):
    assert area(read(tmp_path / "a.fbx", fbx(material={"Opacity": 0.0}))) == 2
    assert area(read(tmp_path / "a.fbx", fbx(material={"TransparentColor": [1, 1, 1], "TransparencyFactor": 1}))) == 3
    with pytest.raises(MeshError, match=r"FBX 6\.1"):
        read(tmp_path / "a.fbx", fbx(version=6100))


def source(name, values, stride):
    params = '<param name="X"/>' * min(stride, 3)
    accessor = f'<technique_common><accessor source="#{name}s" stride="{stride}">{params}</accessor></technique_common>'
    return f'<source id="{name}"><float_array id="{name}s">{values}</float_array>{accessor}</source>'


INPUTS = '<input semantic="VERTEX" source="#v" offset="0"/>'
TRIANGLE = f'<triangles material="s">{INPUTS}<p>0 1 2</p></triangles>'
BINDING = """<bind_material><technique_common><instance_material symbol="s" target="#m">
<bind_vertex_input semantic="paint" input_set="1"/></instance_material></technique_common></bind_material>"""
USE = f'<instance_geometry url="#g">{BINDING}</instance_geometry>'


def collada(faces=TRIANGLE, nodes=f"<node>{USE}</node>", shader="", asset="", more=""):
    """Its vertices are the corners of a 3 x 3 square, and then those of a 1 x 1 square inside it."""
    return f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema"><asset>{asset}</asset>{more}
<library_images><image id="i"><init_from>file:///C:/art/my%20t.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON><newparam sid="f"><surface><init_from>i</init_from></surface></newparam>
<newparam sid="t"><sampler2D><source>f</source><wrap_s>CLAMP</wrap_s></sampler2D></newparam>
<technique><phong>{shader}</phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>{source("uv", "0.25 0.5 1.25 0.5", 2)}
{source("p", "0 0 0 3 0 0 3 3 0 0 3 0 1 1 0 2 1 0 2 2 0 1 2 0", 3)}
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{faces}</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


@pytest.mark.parametrize(
    ("tag", "lists", "size"),
    [
        ("polylist", "<vcount>4 3</vcount><p>1 4 3 0 4 5 6</p>", 3.5),
        ("polygons", "<p>4 5 6</p><ph><p>0 1 2 3</p><h>7 6 5 4</h></ph>", 8.5),
        ("tristrips", "<p>0 1 3 2</p><p>4 5 6</p>", 9.5),
        ("trifans", "<p>0 1 2 3</p><p>4 5 6</p>", 9.5),
    ],
)
def test_collada_primitives(tmp_path, tag, lists, size):
    mesh = read(tmp_path / "a.dae", collada(f"<{tag}>{INPUTS}{lists}</{tag}><lines>{INPUTS}<p>0 1</p></lines>"))
    assert area(mesh) == normals(mesh)[:, 2].sum() == size


def test_collada_nodes_units_and_axes(tmp_path):
    library = f'<library_nodes><node id="n"><scale>-1 1 1</scale>{USE}</node></library_nodes>'
    nodes = '<node><translate>0 0 1,5</translate><rotate>0 0 1 90</rotate><instance_node url="#n"/></node>'
    mesh = read(
        tmp_path / "a.dae", collada(nodes=nodes, more=library, asset='<unit meter="2"/><up_axis>Z_UP</up_axis>')
    )
    np.testing.assert_allclose(mesh.bounds, [[-6, 3, 0], [0, 3, 6]], atol=1e-9)
    np.testing.assert_allclose(normals(mesh), [[0, 18, 0]], atol=1e-9)
    with pytest.raises(MeshError, match="contains itself"):
        read(tmp_path / "a.dae", collada(nodes='<node id="n"><instance_node url="#n"/></node>'))


@pytest.mark.parametrize(
    ("shader", "color"),
    [
        ("<diffuse><color>0 1 0 1</color></diffuse>", [0, 255, 0]),
        ("<emission><color>0 1 0 1</color></emission>", [0, 255, 0]),
        ('<diffuse><texture texture="t" texcoord="paint"/></diffuse>', BLUE),
        ('<diffuse><texture texture="i" texcoord="paint"/></diffuse>', RED),
        ("<transparent><color>1 1 1 1</color></transparent><transparency><float>0</float></transparency>", [204] * 3),
    ],
)
def test_collada_materials(tmp_path, shader, color):
    (tmp_path / "my t.png").write_bytes(RED_THEN_BLUE)
    sets = "".join(f'<input semantic="TEXCOORD" source="#uv" offset="{n + 1}" set="{n}"/>' for n in (0, 1))
    faces = f'<triangles material="s">{INPUTS}{sets}<p>0 0 1 1 0 1 2 0 1</p></triangles>'
    assert colors(read(tmp_path / "a.dae", collada(faces, shader=shader))) == [color]


def test_a_collada_skin_has_the_shape_that_it_was_bound_in(tmp_path):
    shape = "<bind_shape_matrix>1 0 0 1 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
    skin = f'<controller id="c"><skin source="#g">{shape}</skin></controller>'
    nodes = '<node><scale>2 2 2</scale><instance_controller url="#c"/></node>'
    assert read(tmp_path / "a.dae", collada(nodes=nodes, more=skin)).bounds.tolist() == [[2, 0, 0], [8, 6, 0]]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.fbx", fbx()), ("b.fbx", fbx("binary")), ("c.dae", collada().encode())],
    ids=["text", "binary", "xml"],
)
def test_a_file_damaged_anywhere_is_read_or_refused(tmp_path, name, content):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(60):
        damaged = bytearray(content)
        damaged[rng.integers(len(content))] = rng.integers(256)
        (tmp_path / name).write_bytes(damaged)
        try:
            mesh, _ = read_mesh(tmp_path / name, Neighbours(tmp_path))
        except MeshError:
            refused += 1
        else:
            assert area(mesh) > 0 and np.isfinite(colors(mesh)).all()
    assert 0 < refused < 60
