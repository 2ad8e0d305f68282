"""glTF 2 and GLB: the default scene, in the pose that it has when no animation plays."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from taps3d_core.geometry.materials import linear_to_srgb, to_bytes
from taps3d_core.sources.formats.gltf_data import DRACO, Document, Json, extension, fractions
from taps3d_core.sources.formats.gltf_materials import gltf_material, opacity
from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.materials import UNPAINTED, Material
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.parts import Part, walk
from taps3d_core.sources.formats.polygons import check_indices, fans, strips
from taps3d_core.sources.formats.transparency import CLEAR

TRIANGLES, STRIP, FAN = 4, 5, 6


def read_gltf(file: ModelFile) -> Iterator[Part]:
    document = Document(file)
    nodes = document.json.setdefault(
        "nodes", [{"mesh": index} for index in range(len(document.json.get("meshes", [])))]
    )
    tops = sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", [])})
    scene = document.item("scenes", document.json.get("scene", 0)) if document.json.get("scenes") else {"nodes": tops}

    def posed(roots: list[int], hidden_too: bool) -> Iterator[tuple[int, np.ndarray]]:
        def shown(indices: list[int]) -> list[int]:
            flags = (extension(document.item("nodes", index), "KHR_node_visibility") for index in indices)
            return [
                index for index, flag in zip(indices, flags, strict=True) if flag.get("visible", True) or hidden_too
            ]

        return walk(
            shown(roots),
            np.eye(4),
            lambda n: shown(nodes[n].get("children", [])),
            lambda n, pose: pose @ _matrices(nodes[n])[0],
        )

    copies, count = defaultdict(list), 0
    for index, pose in posed(scene.get("nodes", []), hidden_too=False):
        if "mesh" in (node := nodes[index]):
            weights = node.get("weights", document.item("meshes", node["mesh"]).get("weights", []))
            columns = extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
            instances = _matrices({name.lower(): document.accessor(column) for name, column in columns.items()})
            check_limit(count := count + len(instances), "nodes")
            copies[node["mesh"], tuple(weights), node.get("skin")].append(pose @ instances)
    material = cache(lambda index: gltf_material(document, document.item("materials", index)))
    joints = dict(posed(tops, hidden_too=True)) if "skins" in document.json else {}
    for (mesh, weights, skin), poses in copies.items():
        skeleton = None if skin is None else _skeleton(document, document.item("skins", skin), joints)
        for primitive in document.item("meshes", mesh)["primitives"]:
            if primitive.get("mode", TRIANGLES) >= TRIANGLES and "POSITION" in primitive["attributes"]:
                yield _part(document, primitive, weights, skeleton, np.concatenate(poses), material)


def _matrices(given: Json) -> np.ndarray:
    """The transforms [N, 4, 4] of a node, or of the columns of its instances."""
    if "matrix" in given:
        return np.reshape(given["matrix"], (1, 4, 4)).transpose(0, 2, 1)
    move, scale = (
        np.reshape(given.get(name, [default] * 3), (-1, 1, 3)) for name, default in (("translation", 0), ("scale", 1))
    )
    turn = (
        Rotation.from_quat(np.array(given["rotation"], float)).as_matrix()
        if np.any(given.get("rotation", 0))
        else np.eye(3)
    )
    linear = turn * scale
    matrices = np.tile(np.eye(4), (max(len(linear), len(move)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, move[:, 0]
    return matrices


def _skeleton(document: Document, skin: Json, poses: dict[int, np.ndarray]) -> np.ndarray:
    """What each joint does to the vertices that follow it [J, 4, 4]."""
    joints = np.array([poses[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" not in skin:
        return joints
    return joints @ document.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)[: len(joints)]


def _skinned(vertices: np.ndarray, joint: np.ndarray, weight: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
    """Vertices [V, 3], each moved by its joints [V, K] with their weights [V, K]."""
    points, moved = np.pad(vertices, ((0, 0), (0, 1)), constant_values=1), np.zeros(vertices.shape)
    for joints, share in zip(np.where(weight > 0, joint, 0).T, weight.T, strict=True):
        moved += share[:, None] * np.einsum("vij,vj->vi", skeleton[joints, :3], points)
    total = weight.sum(1, keepdims=True)
    return np.where(total > 0, moved / total, vertices)


def _part(
    document: Document,
    primitive: Json,
    weights: tuple[float, ...],
    skeleton: np.ndarray | None,
    poses: np.ndarray,
    material: Callable[[int], tuple[Material, bool]],
) -> Part:
    indices, columns = document.primitive(primitive)
    if "COLOR_0" in columns:
        columns["COLOR_0"] = fractions(columns["COLOR_0"])
    for weight, target in zip(weights, primitive.get("targets", []), strict=False):
        for name in target.keys() & columns.keys() if weight else ():
            columns[name], change = columns[name].astype(float), document.accessor(target[name])
            columns[name][:, : change.shape[1]] += weight * change.astype(float)
    vertices, mode = (
        columns["POSITION"][:, :3],
        TRIANGLES if extension(primitive, DRACO) else primitive.get("mode", TRIANGLES),
    )
    indices = np.arange(len(vertices)) if indices is None else indices.astype(int)
    if mode == TRIANGLES:
        faces = indices[: len(indices) // 3 * 3].reshape(-1, 3)
    else:
        faces = indices[{STRIP: strips, FAN: fans}[mode](np.array([len(indices)]))[0]]
    check_indices(faces, min(map(len, columns.values())))
    if skeleton is not None and (sets := [name[7:] for name in columns if name.startswith("JOINTS_")]):
        joint, share = (np.hstack([columns[f"{kind}_{number}"] for number in sets]) for kind in ("JOINTS", "WEIGHTS"))
        vertices = _skinned(vertices, joint.astype(int), share, skeleton)
        poses = np.eye(4)[None]  # only the joints place a skinned mesh
        faces = faces[:, ::-1] if (np.linalg.det(skeleton) < 0).all() else faces
    paint, is_tinted = material(primitive["material"]) if "material" in primitive else (UNPAINTED, True)
    tint, colors = None, columns.get("COLOR_0")
    if colors is not None and colors.shape[1] == 4 and "material" in primitive:
        solid = opacity(colors[faces, 3].max(1), document.item("materials", primitive["material"])) >= CLEAR / 255
        faces = faces[solid] if solid.any() else faces
    if colors is not None and is_tinted:
        tint = to_bytes(linear_to_srgb(colors[:, :3])).take(faces, 0)
    wanted = (paint.color.uv_set, paint.finish.uv_set, "TEXCOORD_0")
    uv = {name: values.take(faces, 0) for name, values in columns.items() if name in wanted}
    return Part(vertices, faces, [paint], None, uv, tint, poses)
