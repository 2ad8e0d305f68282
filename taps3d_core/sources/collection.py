"""A source read into normalised mesh shards and a table of objects."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from taps3d_core.builtin import catalog
from taps3d_core.config import Config
from taps3d_core.geometry.read import READERS, MeshError
from taps3d_core.parallel import run_in_pool
from taps3d_core.seeds import stable_hash
from taps3d_core.sources.entry import Entry, Loaded, pose
from taps3d_core.sources.folder import folder_entries
from taps3d_core.sources.sweethome import library_entries
from taps3d_core.tables import Arrays, write_shard

BUILTIN = "taps3d_core/builtin"  # a path like any other source, so that DVC can depend on it
SHARD_SIZE = 20
SPLITS = ["train"] * 7 + ["val"] + ["test"] * 2
Axis = Annotated[str, Field(pattern="^[+-][xyz]$")]


class PrepareConfig(Config):
    source: str
    per_category: PositiveInt
    categories: dict[str, str]
    up: Axis
    front: Axis
    max_texture: PositiveInt
    seed: NonNegativeInt


@dataclass(frozen=True)
class Collection:
    objects: pd.DataFrame  # object_id, category, split, source, license, author
    truth: pd.DataFrame  # object_id and whatever attributes the source knows
    problems: pd.DataFrame  # source, skipped, cause


def split_of(object_id: str) -> str:
    """7:1:2 by a hash of the id, so that an object keeps its split as the collection grows."""
    return SPLITS[stable_hash("split", object_id) % len(SPLITS)]


def list_entries(config: PrepareConfig) -> list[Entry]:
    source = Path(config.source)
    if source == Path(BUILTIN):
        return [
            Entry(f"{category}-{index:05d}", category, BUILTIN, partial(_build, category, index, config.seed))
            for index in range(config.per_category)
            for category in catalog.BUILDERS
        ]
    if not source.exists():
        raise ValueError(f"{source} does not exist")
    libraries = sorted(source.rglob("*.sh3f")) if source.is_dir() else [source]
    entries = [entry for path in libraries for entry in library_entries(path, config.categories, config.max_texture)]
    if source.is_dir():
        entries += folder_entries(source, pose(config.up, config.front), config.max_texture)
    if not entries:
        raise ValueError(f"{source} holds no meshes ({', '.join(READERS)}, or matching models in .sh3f libraries)")
    return list({entry.object_id: entry for entry in entries}.values())


def prepare(config: PrepareConfig, out: Path) -> Collection:
    """Write every readable object to shards in `out`. A bad file is listed, and stops nothing."""
    entries = list_entries(config)
    starts = range(0, len(entries), SHARD_SIZE)
    jobs = [(entries[start : start + SHARD_SIZE], out / f"{index:05d}.parquet") for index, start in enumerate(starts)]
    shards = list(run_in_pool(_prepare_shard, jobs, "prepare"))
    objects, truth, problems = ([row for shard in shards for row in shard[table]] for table in range(3))
    if not any(row["split"] == "train" for row in objects):
        causes = "".join(f"\n  {source}: {cause}" for source, _, cause in problems[:5])
        raise ValueError(f"{config.source} has {len(objects)} usable meshes, and none is in the train split{causes}")
    return Collection(
        pd.DataFrame(objects).astype("str"),
        pd.DataFrame(truth),
        pd.DataFrame(problems, columns=["source", "skipped", "cause"]),
    )


def _build(category: str, index: int, seed: int) -> Loaded:
    mesh, truth = catalog.build(category, index, seed)
    return Loaded(mesh, truth=truth)


def _prepare_shard(entries: list[Entry], out: Path) -> tuple[list[dict], list[dict], list[tuple]]:
    objects, truth, problems = [], [], []

    def meshes() -> Iterator[tuple[str, Arrays]]:
        for entry in entries:
            try:
                loaded = entry.load()
            except MeshError as error:
                problems.append((entry.source, True, str(error)))
                continue
            names = {"object_id": entry.object_id, "category": entry.category, "split": split_of(entry.object_id)}
            objects.append(names | {"source": entry.source, "license": entry.license, "author": entry.author})
            truth.append({"object_id": entry.object_id} | loaded.truth)
            problems.extend((entry.source, False, warning) for warning in loaded.warnings)
            yield entry.object_id, loaded.mesh.normalized().to_arrays()

    write_shard(meshes(), out)
    return objects, truth, problems
