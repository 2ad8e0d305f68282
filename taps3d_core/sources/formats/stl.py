"""STL, binary or text."""

import re
from collections.abc import Iterator

import numpy as np

from taps3d_core.geometry.materials import PLAIN, to_bytes
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.parts import Part
from taps3d_core.sources.formats.polygons import triangulated
from taps3d_core.sources.formats.text import numbers, unix_lines

FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])


def read_stl(file: ModelFile) -> Iterator[Part]:
    content = file.path.read_bytes()
    count = int.from_bytes(content[80:84], "little")
    room, spare = divmod(len(content) - 84, FACET.itemsize)
    if count < room and not spare:  # some exporters never fill the count in
        count = room
    if 0 < count <= room:  # a binary file too may begin with "solid"
        facets = np.frombuffer(content, FACET, count, 84)
        faces = np.arange(3 * count).reshape(-1, 3)
        yield Part(facets["corners"].reshape(-1, 3), faces, tint=_tint(content[:80], facets["color"]))
        return
    text = unix_lines(content).lower()
    loops = re.findall(rb"(?s)outer\s+loop\s(.*?)endloop", text)
    if not loops and b"\0" in content and count:
        raise ValueError("the file ends before all the triangles that its header lists")
    vertices = numbers(b" ".join(loops).replace(b"vertex", b" "))
    sizes = np.array([loop.count(b"vertex") for loop in loops], int)
    if len(vertices) != 3 * sizes.sum() or text.rfind(b"outer loop") > text.rfind(b"endloop"):
        raise ValueError("a facet is incomplete")
    vertices = vertices.reshape(-1, 3)
    yield Part(vertices, triangulated(vertices, np.arange(len(vertices)), sizes)[0])


def _tint(header: bytes, packed: np.ndarray) -> np.ndarray | None:
    """Facets' colours of five bits a channel: Materialise's, where the header says COLOR=, and else VisCAM's."""
    _, is_materialise, rest = header.partition(b"COLOR=")
    flagged = packed[:, None] >= 1 << 15
    if not (is_materialise or flagged.any()):
        return None
    colors = to_bytes((packed[:, None] >> np.array([0, 5, 10]) & 31) / 31)
    if is_materialise:
        colors = np.where(flagged, list(rest[:3].ljust(3)), colors)
    else:
        colors = np.where(flagged, colors[:, ::-1], PLAIN)
    return colors.astype(np.uint8)[:, None].repeat(3, 1)
