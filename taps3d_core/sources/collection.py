"""A source read into normalised mesh shards and a table of objects."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.scanner import is_visible
from taps3d_core.runtime.files import NO_MEMO, Arrays, Memo, printable
from taps3d_core.runtime.parallel import run_anywhere
from taps3d_core.runtime.problems import Problem, problem_lines
from taps3d_core.runtime.tables import write_shard
from taps3d_core.sources.entry import Entry
from taps3d_core.sources.formats.read import MeshError
from taps3d_core.sources.listing import Listing, PrepareConfig, list_source
from taps3d_core.sources.rendered import check_pictures
from taps3d_core.sources.splits import hashed_splits, shortage

SHARD_SIZE = 20
COLUMNS = ["object_id", "category", "split", "source", "license", "author", "name"]


@dataclass(frozen=True)
class Collection:
    objects: pd.DataFrame  # of COLUMNS
    truth: pd.DataFrame  # object_id and whatever attributes the source knows
    problems: pd.DataFrame  # source, skipped, cause
    nouns: pd.DataFrame  # category and noun, from the source's taxonomy


def prepare(config: PrepareConfig, out: Path, memo: Memo = NO_MEMO) -> Collection:
    """Write every readable object to shards in `out`. A bad file is listed, and stops nothing."""
    listing = list_source(config)
    jobs = [
        (listing.entries[start : start + SHARD_SIZE], config, out / f"{start // SHARD_SIZE:05d}.parquet", memo)
        for start in range(0, len(listing.entries), SHARD_SIZE)
    ]
    reports = (report for shard in run_anywhere(_prepare_shard, jobs, "prepare") for report in shard)
    rows, truth, problems = [], [], listing.problems
    for entry, report in zip(listing.entries, reports, strict=True):
        if "error" in report:
            problems.append((entry.source, True, report["error"]))
            continue
        rows.append(_row(entry, report))
        truth.append({"object_id": entry.object_id} | report["truth"])
        problems += [(entry.source, False, warning) for warning in report["warnings"]]
    if not rows:
        raise _nothing_usable(config, problems)
    objects = _split(rows, config)
    straddling = objects.groupby("shape").split.transform("nunique") > 1
    problems += [
        (source, False, "the lists put the same shape in another split") for source in objects.source[straddling]
    ]
    return Collection(
        objects[COLUMNS],
        pd.DataFrame(truth),
        pd.DataFrame(problems, columns=["source", "skipped", "cause"]).astype({"skipped": bool}),
        pd.DataFrame(
            [(name, noun) for name, nouns in listing.nouns.items() for noun in nouns], columns=["category", "noun"]
        ),
    )


def require_trainable(listing: Listing, config: PrepareConfig) -> None:
    """Raise ValueError if the source has too few distinct meshes to train on. It reads only until it knows."""
    turns: Counter[tuple[str, str | None]] = Counter()
    rounds = defaultdict(list)  # each doubles the objects read of every category and listed split
    for entry in listing.entries:
        rounds[turns[entry.category, entry.split].bit_length()].append(entry)
        turns[entry.category, entry.split] += 1
    rows, problems = [], listing.problems
    for entries in rounds.values():
        for entry in entries:
            if "error" in (report := json.loads(_read(entry, config)["report"].tobytes())):
                problems.append((entry.source, True, report["error"]))
            else:
                rows.append(_row(entry, report))
        if rows and not (lack := shortage(_split(rows, config), config.hold_out)):
            return
    if not rows:
        raise _nothing_usable(config, problems)
    raise ValueError("\n".join([str(lack), *problem_lines(problems)]))


def _row(entry: Entry, report: dict) -> dict:
    return {name: getattr(entry, name) for name in COLUMNS} | {"shape": report["shape"]}


def _split(rows: list[dict], config: PrepareConfig) -> pd.DataFrame:
    objects = pd.DataFrame(rows).astype("str")
    if config.splits:
        return objects
    return objects.assign(split=hashed_splits(objects) if config.hold_out else "train")


def _nothing_usable(config: PrepareConfig, problems: list[Problem]) -> ValueError:
    return ValueError("\n".join([f"{config.source} has no usable meshes", *problem_lines(problems)]))


def shape_key(mesh: Mesh) -> str:
    """The same for copies of a normalised mesh, whatever their paint and the order of their vertices and faces."""
    corners = np.rint(mesh.vertices * 256).astype(np.int64) @ [1, 1 << 10, 1 << 20]
    return hashlib.sha256(np.unique(corners).tobytes()).hexdigest()


def placement(normalised: Mesh, loaded: Mesh, turn: np.ndarray) -> np.ndarray:
    """The affine map [3, 4] that takes a normalised mesh back to its source's own units, axes and pivot."""
    scale = np.ptp(loaded.bounds, axis=0).max() / np.ptp(normalised.bounds, axis=0).max()
    return turn.T @ np.column_stack([scale * np.eye(3), loaded.bounds.mean(0)])


def _prepare_shard(entries: list[Entry], config: PrepareConfig, out: Path, memo: Memo) -> list[dict]:
    reports = []

    def meshes() -> Iterator[tuple[str, Arrays]]:
        for entry in entries:
            arrays = memo(entry.object_id, partial(_read, entry, config))
            reports.append(json.loads(arrays.pop("report").tobytes()))
            if "error" not in reports[-1]:
                yield entry.object_id, arrays

    write_shard(meshes(), out)
    return reports


def _read(entry: Entry, config: PrepareConfig) -> Arrays:
    """An object's mesh, if it has one, and a `report` in JSON."""
    try:
        loaded, arrays, shape = entry.load(), {}, entry.object_id
        if loaded.mesh is not None:
            mesh = loaded.mesh.normalized(config.longest_side)
            if not is_visible(mesh, 48):
                raise MeshError("the mesh is too thin, or its parts too far apart, to be seen from any side")
            arrays, shape = mesh.to_arrays() | {"placement": placement(mesh, loaded.mesh, loaded.turn)}, shape_key(mesh)
        if loaded.original:
            arrays["original"] = np.frombuffer(json.dumps(loaded.original).encode(), np.uint8)
        if config.renders:
            check_pictures(Path(config.renders), entry.object_id)
        report: dict = {"shape": shape, "truth": loaded.truth, "warnings": list(map(printable, loaded.warnings))}
    except ValueError as error:
        arrays, report = {}, {"error": printable(str(error))}
    return arrays | {"report": np.frombuffer(json.dumps(report).encode(), np.uint8)}
