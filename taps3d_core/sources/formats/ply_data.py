"""A PLY file's header and elements, binary or text."""

import re
import struct
from typing import NamedTuple

import numpy as np

from taps3d_core.sources.formats.polygons import ranks
from taps3d_core.sources.formats.text import numbers, unix_lines

# As `struct` writes them.
TYPES = dict(zip(["char", "uchar", "short", "ushort", "int", "uint", "float", "double"], "bBhHiIfd", strict=True))
TYPES |= {np.dtype(code).name: code for code in "bBhHiIqQefd"}
ELEMENT = re.compile(r"\n\s*element\s+(\S+)\s+(\d+)(.*?)(?=\n\s*element\s|\Z)", re.DOTALL)
PROPERTY = re.compile(r"\n\s*property\s+(?:list\s+(\w+)\s+)?(\w+)\s+(\S+)")
CUT_SHORT = "the file ends before all that its header lists"

Element = dict[str, np.ndarray]  # each property's column. Lists are end to end, with their sizes under "NAME sizes"


class Property(NamedTuple):
    name: str
    size: str  # the type that a list's size is stored in, and empty if it is no list
    item: str  # the type that values are stored in
    meant: str  # and the one that they have


def parsed(content: bytes, warnings: list[str]) -> tuple[dict[str, Element], list[str]]:
    """The elements, and the names of the textures."""
    end = re.search(rb"[\r\n]end_header[ \t]*(\r\n?|\n|\Z)", content)
    header = unix_lines(content[: end.start()]).decode(errors="surrogateescape") if end else ""
    if not end or not header.lower().startswith("ply"):
        raise ValueError("it is not a PLY file")
    order = ">" if re.search(r"format\s+binary_big", header) else "<" if re.search(r"format\s+binary", header) else ""
    layouts = [
        (name, int(count), [_property(order, *words) for words in PROPERTY.findall(lines)])
        for name, count, lines in ELEMENT.findall(header)
    ]
    text = b"" if order else content[end.end() :].rstrip(b"\0\x1a")
    body = content[end.end() :] if order else numbers(text).tobytes()  # text becomes binary, every number a double
    elements, offset = {}, 0
    for name, count, layout in layouts:
        places, offset = _places(body, offset, count, layout)
        elements[name] = _element(body, places, layout)
    if not order and offset < len(body):  # each line is still one row
        warnings.append("its lines hold more numbers than its header lists, and those are left out")
        starts = iter(8 * np.cumsum([0] + [len(line.split()) for line in text.splitlines() if line.strip()])[:-1])
        for name, count, layout in layouts:
            rows = [_walk(body, next(starts, len(body)), 1, layout)[0] for _ in range(count)]
            elements[name] = _element(body, np.array(rows, int).reshape(count, len(layout)), layout)
    return elements, [name.strip() for name in re.findall(r"(?i)\n\s*comment\s+TextureFile[ \t]+(.+)", header)]


def _property(order: str, size: str, item: str, name: str) -> Property:
    if unknown := {size, item} - {"", *TYPES}:
        raise ValueError(f"PLY has no type {min(unknown)}")
    if order:
        return Property(name.lower(), size and order + TYPES[size], order + TYPES[item], TYPES[item])
    # In text, a number may not fit its type. Only a colour's range depends on that.
    return Property(
        name.lower(), size and "=d", "=d", "H" if TYPES[item] == "H" else "d" if TYPES[item] in "efd" else "q"
    )


def _places(body: bytes, offset: int, count: int, layout: list[Property]) -> tuple[np.ndarray, int]:
    """Where each property of each row begins [N, P], and where the rows end."""
    if not count or not layout:
        return np.zeros((0, len(layout)), int), offset
    if count * sum(struct.calcsize(field.size or field.item) for field in layout) > len(body) - offset:
        raise ValueError(CUT_SHORT)
    # Nearly always every row is laid out as the first one is, and then no walk is needed.
    first, end = _walk(body, offset, 1, layout)
    places, end = first + (end - offset) * np.arange(count)[:, None], offset + count * (end - offset)
    sizes = (_at(body, column, field.size) for field, column in zip(layout, places.T, strict=True) if field.size)
    return (places, end) if end <= len(body) and not any(map(np.ptp, sizes)) else _walk(body, offset, count, layout)


def _walk(body: bytes, offset: int, count: int, layout: list[Property]) -> tuple[np.ndarray, int]:
    steps = [(struct.Struct(field.size) if field.size else None, struct.calcsize(field.item)) for field in layout]
    places = []
    try:
        for size, item in steps * count:
            places.append(offset)
            offset += size.size + max(int(size.unpack_from(body, offset)[0]), 0) * item if size else item
    except struct.error:
        raise ValueError(CUT_SHORT) from None
    if offset > len(body):
        raise ValueError(CUT_SHORT)
    return np.array(places, int).reshape(count, len(layout)), offset


def _element(body: bytes, places: np.ndarray, layout: list[Property]) -> Element:
    element = {}
    for field, column in zip(layout, places.T, strict=True):
        if field.size:
            sizes = element[f"{field.name} sizes"] = _at(body, column, field.size).astype(int)
            column = (column + struct.calcsize(field.size)).repeat(sizes) + ranks(sizes) * struct.calcsize(field.item)
        element[field.name] = _at(body, column, field.item).astype(field.meant, copy=False)
    return element


def _at(body: bytes, places: np.ndarray, kind: str) -> np.ndarray:
    return np.ndarray(max(len(body) - struct.calcsize(kind) + 1, 0), kind, body, strides=1)[places]
