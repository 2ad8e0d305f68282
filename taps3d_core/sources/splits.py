"""Which objects are for training, validation and test."""

from collections import defaultdict
from collections.abc import Container, Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from taps3d_core.runtime.files import read_lines
from taps3d_core.runtime.seeds import stable_hash

SPLITS = ["train"] * 7 + ["val"] + ["test"] * 2
LEAST = {"train": 2, "test": 1}


def split_of(object_id: str) -> str:
    """7:1:2 by a hash of the id, so that an object keeps its split as the collection grows."""
    return SPLITS[stable_hash("split", object_id) % len(SPLITS)]


def hashed_splits(objects: pd.DataFrame) -> pd.Series:
    """The split of each object, given its `object_id`, `category` and `shape`.

    Objects of one shape all take the split of the shortest id, which is seldom the copy's. Where the hash leaves a
    category with nothing to train on, or a split with too little, as few shapes as will do are moved.
    """
    ids = objects.groupby("shape").object_id.agg(lambda copies: min(sorted(copies), key=len))
    splits = {shape: split_of(ids[shape]) for shape in sorted(ids.index, key=lambda shape: stable_hash(ids[shape]))}
    categories = sorted(objects.groupby("category")["shape"].agg(set), key=len, reverse=True)

    def within(split: str, among: Container[str] = splits) -> list[str]:
        return [shape for shape in splits if splits[shape] == split and shape in among]

    for shapes in categories:
        if not within("train", shapes):
            splits[[*within("val", shapes), *within("test", shapes)][0]] = "train"
    spare = [*within("val"), *within("test")[LEAST["test"] :]]
    splits |= dict.fromkeys(spare[: max(LEAST["train"] - len(within("train")), 0)], "train")
    if not within("test"):
        needed = {within("train", shapes)[0] for shapes in categories}
        spare = [shape for shapes in categories for shape in within("train", shapes) if shape not in needed]
        candidates = within("val") + (spare if len(within("train")) > LEAST["train"] else [])
        splits |= dict.fromkeys(candidates[:1], "test")
    return objects["shape"].map(splits)


def listed_splits(folder: Path, ids: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The split of each object that a train.txt, val.txt or test.txt names, and the lines that name no object.

    A line is an object's id or the end of it, with or without the file's suffix.
    """
    if not folder.is_dir():
        raise ValueError(f"prepare.splits: {folder} is not a folder")
    named = defaultdict(list)
    for object_id in ids:
        for spelling in {PurePosixPath(object_id), PurePosixPath(object_id).with_suffix("")}:
            for start in range(len(spelling.parts)):
                named["/".join(spelling.parts[start:])].append(object_id)
    found: dict[str, str] = {}
    exact, unknown = set(ids), []
    for split in dict.fromkeys(SPLITS):
        for path in sorted(folder.rglob(f"{split}.txt")):
            for number, line in read_lines(path).items():
                name = line.replace("\\", "/").removeprefix("./")
                if name not in named:
                    unknown.append(f"{path}, line {number}: {line}")
                for object_id in [name] if name in exact else named.get(name, []):
                    if found.setdefault(object_id, split) != split:
                        raise ValueError(f"prepare.splits: {line} is listed for both {found[object_id]} and {split}")
    if "train" not in found.values():
        raise ValueError(f"prepare.splits: no train.txt in {folder} lists any of the objects, such as {ids[0]}")
    return found, unknown


def shortage(objects: pd.DataFrame, hold_out: bool = True) -> str | None:
    """What is missing, unless there is something to train on in every category and, with `hold_out`, to test on.

    Objects that have one `shape`, where that column is given, count once.
    """
    distinct = objects.drop_duplicates(["shape", "split"]) if "shape" in objects else objects
    train, test = (int((distinct.split == split).sum()) for split in ("train", "test"))
    if train < LEAST["train"] or (hold_out and test < LEAST["test"]):
        needs = f"the train split has {train} distinct shapes and needs at least {LEAST['train']}"
        if hold_out:
            needs += f", and the test split has {test} and needs {LEAST['test']}"
        return f"{len(objects)} usable meshes are too few: {needs}. About 20 meshes of a kind make a useful model"
    if untrained := sorted(set(objects.category) - set(objects.category[objects.split == "train"])):
        return f"prepare.splits: no train.txt lists a usable mesh of {', '.join(untrained)}"
    return None


def require_enough(objects: pd.DataFrame) -> None:
    """Raise ValueError unless there is enough to train on."""
    if lack := shortage(objects, hold_out=False):
        raise ValueError(lack)
