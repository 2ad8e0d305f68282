"""glTF files, written here from the specification."""

import json
from base64 import b64encode
from pathlib import Path

import DracoPy
import numpy as np
import pytest
import trimesh
from mesh_facts import BLUE, CORNERS, RED, area, colors, normals, png, read

from taps3d_core.geometry.mesh import MATTE
from taps3d_core.sources.formats import draco
from taps3d_core.sources.formats.read import MeshError

TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
LINEAR_RED = [0.5776, 0.007, 0.007]
REPEAT, CLAMP, MIRROR, NEAREST, SMOOTH = 10497, 33071, 33648, 9728, 9729


class Gltf(dict):
    """A file with one primitive, at one node."""

    def __init__(self, positions=CORNERS, **attributes):
        super().__init__(asset={"version": "2.0"}, buffers=[], bufferViews=[], accessors=[], images=[], textures=[])
        self.node = {"mesh": 0}
        self.primitive = {"attributes": {k: self.add(v) for k, v in ({"POSITION": positions} | attributes).items()}}
        self.update(nodes=[self.node], meshes=[{"primitives": [self.primitive]}])

    def view(self, data, **more):
        self["buffers"].append({"uri": "data:;base64," + b64encode(data).decode(), "byteLength": len(data)})
        self["bufferViews"].append({"buffer": len(self["buffers"]) - 1, "byteLength": len(data), **more})
        return len(self["bufferViews"]) - 1

    def add(self, values, kind="f4", **more):
        """An accessor, between bytes that are not its own."""
        values = np.array(values, kind).reshape(len(values), -1)
        rows = np.pad(values.view("u1"), ((0, 0), (4, 4)), constant_values=99)
        view, shape = self.view(rows.tobytes(), byteStride=rows.shape[1]), {1: "SCALAR", 16: "MAT4"}
        accessor = {"bufferView": view, "byteOffset": 4, "componentType": TYPES[kind], "count": len(values)}
        self["accessors"].append(accessor | {"type": shape.get(values.shape[1], f"VEC{values.shape[1]}"), **more})
        return len(self["accessors"]) - 1

    def texture(self, pixels, **more):
        self["images"].append({"bufferView": self.view(png(pixels))})
        self["textures"].append({"source": len(self["images"]) - 1, **more})
        return {"index": len(self["textures"]) - 1}

    def paint(self, **material):
        self["materials"], self.primitive["material"] = [material], 0
        return self

    def read(self, folder, warning=None):
        return read(folder / "a.gltf", json.dumps(self), warning)


@pytest.mark.parametrize("kind", ["i1", "u1", "i2", "u2"])
@pytest.mark.parametrize("normalized", [False, True])
def test_quantized_positions(tmp_path, kind, normalized):
    gltf, (low, high) = Gltf(), (np.iinfo(kind).min, np.iinfo(kind).max)
    gltf.primitive["attributes"]["POSITION"] = gltf.add(
        [[low, 0, 0], [high, 0, 0], [0, high, 0]], kind, normalized=normalized
    )
    expected = [[-(low < 0), 0, 0], [1, 1, 0]] if normalized else [[low, 0, 0], [high, high, 0]]
    np.testing.assert_allclose(gltf.read(tmp_path).bounds, expected)


@pytest.mark.parametrize("has_view", [False, True])
def test_sparse_accessors(tmp_path, has_view):
    gltf = Gltf()
    gltf["accessors"][0]["sparse"] = {
        "count": 2,
        "indices": {"bufferView": gltf.view(bytes([1, 2])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.array([[2, 0, 0], [0, 3, 0]], "f4").tobytes())},
    }
    if not has_view:
        del gltf["accessors"][0]["bufferView"]
    assert area(gltf.read(tmp_path)) == 3


@pytest.mark.parametrize(
    ("mode", "indices"), [(4, [0, 1, 2, 2, 1, 3, 2, 3, 4]), (5, [0, 1, 2, 3, 4]), (6, [0, 1, 3, 4, 2])]
)
def test_primitive_modes_face_one_way(tmp_path, mode, indices):
    gltf = Gltf([*CORNERS, [1, 1, 0], [0.5, 2, 0]])
    gltf.primitive.update(mode=mode, indices=gltf.add(indices, "u1"))
    gltf["meshes"][0]["primitives"].append({"mode": 1, "attributes": {"POSITION": gltf.add([[9, 9, 9], [8, 8, 8]])}})
    mesh = gltf.read(tmp_path)
    assert normals(mesh)[:, 2].sum() == area(mesh) == 1.5


def sampled(pixels, uv, wraps, mode):
    """A texture's colour at one point, as OpenGL defines it."""

    def texel(*cell):
        column, row = (
            {REPEAT: n % size, CLAMP: min(max(n, 0), size - 1), MIRROR: min(n % (2 * size), ~n % (2 * size))}[wrap]
            for n, size, wrap in zip(map(int, cell), pixels.shape[1::-1], wraps, strict=True)
        )
        return pixels[row, column]

    point = uv * pixels.shape[1::-1]
    if mode == NEAREST:
        return texel(*np.floor(point))
    (x, y), (s, t) = np.divmod(point - 0.5, 1)
    return sum(texel(x + i, y + j) * abs(1 - i - s) * abs(1 - j - t) for i in (0, 1) for j in (0, 1))


@pytest.mark.parametrize("mode", [NEAREST, SMOOTH])
@pytest.mark.parametrize("wraps", [(REPEAT, REPEAT), (CLAMP, MIRROR), (MIRROR, CLAMP), (CLAMP, REPEAT)])
def test_samplers_transforms_and_uv_sets(tmp_path, wraps, mode):
    rng = np.random.default_rng(0)
    pixels, weights = rng.integers(256, size=(3, 4, 3)), rng.dirichlet([1, 1, 1], 300)
    uv = rng.uniform(-2, 3, (300, 1, 2)) + rng.normal(size=(300, 3, 2)) * rng.choice([0, 0.1, 1], (300, 1, 1))
    gltf = Gltf(CORNERS * 300, TEXCOORD_0=np.zeros((900, 2)), TEXCOORD_1=uv.reshape(-1, 2))
    gltf["samplers"] = [{"magFilter": mode, "wrapS": wraps[0], "wrapT": wraps[1]}]
    moved = {"KHR_texture_transform": {"offset": [0.1, 0.2], "scale": [2, 0.5], "rotation": np.pi / 2, "texCoord": 1}}
    gltf.paint(pbrMetallicRoughness={"baseColorTexture": gltf.texture(pixels, sampler=0) | {"extensions": moved}})
    u, v = np.einsum("fc,fci->if", weights, uv)
    expected = [sampled(pixels, point, wraps, mode) for point in np.stack([0.1 + 0.5 * v, 0.2 - 2 * u], 1)]
    wrong = np.abs(np.subtract(colors(gltf.read(tmp_path), weights), expected)).max(1) > 1
    assert wrong.mean() <= (0.12 if mode == NEAREST else 0)  # a sixteenth of a texel is still blended, on each axis


def test_a_palette_is_exact_at_the_rim_of_a_texel(tmp_path):
    gltf = Gltf(TEXCOORD_0=[[0.5, 0]] * 3)
    gltf["samplers"] = [{"magFilter": NEAREST}]
    gltf.paint(pbrMetallicRoughness={"baseColorTexture": gltf.texture([[RED, BLUE], [RED, RED]], sampler=0)})
    assert colors(gltf.read(tmp_path)) == [BLUE]


def test_a_nodes_morph_weights_come_before_its_meshs(tmp_path):
    gltf = Gltf()
    gltf.primitive["targets"] = [{"POSITION": gltf.add([[0, 0, 0], [0, 0, 0], [0, 4, 0]])}]
    gltf["meshes"][0]["weights"] = [0.5]
    gltf["nodes"].append({"mesh": 0, "weights": [1]})
    assert normals(gltf.read(tmp_path))[:, 2].tolist() == [1.5, 2.5]


def test_only_its_joints_place_a_skin(tmp_path):
    gltf = Gltf(WEIGHTS_0=[[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0]])
    gltf.primitive["attributes"]["JOINTS_0"] = gltf.add([[0, 1, 0, 0]] * 3, "u1")
    gltf.node.update(skin=0, scale=[9, 9, 9])
    gltf["nodes"] += [{"translation": [0, 0, 1], "children": [2]}, {"translation": [0, 3, 0]}]
    down = np.eye(4)
    down[3, 1] = -1
    gltf["skins"] = [{"joints": [1, 2], "inverseBindMatrices": gltf.add([np.eye(4), down])}]
    assert gltf.read(tmp_path).vertices.tolist() == [[0, 0, 1], [1, 1, 1], [0, 3, 1]]


def test_instances_lie_inside_their_node_and_keep_their_sides(tmp_path):
    gltf = Gltf()
    columns = {
        "TRANSLATION": gltf.add([[0, 0, 0], [0, 0, 1]]),
        "ROTATION": gltf.add([[0, 0, 0, 32767], [0, 0, 32767, 0]], "i2", normalized=True),
        "SCALE": gltf.add([[1, 1, 1], [-3, 1, 1]]),
    }
    gltf.node.update(scale=[1, 1, 2], extensions={"EXT_mesh_gpu_instancing": {"attributes": columns}})
    mesh = gltf.read(tmp_path)
    np.testing.assert_allclose(mesh.bounds, [[0, -1, 0], [3, 1, 2]], atol=1e-9)
    np.testing.assert_allclose(normals(mesh)[:, 2], [0.5, 1.5])


def test_a_mirrored_node_keeps_each_colour_on_its_side():
    mesh = read(Path(__file__).parent / "data/mesh-cases-2/glb-mirrored-two-sided/m.glb")
    assert (colors(mesh), normals(mesh)[:, 2].tolist()) == ([RED, BLUE], [0.5, -0.5])


def test_only_what_the_default_scene_shows_is_read(tmp_path):
    gltf = Gltf()
    gltf["nodes"] += [
        {"mesh": 0, "scale": [2, 2, 2]},
        {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}},
    ]
    gltf.update(scene=1, scenes=[{"nodes": [0]}, {"nodes": [1, 2]}])
    assert area(gltf.read(tmp_path)) == 2


def specular(**values):
    return {"extensions": {"KHR_materials_pbrSpecularGlossiness": values}}


@pytest.mark.parametrize(
    ("material", "color", "finish"),
    [
        ({}, [255] * 3, (1, 1)),
        ({"pbrMetallicRoughness": {"roughnessFactor": 0.3, "metallicFactor": 0}}, [255] * 3, (0.3, 0)),
        ({"extensions": {"KHR_materials_unlit": {}}}, [255] * 3, MATTE),
        ({"emissiveFactor": LINEAR_RED}, RED, MATTE),
        ({"emissiveFactor": LINEAR_RED, "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}}, RED, MATTE),
        ({"emissiveFactor": [0, 0, 1], "pbrMetallicRoughness": {"baseColorFactor": [*LINEAR_RED, 1]}}, RED, (1, 1)),
        (specular(diffuseFactor=[*LINEAR_RED, 1], specularFactor=[0.04] * 3, glossinessFactor=0.8), RED, (0.2, 0)),
        (specular(diffuseFactor=[0, 0, 0, 1], specularFactor=LINEAR_RED), RED, (0, 1)),
    ],
)
def test_materials(tmp_path, material, color, finish):
    mesh = Gltf().paint(**material).read(tmp_path)
    assert colors(mesh) == [color]
    np.testing.assert_allclose(mesh.finish, [finish], atol=1e-5)


def test_the_finish_is_sampled_on_each_face(tmp_path):
    gltf = Gltf(CORNERS * 2, TEXCOORD_0=[[0, 0]] * 6, TEXCOORD_1=[[0.5, 0.2]] * 3 + [[0.5, 0.8]] * 3)
    texture = gltf.texture([[[0, 102, 204]], [[0, 255, 0]]]) | {"texCoord": 1}
    gltf.paint(pbrMetallicRoughness={"roughnessFactor": 0.5, "metallicRoughnessTexture": texture})
    np.testing.assert_allclose(gltf.read(tmp_path).finish, [[0.2, 0.8], [0.5, 0]], atol=1e-6)


def compressed(damage=lambda stream: stream):
    ball, gltf = trimesh.creation.icosphere(2), Gltf(TEXCOORD_0=[[0, 0]] * 3)
    stream = DracoPy.encode(ball.vertices, ball.faces, 16, tex_coord=np.full((len(ball.vertices), 2), 0.75))
    ids = {
        ("POSITION", "TEXCOORD_0")[item["num_components"] == 2]: item["unique_id"]
        for item in DracoPy.decode(stream).attributes
    }
    gltf.primitive["extensions"] = {
        "KHR_draco_mesh_compression": {"bufferView": gltf.view(damage(stream)), "attributes": ids}
    }
    gltf["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    return gltf.paint(pbrMetallicRoughness={"baseColorTexture": gltf.texture([[RED, BLUE]])}), ball


def test_draco(tmp_path):
    gltf, ball = compressed()
    mesh = gltf.read(tmp_path)
    assert area(mesh) == pytest.approx(ball.area, 1e-3) and colors(mesh) == [BLUE] * len(ball.faces)


def test_damaged_draco_and_a_crash_of_its_decoder_are_refusals(tmp_path, monkeypatch):
    with pytest.raises(MeshError, match="Draco data is damaged"):
        compressed(lambda stream: stream[:99])[0].read(tmp_path)
    (tmp_path / "crash.py").write_text("import os; os.abort()")
    monkeypatch.setattr(draco, "__file__", str(tmp_path / "crash.py"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MeshError, match="Draco data is damaged"):
        compressed()[0].read(tmp_path)


def test_an_extension_that_is_not_required_is_passed_over(tmp_path):
    gltf = Gltf()
    gltf["extensionsUsed"] = ["KHR_texture_basisu", "ACME_wobble"]
    assert area(gltf.read(tmp_path)) == 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda gltf: gltf.update(extensionsRequired=["ACME_wobble"]), "requires ACME_wobble"),
        (lambda gltf: gltf.update(asset={"version": "1.0"}), "glTF 1.0"),
        (lambda gltf: gltf.update(scenes=[{"nodes": [0]}], nodes=[{"children": [0]}]), "contains itself"),
        (lambda gltf: gltf["accessors"][0].update(count=6), "past the end"),
        (lambda gltf: gltf["buffers"][0].update(uri="gone.bin"), "gone.bin not found"),
        (lambda gltf: gltf.primitive.update(indices=gltf.add([0, 1, 3], "u2")), "a vertex that the file does not have"),
        (lambda gltf: gltf.primitive.update(material=2), r"materials\[2\]"),
    ],
)
def test_refusals_name_their_cause(tmp_path, change, message):
    change(gltf := Gltf())
    with pytest.raises(MeshError, match=message):
        gltf.read(tmp_path)
