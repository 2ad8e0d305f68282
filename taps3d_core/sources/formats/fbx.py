"""FBX 7: the meshes as they were modelled, placed by their nodes, in metres and with Y up."""

from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.sources.formats.fbx_tree import Record, parsed
from taps3d_core.sources.formats.materials import UNPAINTED, Material, classic_material, phong_roughness, rgba
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.parts import Part, affine, walk
from taps3d_core.sources.formats.polygons import triangulated
from taps3d_core.sources.formats.textures import Texture, Wrap, uv_transform

ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx", "xyz")
WRAPS: tuple[Wrap, Wrap] = ("repeat", "clamp")
# What the physically based materials of 3ds Max and Maya call a property.
COLOR = ("base_color_map", "base_color", "basecolor", "TEX_color_map", "baseColor")
ROUGHNESS, METALNESS = ("roughness", "specularRoughness"), ("metalness", "metallic")


class Pose(NamedTuple):
    """A node's matrix [4, 4], and apart from it the scale [3] that its children may take in other ways."""

    unscaled: np.ndarray
    scale: np.ndarray
    inherited: np.ndarray  # the part of `scale` that came from above

    @property
    def matrix(self) -> np.ndarray:
        return self.unscaled * np.append(self.scale, 1)


class Scene:
    def __init__(self, root: Record) -> None:
        objects = {item.values[0]: item for item in root["Objects"].children if item.values} | {0: root}
        self.videos = root["Objects"].all("Video")
        self._links: dict[Record, list[tuple[Record, str]]] = defaultdict(list)
        for _, child, parent, *slot in (link.values for link in root["Connections"].all("C")):
            if child in objects and parent in objects:
                self._links[objects[parent]].append((objects[child], slot[0].split("|")[-1] if slot else ""))
        self._templates = {
            kind.values[0]: _own(kind["PropertyTemplate"]) for kind in root["Definitions"].all("ObjectType")
        }

    def linked(self, parent: Record, kind: str, slot: str | None = None) -> list[Record]:
        return [child for child, name in self._links[parent] if child.name == kind and slot in (None, name)]

    def properties(self, item: Record) -> dict[str, Any]:
        return self._templates.get(item.name, {}) | _own(item)


def _own(item: Record) -> dict[str, Any]:
    rows = (row.values for row in item["Properties70"].children if len(row.values) > 4)
    return {
        name.split("|")[-1]: np.array(values[:3]) if len(values) > 2 else values[0] for name, _, _, _, *values in rows
    }


def read_fbx(file: ModelFile) -> Iterator[Part]:
    root = parsed(file.path.read_bytes())
    scene, settings = Scene(root), _own(root["GlobalSettings"])
    axes = [
        np.eye(3)[settings.get(f"{name}Axis", default)] * settings.get(f"{name}AxisSign", 1)
        for default, name in enumerate(("Coord", "Up", "Front"))
    ]
    to_metres = affine(
        np.array(axes if np.linalg.det(axes) else np.eye(3)) * (settings.get("UnitScaleFactor") or 1) / 100
    )

    def children(model: Record) -> list[Record]:
        is_levels = model.values[2:] == ["LodGroup"]  # the same thing at falling levels of detail
        return scene.linked(model, "Model")[: 1 if is_levels else None]

    material, part = cache(lambda item: _material(scene, item, file)), cache(_part)
    start = Pose(to_metres, np.ones(3), np.ones(3))
    for model, pose in walk(
        children(root), start, children, lambda model, parent: _pose(scene.properties(model), parent)
    ):
        given = scene.properties(model)
        for geometry in scene.linked(model, "Geometry") if given.get("Visibility", 1) else []:
            if "Nurbs" in geometry.values[2] and "Curve" not in geometry.values[2]:
                file.warnings.append("free-form surfaces are left out")
            if not (geometry["Vertices"].values and geometry["PolygonVertexIndex"].values):
                continue
            shape, paints = part(geometry), [*map(material, scene.linked(model, "Material"))] or [UNPAINTED]
            turn = _turn(given.get("GeometricRotation", 0)) * given.get("GeometricScaling", 1)
            yield replace(
                shape,
                materials=paints,
                material=None if shape.material is None else shape.material.clip(0, len(paints) - 1),
                # Beside an image, vertex colours are mostly masks for a game's shaders.
                tint=shape.tint if all(paint.color.is_plain for paint in paints) else None,
                poses=(pose.matrix @ affine(turn, given.get("GeometricTranslation", 0)))[None],
            )


def _turn(degrees: Any, order: str = "xyz") -> np.ndarray:
    if not np.any(degrees):
        return np.eye(3)
    return Rotation.from_euler(order, degrees[["xyz".index(axis) for axis in order]], degrees=True).as_matrix()


def _pose(given: dict[str, Any], parent: Pose) -> Pose:
    names = ("Lcl Translation", "RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot")
    move, turn_offset, turn_pivot, scale_offset, scale_pivot = (given.get(name, np.zeros(3)) for name in names)
    scale, space = given.get("Lcl Scaling", np.ones(3)), given if given.get("RotationActive") else {}
    turn = _turn(given.get("Lcl Rotation", 0), ORDERS[space.get("RotationOrder", 0)])
    turn = _turn(space.get("PreRotation", 0)) @ turn @ _turn(space.get("PostRotation", 0)).T
    move = move + turn_offset + turn_pivot + turn @ (scale_offset + scale_pivot * (1 - scale) - turn_pivot)
    if (kind := given.get("InheritType", 1)) == 1:
        return Pose(parent.matrix @ affine(turn, move), scale, np.ones(3))
    # The parent's scale acts along the child's own axes (0), or leaves the child's size alone (2).
    inherited = parent.scale if kind == 0 else parent.inherited
    return Pose(parent.unscaled @ affine(turn, move * parent.scale), scale * inherited, inherited)


def _part(geometry: Record) -> Part:
    vertices, marked = (
        geometry.value("Vertices").reshape(-1, 3).astype(float),
        geometry.value("PolygonVertexIndex").astype(int),
    )
    corners, sizes = np.where(marked < 0, ~marked, marked), np.diff(np.flatnonzero(marked < 0), prepend=-1)
    triangles, polygon = triangulated(vertices, corners, sizes)
    faces = corners[triangles]

    def at_corners(layer: Record, name: str, index: str, width: int, missing: float) -> np.ndarray:
        """A layer's values [F, 3, width]."""
        mapping, each_polygon = layer.value("MappingInformationType", ""), polygon[:, None].repeat(3, 1)
        rows = {"ByPolygonVertex": triangles, "ByPolygon": each_polygon, "AllSame": 0 * faces}.get(mapping, faces)
        if layer.value("ReferenceInformationType") != "Direct" and layer[index].values:
            rows = np.append(layer.value(index), -1).astype(int).take(rows, mode="clip")
        values = np.append(layer.value(name, []), [missing] * width).reshape(-1, width)
        return values.take(rows.clip(-1, len(values) - 1), 0)

    uv: dict[str, np.ndarray] = {}
    for layer in geometry.all("LayerElementUV"):
        uv.setdefault(layer.value("Name"), at_corners(layer, "UV", "UVIndex", 2, np.nan))
    colors = (
        at_corners(geometry["LayerElementColor"], "Colors", "ColorIndex", 4, 1)[..., :3]
        if geometry["LayerElementColor"].name
        else None
    )
    material = at_corners(geometry["LayerElementMaterial"], "Materials", "", 1, 0)[:, 0, 0].astype(int)
    return Part(
        vertices,
        faces,
        material=material,
        uv=uv,
        tint=to_bytes(colors) if colors is not None and colors.any() else None,
    )


def _material(scene: Scene, item: Record, file: ModelFile) -> Material:
    given, own = scene.properties(item), _own(item)

    def first(names: tuple[str, ...], default: Any) -> Any:
        return next(
            (
                source[name]
                for source in (own, given)
                for name in names
                if np.size(source.get(name, ())) == np.size(default)
            ),
            default,
        )

    def texture(*slots: str) -> Texture | None:
        for slot in slots:
            layers = [
                layer
                for stack in scene.linked(item, "LayeredTexture", slot)
                for layer in scene.linked(stack, "Texture")
            ]
            if len(layers) > 1:
                file.warnings.append("of a layered texture, only the first layer is read")
            if found := scene.linked(item, "Texture", slot) + layers:
                return _texture(scene, found[0], file)
        return None

    # Exporters disagree on the factor and colour of transparency, but those that write Opacity agree on it.
    clear = np.mean(given.get("TransparentColor", 0)) * given.get("TransparencyFactor", 0)
    diffuse = first(("DiffuseColor", "Diffuse"), np.full(3, 0.8)) * given.get("DiffuseFactor", 1)
    specular = given.get("SpecularColor", 0) * given.get("SpecularFactor", 1)
    roughness = first(ROUGHNESS, phong_roughness(own.get("ShininessExponent", own.get("Shininess")), specular))
    return classic_material(
        first(COLOR, diffuse),
        texture(*COLOR, "DiffuseColor"),
        texture("EmissiveColor") or rgba(given.get("EmissiveColor", np.zeros(3)) * given.get("EmissiveFactor", 1)),
        own.get("Opacity", 1 - clear if clear < 1 else 1),
        texture("TransparentColor", "TransparencyFactor"),
        roughness,
        first(METALNESS, 0),
    )


def _texture(scene: Scene, item: Record, file: ModelFile) -> Texture | None:
    given, videos = scene.properties(item), scene.linked(item, "Video")
    names = [
        name
        for source in (item, *videos)
        for key in ("RelativeFilename", "FileName", "Filename")
        if (name := source.value(key))
    ]
    # An image that several textures share is held only once.
    videos += [video for video in scene.videos if video.value("RelativeFilename") in names]
    if pieces := next((video["Content"].values for video in videos if any(video["Content"].values)), None):
        pixels = file.decoded(
            b"".join(b64decode(piece + "==") if isinstance(piece, str) else piece for piece in pieces)
        )
    elif names:
        pixels = file.image(next((name for name in names if file.files.find(name, file.path.parent)), names[0]))
    else:
        return None
    move, scale, turn = (
        given.get(name, np.full(3, default)) for name, default in (("Translation", 0), ("Scaling", 1), ("Rotation", 0))
    )
    wrap = (WRAPS[bool(given.get("WrapModeU"))], WRAPS[bool(given.get("WrapModeV"))])
    transform = uv_transform(move[:2], scale[:2], np.radians(turn[2]))
    return None if pixels is None else Texture(pixels, given.get("UVSet"), transform, wrap)
