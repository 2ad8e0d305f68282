"""Which objects are for training, validation and test."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from taps3d_core.runtime.seeds import stable_hash

SPLITS = ["train"] * 7 + ["val"] + ["test"] * 2
LEAST = {"train": 2, "test": 1}


def split_of(object_id: str) -> str:
    """7:1:2 by a hash of the id, so that an object keeps its split as the collection grows."""
    return SPLITS[stable_hash("split", object_id) % len(SPLITS)]


def hashed_splits(ids: pd.Series, shapes: pd.Series) -> pd.Series:
    """Objects of one shape all take the split of the shortest id, which is seldom the copy's."""
    return ids.groupby(shapes).transform(lambda copies: split_of(min(sorted(copies), key=len)))


def listed_splits(folder: Path, ids: Sequence[str]) -> dict[str, str]:
    """The split of each object that a train.txt, val.txt or test.txt names, by its id or the end of it."""
    listed: dict[str, str] = {}
    for split in dict.fromkeys(SPLITS):
        for path in sorted(folder.rglob(f"{split}.txt")):
            for name in filter(None, map(str.strip, path.read_text("utf-8-sig", errors="replace").splitlines())):
                if listed.setdefault(name, split) != split:
                    raise ValueError(f"prepare.splits: {name} is listed for both {listed[name]} and {split}")
    found = {name: listed.get(name) or listed.get(PurePosixPath(name).name) for name in ids}
    if "train" not in found.values():
        raise ValueError(f"prepare.splits: no train.txt (UTF-8) in {folder} lists any of the objects, such as {ids[0]}")
    return {name: split for name, split in found.items() if split}


def require_enough(objects: pd.DataFrame) -> None:
    counts = {split: int((objects.split == split).sum()) for split in LEAST}
    if any(counts[split] < least for split, least in LEAST.items()):
        raise ValueError(
            f"{len(objects)} usable meshes are too few: {counts['train']} fell in the train split and "
            f"{counts['test']} in the test split, which need at least {LEAST['train']} and {LEAST['test']}. "
            "About 20 meshes are usually enough, or name the splits yourself in prepare.splits"
        )
