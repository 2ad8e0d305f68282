"""Wavefront OBJ. Lines are sorted by keyword and parsed in bulk, as arrays of bytes."""

import re
from collections.abc import Iterator

import numpy as np

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.sources.formats.materials import UNPAINTED, Material
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.mtl import Libraries, statements
from taps3d_core.sources.formats.parts import Part
from taps3d_core.sources.formats.polygons import triangulated
from taps3d_core.sources.formats.text import numbers

SPACE, SLASH, NEWLINE = b" /\n"


class Lines:
    def __init__(self, text: bytes) -> None:
        self.bytes = np.frombuffer(text + b" " * 8, np.uint8)
        self.ends = np.flatnonzero(self.bytes == NEWLINE) + 1
        self.starts = np.append(0, self.ends[:-1])

    def of(self, keyword: str) -> np.ndarray:
        """The numbers of the lines that begin with a keyword, in any case."""
        lines = np.flatnonzero(self.bytes[self.starts + len(keyword)] <= SPACE)
        for place, letter in enumerate(keyword.encode()):
            lines = lines[self.bytes[self.starts[lines] + place] | 32 == letter]
        return lines

    def names(self, keyword: str) -> list[str]:
        spans = (self.bytes[self.starts[line] + len(keyword) : self.ends[line]] for line in self.of(keyword))
        return [span.tobytes().strip().decode(errors="surrogateescape") for span in spans]

    def fields(self, keyword: str) -> bytes:
        """Those lines as one text, without their keywords and comments."""
        lines = self.of(keyword)
        edges = np.stack([self.starts[lines] + len(keyword), self.ends[lines]], 1).ravel()
        inside = (np.arange(len(edges) + 1) % 2 == 1).repeat(np.diff(edges, prepend=0, append=len(self.bytes)))
        text = self.bytes[inside].tobytes()
        return re.sub(rb"(?<!1[.,])#.*", b"", text) if b"#" in text else text

    def table(self, keyword: str, defaults: list[float]) -> np.ndarray:
        """A row [N, len(defaults)] for each of those lines, filled up with the defaults."""
        text = self.fields(keyword)
        letters, values = np.frombuffer(text, np.uint8), np.append(numbers(text), np.nan)
        counts = _per_line(letters, _word_starts(letters > SPACE))
        if counts.sum() != len(values) - 1:
            raise ValueError(f"a {keyword} line holds something other than numbers, such as a stray comma")
        places = np.arange(len(defaults))
        found = values.take((counts.cumsum() - counts)[:, None] + places, mode="clip")
        return np.where(places < counts[:, None], found, defaults)


def read_obj(file: ModelFile) -> Iterator[Part]:
    lines = Lines(statements(file.path.read_bytes()))
    if len(lines.of("surf")):
        file.warnings.append("free-form surfaces are left out")
    rows, face_lines = lines.table("v", [np.nan] * 6), lines.of("f")
    vertices, colors = rows[:, :3].copy(), rows[:, 3:]
    corners, texcoords, sizes = _corners(lines.fields("f"))

    def absolute(indices: np.ndarray, keyword: str) -> np.ndarray:
        if indices.min(initial=0) >= 0:
            return indices - 1
        return indices + np.where(indices < 0, np.searchsorted(lines.of(keyword), face_lines).repeat(sizes), -1)

    corners, texcoords = absolute(corners, "v"), absolute(texcoords, "vt")
    triangles, polygon = triangulated(vertices, corners, sizes)
    faces, uv = corners[triangles], np.append(lines.table("vt", [0, 0]), [[np.nan] * 2], 0).astype(np.float32)
    tint, colored = None, np.isfinite(colors[:, 2])
    if colored.any():
        tint = to_bytes(np.where(colored[:, None], colors / (255 if colors[colored].max() > 1.5 else 1), 1))[faces]
    materials = _materials(lines, file)
    material = np.searchsorted(lines.of("usemtl"), face_lines)[polygon]
    yield Part(vertices, faces, materials, material, {0: uv.take(texcoords.clip(-1, len(uv) - 1)[triangles], 0)}, tint)


def _materials(lines: Lines, file: ModelFile) -> list[Material]:
    """The material before the first `usemtl`, and then that of each."""
    names = lines.names("usemtl")
    libraries = Libraries(lines.names("mtllib"), bool(names), file)
    if names or not libraries.defined:
        return [UNPAINTED, *map(libraries.material, names)]
    first, *others = libraries.defined
    if others:
        file.warnings.append(f"no usemtl line says which material to use, so the first is taken: {first}")
    return [libraries.material(first)]


def _corners(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of `f` lines, each corner's vertex and UV as written (0 for none), and how many corners each line has."""
    letters, values = np.frombuffer(text, np.uint8), np.append(numbers(text.replace(b"/", b" "), int), 0)
    starts = _word_starts((letters > SPACE) & (letters != SLASH))
    if len(starts) != len(values) - 1:
        raise ValueError("an f line holds something other than indices")
    after_slash = letters[starts - 1] == SLASH
    after_one_slash = np.append(after_slash & (letters[starts - 2] != SLASH), False)
    first = np.flatnonzero(~after_slash)
    return values[first], np.where(after_one_slash[first + 1], values[first + 1], 0), _per_line(letters, starts[first])


def _word_starts(in_word: np.ndarray) -> np.ndarray:
    return np.flatnonzero(in_word[1:] > in_word[:-1]) + 1


def _per_line(letters: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.diff(np.searchsorted(places, np.flatnonzero(letters == NEWLINE)), prepend=0)
