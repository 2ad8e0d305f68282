"""COLLADA 1.4 and 1.5: the meshes as they were modelled, placed by their nodes, in metres and with Y up."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import unit
from taps3d_core.sources.formats.collada_data import Document, values
from taps3d_core.sources.formats.collada_materials import collada_material
from taps3d_core.sources.formats.materials import UNPAINTED
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.parts import Part, affine, walk
from taps3d_core.sources.formats.polygons import check_indices, fans, strips, triangulated, with_holes

TO_Y_UP = {"X_UP": [[0, -1, 0], [1, 0, 0], [0, 0, 1]], "Z_UP": [[1, 0, 0], [0, 0, 1], [0, -1, 0]]}
SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")


def read_collada(file: ModelFile) -> Iterator[Part]:
    document = Document(file)
    root, chosen = document.root, document.root.find("scene/instance_visual_scene")
    scene = root.find(".//visual_scene") if chosen is None else document.target(chosen, "visual_scene")
    size = root.find("asset/unit[@meter]")
    metres = 1 if size is None else float(size.attrib["meter"].replace(",", ".")) or 1
    start = affine(np.array(TO_Y_UP.get(root.findtext("asset/up_axis", "").strip(), np.eye(3))) * metres)

    def children(node: Element) -> list[Element]:
        return node.findall("node") + [document.target(use, "node") for use in node.findall("instance_node")]

    nodes = walk([] if scene is None else [scene], start, children, lambda node, pose: pose @ _matrix(node))
    material, parts = (
        cache(lambda item, sets: collada_material(document, item, dict(sets))),
        cache(lambda mesh: list(_parts(document, mesh))),
    )
    for node, pose in nodes:
        for use in node.findall("instance_geometry") + node.findall("instance_controller"):
            source, placed = document.target(use, use.tag.removeprefix("instance_")), pose
            for _ in range(2):  # a skin may be over a morph
                if source.tag == "controller":
                    if len(shape := values(source.find("skin/bind_shape_matrix"))):
                        placed = placed @ shape.reshape(4, 4)
                    source = document.target(source.findall("*[@source]")[0], "geometry", "controller", key="source")
            if (mesh := source.find("mesh")) is None:
                file.warnings.append("free-form surfaces are left out")
                continue
            bound = {binding.get("symbol"): binding for binding in use.iter("instance_material")}
            for symbol, part in parts(mesh):
                paint, binding = UNPAINTED, bound.get(symbol, Element("", target=symbol or ""))
                if (item := document.find(binding.get("target", ""), "material")) is not None:
                    paint = material(item, tuple((link.get("semantic"), link.get("input_set")) for link in binding))
                elif symbol in bound:
                    file.warnings.append(f"material {binding.get('target')} not found")
                tint = part.tint if paint.color.is_plain else None  # beside an image they are mostly masks
                yield replace(part, materials=[paint], tint=tint, poses=placed[None])


def _matrix(node: Element) -> np.ndarray:
    matrix = np.eye(4)
    for step in node:
        if step.tag == "matrix":
            matrix = matrix @ values(step).reshape(4, 4)
        elif step.tag == "translate":
            matrix = matrix @ affine(move=values(step))
        elif step.tag == "scale":
            matrix = matrix @ affine(np.diag(values(step)))
        elif step.tag == "rotate":
            axis, degrees = np.split(values(step), [3])
            matrix = matrix @ affine(Rotation.from_rotvec(unit(axis) * degrees, degrees=True).as_matrix())
        elif step.tag == "lookat":
            eye, target, up = values(step).reshape(3, 3)
            back = unit(eye - target)
            right = unit(np.cross(up, back))
            matrix = matrix @ affine(np.stack([right, np.cross(back, right), back], 1), eye)
        elif step.tag == "skew":
            raise ValueError("a node is skewed, which is not supported: export the file with baked matrices")
    return matrix


def _parts(document: Document, mesh: Element) -> Iterator[tuple[str | None, Part]]:
    """Each group of faces, with the symbol of its material."""
    for group in mesh:
        lists = [values(item, int) for item in group.findall("p")]
        if group.tag not in SURFACES or not (any(map(len, lists)) or group.findall("ph")):
            continue
        inputs = [(item, int(item.get("offset", 0))) for item in group.findall("input")]
        width, shared = max(offset for _, offset in inputs) + 1, mesh.findall("vertices/input")
        inputs += [(item, offset) for use, offset in inputs if use.get("semantic") == "VERTEX" for item in shared]
        holed = [[values(ring, int) for ring in polygon] for polygon in group.findall("ph")]
        rows = np.concatenate(lists + [ring for rings in holed for ring in rings]).reshape(-1, width)
        columns = {
            semantic: [
                (item.get("set"), document.source(item), rows[:, offset])
                for item, offset in inputs
                if item.get("semantic") == semantic
            ]
            for semantic in ("POSITION", "TEXCOORD", "COLOR")
        }
        _, vertices, corners = columns["POSITION"][0]
        vertices, sizes = np.ascontiguousarray(vertices[:, :3]), np.array([len(item) // width for item in lists], int)
        check_indices(corners, len(vertices))
        if group.tag == "triangles":
            sizes = np.full(len(rows) // 3, 3)
        elif group.tag == "polylist":
            sizes = values(group.find("vcount"), int)
        cut = {"tristrips": strips, "trifans": fans}.get(group.tag)
        triangles, first = [(cut(sizes) if cut else triangulated(vertices, corners, sizes))[0]], sizes.sum()
        for rings in holed:
            counts = [len(ring) // width for ring in rings]
            triangles.append(first + with_holes(vertices[corners[first : first + sum(counts)]], counts))
            first += sum(counts)
        used = np.concatenate(triangles)
        uv = {name: _at(table[:, :2], indices[used], np.nan) for name, table, indices in columns["TEXCOORD"]}
        tints = [to_bytes(_at(table[:, :3], indices[used], 1)) for _, table, indices in columns["COLOR"]]
        yield group.get("material"), Part(vertices, corners[used], uv=uv, tint=next(iter(tints), None))


def _at(table: np.ndarray, indices: np.ndarray, missing: float) -> np.ndarray:
    return np.pad(table, ((0, 1), (0, 0)), constant_values=missing).take(indices.clip(-1, len(table)), 0)
