"""An FBX file, binary or text, as a tree of records."""

import re
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.text import numbers, unix_lines

MAGIC = b"Kaydara FBX Binary"
SCALARS = {"Y": "<h", "C": "<b", "B": "<b", "Z": "<b", "I": "<i", "F": "<f", "D": "<d", "L": "<q"}
ARRAYS = {"f": "<f4", "d": "<f8", "l": "<i8", "i": "<i4", "b": "i1", "c": "u1"}
UNREAD = {"AnimationCurve", "Takes", "LayerElementNormal", "LayerElementBinormal", "LayerElementTangent", "Edges"}
TOKEN = re.compile(
    rb';.*|"(?P<text>[^"]*)"|\*\d+\s*\{\s*(?:a:)?(?P<array>[^}]*)\}|(?P<name>[\w|]+):|(?P<word>[{}]|[^\s,{}"]+)'
)


@dataclass(eq=False)
class Record:
    name: str = ""
    values: list[Any] = field(default_factory=list)
    children: list[Record] = field(default_factory=list)

    def all(self, name: str) -> list[Record]:
        return [child for child in self.children if child.name == name]

    def __getitem__(self, name: str) -> Record:
        """The first child of that name, or an empty record."""
        return next((child for child in self.children if child.name == name), Record())

    def value(self, name: str, default: Any = None) -> Any:
        return next(iter(self[name].values), default)


def parsed(content: bytes) -> Record:
    root = _binary(content) if content.startswith(MAGIC) else _text(unix_lines(content))
    if (version := root["FBXHeaderExtension"].value("FBXVersion")) is None:
        raise ValueError("it is not an FBX file")
    if version < 7000:
        raise ValueError(f"it is FBX {version / 1000:.1f}, and only FBX 7 (2011 and later) is read: export it again")
    return root


def _binary(content: bytes) -> Record:
    head, unpacked = struct.Struct("<QQQB" if int.from_bytes(content[23:27], "little") >= 7500 else "<IIIB"), 0

    def value(at: int) -> tuple[Any, int]:
        nonlocal unpacked
        kind, at = chr(content[at]), at + 1
        if kind in SCALARS:
            return struct.unpack_from(SCALARS[kind], content, at)[0], at + struct.calcsize(SCALARS[kind])
        if kind in "SR":
            end = at + 4 + int.from_bytes(content[at : at + 4], "little")
            return content[at + 4 : end].decode(errors="surrogateescape") if kind == "S" else content[at + 4 : end], end
        count, is_packed, length = struct.unpack_from("<III", content, at)
        data, size = content[at + 12 : at + 12 + length], count * np.dtype(ARRAYS[kind]).itemsize
        check_limit(unpacked := unpacked + size, "bytes once unpacked")
        data = zlib.decompressobj().decompress(data, size + 1) if is_packed else data
        return np.frombuffer(data, ARRAYS[kind], count), at + 12 + length

    def records(at: int, stop: int) -> list[Record]:
        found = []
        while at + head.size <= stop:
            end, count, _, length = head.unpack_from(content, at)
            if not end:
                break
            if not at < end <= stop:
                raise ValueError("the file is cut short or damaged")
            at += head.size + length
            if (record := Record(content[at - length : at].decode("latin-1"))).name not in UNREAD:
                for _ in range(count):
                    item, at = value(at)
                    record.values.append(item)
                record.children = records(at, end)
                found.append(record)
            at = end
        return found

    return Record(children=records(27, len(content)))


def _text(content: bytes) -> Record:
    open_records = [last := Record()]
    for token in TOKEN.finditer(content):
        kind, text = token.lastgroup, token[token.lastgroup or 0]
        if kind == "name":
            open_records[-1].children.append(last := Record(text.decode()))
        elif kind == "text":
            last.values.append(text.decode(errors="surrogateescape"))
        elif kind == "array" and not {last.name, open_records[-1].name} & UNREAD:
            last.values.append(numbers(text.replace(b"\n", b"").replace(b",", b" ")))
        elif kind == "word" and text == b"{":
            open_records.append(last)
        elif kind == "word" and text == b"}":
            del open_records[max(len(open_records) - 1, 1) :]
        elif kind == "word":
            last.values.append(_scalar(text))
    if len(open_records) > 1 and open_records[0]["FBXHeaderExtension"].name:
        raise ValueError("the file is cut short or damaged")
    return open_records[0]


def _scalar(word: bytes) -> int | float | bytes:
    try:
        return int(word) if word.lstrip(b"-").isdigit() else float(word)
    except ValueError:
        return word
