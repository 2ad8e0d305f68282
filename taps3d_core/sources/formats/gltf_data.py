"""A glTF 2 file's JSON, buffers, accessors and images."""

import json
import struct
from base64 import b64decode
from functools import cached_property
from typing import Any
from urllib.parse import unquote_to_bytes

import numpy as np

from taps3d_core.sources.formats import draco
from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.model_file import ModelFile

Json = dict[str, Any]
DRACO = "KHR_draco_mesh_compression"
IMAGE_EXTENSIONS = ("EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds")
# The extensions that are read, and then those that change neither shape nor base colour.
UNDERSTOOD = {DRACO, *IMAGE_EXTENSIONS, "EXT_mesh_gpu_instancing", "KHR_mesh_quantization", "KHR_texture_transform"}
UNDERSTOOD |= {"KHR_node_visibility", "KHR_lights_punctual", "KHR_animation_pointer", "KHR_xmp_json_ld"}
UNDERSTOOD |= {
    f"KHR_materials_{name}"
    for names in (
        "pbrSpecularGlossiness unlit emissive_strength variants",
        "anisotropy clearcoat diffuse_transmission dispersion ior iridescence sheen specular transmission volume",
    )
    for name in names.split()
}
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def extension(item: Json, name: str) -> Json:
    return item.get("extensions", {}).get(name, {})


def fractions(values: np.ndarray) -> np.ndarray:
    """Integers as shares of their type's range."""
    return values if values.dtype.kind == "f" else np.maximum(values / np.iinfo(values.dtype).max, -1)


class Document:
    def __init__(self, file: ModelFile) -> None:
        self.file, content = file, file.path.read_bytes()
        chunks = _chunks(content) if content.startswith(b"glTF") else {b"JSON": memoryview(content)}
        try:
            self.json: Json = json.loads(bytes(chunks[b"JSON"]).rstrip(b"\0").decode("utf-8-sig", "surrogateescape"))
        except (KeyError, ValueError) as error:
            raise ValueError(f"it is not a glTF or GLB file, or its JSON is damaged: {error}") from error
        if not (version := str(self.json.get("asset", {}).get("version", 2))).startswith("2"):
            raise ValueError(f"it is glTF {version}, and only glTF 2 is read")
        if unknown := [name for name in self.json.get("extensionsRequired", []) if name not in UNDERSTOOD]:
            raise ValueError(f"it requires {', '.join(unknown)}, which is not supported: export the file without it")
        check_limit(max((item["count"] for item in self.json.get("accessors", [])), default=0) // 3, "triangles")
        self._binary = chunks.get(b"BIN\0", memoryview(b""))
        self._buffers: dict[int, memoryview] = {}

    def item(self, kind: str, index: int) -> Json:
        if not 0 <= index < len(self.json.get(kind, [])):
            raise ValueError(f"it uses {kind}[{index}], which it does not have")
        return self.json[kind][index]

    def accessor(self, index: int, decoded: np.ndarray | None = None) -> np.ndarray:
        """An accessor's values [N, C], from the file or as Draco `decoded` them."""
        accessor = self.item("accessors", index)
        kind, shape = COMPONENTS[accessor["componentType"]], (accessor["count"], WIDTHS[accessor["type"]])
        if decoded is not None:
            values = decoded
        else:
            values = self._array(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, kind)
        if sparse := accessor.get("sparse"):
            rows = self._array(sparse["indices"], COMPONENTS[sparse["indices"]["componentType"]], (sparse["count"], 1))
            values = values.copy()
            values[rows[:, 0]] = self._array(sparse["values"], kind, (sparse["count"], shape[1]))
        return fractions(values) if accessor.get("normalized") else values

    def primitive(self, primitive: Json) -> tuple[np.ndarray | None, dict[str, np.ndarray]]:
        """A primitive's indices [C], if it has any, and those of its attributes that bear on shape and colour."""
        indices, decoded = None, {}
        if packed := extension(primitive, DRACO):
            faces, by_id = self._draco[packed["bufferView"]]
            indices, decoded = faces.ravel(), {name: by_id[number] for name, number in packed["attributes"].items()}
        elif "indices" in primitive:
            indices = self.accessor(primitive["indices"]).ravel()
        return indices, {
            name: self.accessor(index, decoded.get(name))
            for name, index in primitive["attributes"].items()
            if name.startswith(("POSITION", "TEXCOORD_", "COLOR_0", "JOINTS_", "WEIGHTS_"))
        }

    def image(self, index: int) -> np.ndarray | None:
        image = self.item("images", index)
        if "bufferView" in image:
            return self.file.decoded(bytes(self._view(image["bufferView"])))
        return self.file.decoded(_data(uri)) if (uri := image["uri"]).startswith("data:") else self.file.image(uri)

    @cached_property
    def _draco(self) -> dict[int, draco.Decoded]:
        primitives = (part for mesh in self.json["meshes"] for part in mesh["primitives"] if part.get("mode", 4) >= 4)
        views = list({packed["bufferView"] for part in primitives if (packed := extension(part, DRACO))})
        return dict(zip(views, draco.decoded([bytes(self._view(view)) for view in views]), strict=True))

    def _array(self, place: Json, kind: str, shape: tuple[int, int]) -> np.ndarray:
        size, view, offset = np.dtype(kind).itemsize, self._view(place["bufferView"]), place.get("byteOffset", 0)
        stride = self.item("bufferViews", place["bufferView"]).get("byteStride") or size * shape[1]
        if min(offset, stride) < 0 or offset + (shape[0] - 1) * stride + size * shape[1] > len(view):
            raise ValueError("an accessor reaches past the end of its data")
        return np.ndarray(shape, kind, view, offset, (stride, size))

    def _view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        if (number := view["buffer"]) not in self._buffers:
            uri = self.item("buffers", number).get("uri")
            self._buffers[number] = self._binary if uri is None else memoryview(self._buffer_at(uri))
        return self._buffers[number][view.get("byteOffset", 0) :][: view["byteLength"]]

    def _buffer_at(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return _data(uri)
        if not (path := self.file.files.find(uri, self.file.path.parent)):
            raise ValueError(f"{uri} not found")
        return path.read_bytes()


def _data(uri: str) -> bytes:
    kind, _, data = uri.partition(",")
    return b64decode(data + "==") if kind.endswith("base64") else unquote_to_bytes(data)


def _chunks(content: bytes) -> dict[bytes, memoryview]:
    if content[4:5] == b"\1":
        raise ValueError("it is glTF 1, and only glTF 2 is read")
    chunks: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= len(content) and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", content, offset)
        chunks.setdefault(kind, memoryview(content)[offset + 8 : offset + 8 + size])
        offset += 8 + size
    return chunks
