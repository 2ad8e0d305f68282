"""What the names of files and folders say: which files are one model, and which category each model is in."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, groupby
from pathlib import PurePosixPath

from taps3d_core.runtime.files import printable
from taps3d_core.runtime.tables import UNSORTED
from taps3d_core.sources.formats.neighbours import folded

FORMAT_WORDS = {"obj", "glb", "gltf", "dae", "collada", "fbx", "ply", "stl", "blend", "usd", "usdz", "3ds", "zip"}
# A name made of these and of formats says nothing of what it holds, as in "Models/OBJ format" or "scene.gltf".
PACKAGING = FORMAT_WORDS | {
    *("3d", "model", "models", "mesh", "meshes", "scene", "untitled", "file", "files", "format", "formats", "asset"),
    *("assets", "source", "export", "exports", "binary", "ascii", "embedded", "unity", "unreal", "godot"),
}
KIT_WORDS = {"kit", "pack", "bundle", "collection"}
LEAST_AMONG_SINGLES = 8  # models that make a folder a category, where most folders are one model's own


def label(name: str) -> str:
    """The name of a file or folder in plain words without its format: "" if nothing else is said."""
    parts = re.split(r"[\s_.()-]+", folded(printable(name)))
    if PACKAGING.issuperset(filter(None, parts)):
        return ""
    return " ".join(part for part in parts if part and part not in FORMAT_WORDS)


def identity(name: PurePosixPath) -> tuple[str, ...]:
    """The same for a model's files in every format, however their folders are packed."""
    return _labels([*name.parent.parts, name.stem]) or (folded(name.stem),)


def title(name: PurePosixPath) -> str:
    """What a model is called: by its file, or by its folder if the file is just "scene.gltf"."""
    return printable(next(filter(label, [name.stem, *reversed(name.parent.parts)]), name.stem))


def words(text: str) -> list[str]:
    """In lower case: SM_TreeOak02 has sm, tree, oak and 02."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def folder_categories(names: Sequence[PurePosixPath], wrapped: bool = False) -> list[str]:
    """Each model's top folder, unless that is the model's own, or is a kit's that holds everything.

    Args:
        wrapped: whether a folder that holds everything is a kit's whatever its name, as in an archive.
    """
    folders = [_labels(name.parent.parts) for name in names]
    if len(tops := {labels[:1] for labels in folders}) == 1 and (wrapped or KIT_WORDS & {*words(" ".join(*tops))}):
        folders = [labels[1:] for labels in folders]
    sizes = Counter(labels[0] for labels in folders if labels)
    mostly_own = 2 * list(sizes.values()).count(1) > len(sizes)
    least = LEAST_AMONG_SINGLES if mostly_own else 1
    return [labels[0] if labels and sizes[labels[0]] >= least else UNSORTED for labels in folders]


def spellings(name: PurePosixPath) -> tuple[str, ...]:
    """A model's words without the codes before them, then its title: "tree oak" and "SM_TreeOak"."""
    plain = dropwhile(lambda word: len(word) <= 2 or word.isdecimal(), words(title(name)))
    return " ".join(plain), title(name)


def matching_category(rules: dict[str, str], names: Sequence[str]) -> str | None:
    """The first category whose regular expression is found in one of a model's names."""
    for category, rule in rules.items():
        try:
            if any(re.search(rule, name, re.IGNORECASE) for name in names):
                return category
        except re.error as error:
            raise ValueError(f"prepare.categories.{category}: {rule!r} is not a regular expression: {error}") from error
    return None


def prefix_rules(models: Sequence[Sequence[str]]) -> dict[str, str]:
    """`prepare.categories` for the first words that several models' first names share, with the rest left unsorted."""
    starts = (re.match(r"[^\W\d_]+\b", names[0].lower()) for names in models if names)
    counts = Counter(start[0] for start in starts if start and start[0] not in {*PACKAGING, UNSORTED})
    rules = {word: rf"^{word}\b" for word, count in counts.most_common() if count >= max(2, len(models) // 50)}
    if rules and not all(matching_category(rules, names) for names in models):
        rules[UNSORTED] = ""
    return rules


def _labels(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name, _ in groupby(filter(None, map(label, parts))))  # "kit.zip/kit" is one folder
