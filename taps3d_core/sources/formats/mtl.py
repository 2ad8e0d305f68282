"""The material libraries of an OBJ file."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from taps3d_core.sources.formats.materials import UNPAINTED, Material, classic_material, phong_roughness, rgba
from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.neighbours import folded, spellings
from taps3d_core.sources.formats.text import numbers, unix_lines
from taps3d_core.sources.formats.textures import Texture, Wrap, uv_transform

NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
# One of a map's options, with its words or numbers. What follows the last option is the file's name.
OPTION = re.compile(
    rf"-(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+)\s+|-(s|o|t|mm|bm|boost|texres)\s+((?:{NUMBER}\s+){{1,3}})",
    re.IGNORECASE,
)


def statements(content: bytes) -> bytes:
    """An OBJ or MTL file with one statement a line, and none indented."""
    text = unix_lines(content).lstrip()
    if b"\n " in text or b"\n\t" in text:
        text = re.sub(rb"\n[ \t]+", b"\n", text)
    if b"\\" in text:  # it continues a line, but not a comment
        text = re.sub(rb"\\[ \t]*\n", b" ", re.sub(rb"\n#.*", b"", b"\n" + text))
    return text + b"\n"


class Libraries:
    def __init__(self, lines: list[str], is_used: bool, file: ModelFile) -> None:
        """`lines` are those of `mtllib`, and `is_used` says whether there is any `usemtl`."""
        self.file, folder = file, file.path.parent
        self.defined: dict[str, tuple[Path, dict[str, str]]] = {}  # each material's folder and statements
        self._made: dict[str, Material] = {}
        for line in dict.fromkeys(lines):
            for name in [line] if file.files.find(line, folder) else re.findall(r"(?i)#.*|\S.*?\.mtl\"?|\S+", line):
                if path := file.files.find(name, folder):
                    self._read(path)
                elif not name.startswith("#"):
                    file.warnings.append(f"material file {name} not found")
        self._is_whole = not file.warnings
        if (lines or is_used) and not self.defined and (path := file.files.find(f"{file.path.stem}.mtl", folder)):
            self._read(path)  # both files were renamed, or the line was left out

    def _read(self, path: Path) -> None:
        given: dict[str, str] = {}
        text = statements(path.read_bytes()).decode(errors="surrogateescape")
        for keyword, rest in re.findall(r"^(\w+)[ \t]*(.*)", text, re.MULTILINE):
            if keyword.lower() == "newmtl":
                self.defined.setdefault(rest.strip(), (path.parent, given := {}))
            else:
                given[keyword.lower()] = rest.strip()

    def material(self, name: str) -> Material:
        if name not in self._made:
            namesakes = (known for known in self.defined if _forms(known) & _forms(name))
            if (known := name if name in self.defined else next(namesakes, None)) is not None:
                self._made[name] = _material(*self.defined[known], self.file)
            elif self.defined and self._is_whole and name not in ("", "(null)", "None"):
                self.file.warnings.append(f"material {name} not found")
        return self._made.setdefault(name, UNPAINTED)


def _forms(name: str) -> set[str]:
    return {" ".join(folded(spelling).strip('"').split()) for spelling in spellings(re.sub(r"\s+#\s.*", "", name))}


def _material(folder: Path, given: dict[str, str], file: ModelFile) -> Material:
    def values(keyword: str, count: int = 3) -> np.ndarray | None:
        if keyword in given:
            with suppress(ValueError):
                if len(found := numbers(re.sub(r"#.*|-halo", "", given[keyword]))) and np.isfinite(found).all():
                    return np.resize(found, count)  # one number stands for a gray
            file.warnings.append(f"the material line '{keyword} {given[keyword]}' is not understood")
        return None

    def number(keyword: str, default: float) -> float:
        return default if (found := values(keyword, 1)) is None else float(found[0])

    def texture(keyword: str) -> Texture | None:
        return _texture(given[keyword], folder, file) if given.get(keyword) else None

    specular, emitted = values("ks"), values("ke")
    roughness = phong_roughness(number("ns", 0) if "ns" in given else None, 0 if specular is None else specular)
    return classic_material(
        values("kd"),
        texture("map_kd"),
        texture("map_ke") or (None if emitted is None else rgba(emitted)),
        number("d", 1 - number("tr", 0)),
        texture("map_d"),
        texture("map_pr") or number("pr", roughness),
        texture("map_pm") or number("pm", 0),
    )


def _texture(line: str, folder: Path, file: ModelFile) -> Texture | None:
    options = {}
    while option := OPTION.match(line):
        options[(option[1] or option[3]).lower()], line = (option[2] or option[4]).lower(), line[option.end() :]
    name = line if file.files.find(line, folder) else re.sub(rf"\s+(#.*|-bm\s+{NUMBER})$", "", line)
    if (pixels := file.image(name, folder)) is None:
        return None
    offset, scale, (base, gain) = (
        np.append(found := numbers(options.get(key, "")), default[len(found) :])[:2]
        for key, default in (("o", [0, 0]), ("s", [1, 1]), ("mm", [0, 1]))
    )
    if (base, gain) != (0, 1):
        pixels = np.dstack(
            [(255 * base + gain * pixels[..., :3]).round().clip(0, 255).astype(np.uint8), pixels[..., 3]]
        )
    wrap: Wrap = "clamp" if options.get("clamp") == "on" else "repeat"
    return Texture(pixels, transform=uv_transform(offset, scale), wrap=(wrap, wrap))
