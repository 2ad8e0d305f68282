"""Parquet tables, and folders of Parquet shards that hold named arrays an object."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy

from taps3d_core.runtime.files import Arrays, pack, replacing

FORMAT_VERSION = 2
UNSORTED = "object"  # the category of whatever has no other


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table, with the format version in its `attrs`."""
    table = table.reset_index(drop=True)
    table.attrs = {"taps3d_format": FORMAT_VERSION}
    with replacing(path) as partial:
        table.to_parquet(partial, compression="zstd", index=False)


def read_table(path: Path) -> pd.DataFrame:
    table = pd.read_parquet(path)
    if (version := table.attrs.get("taps3d_format", FORMAT_VERSION)) > FORMAT_VERSION:
        raise ValueError(f"{path} has format {version}, but this taps3d reads up to {FORMAT_VERSION}: upgrade taps3d")
    return table


def write_shard(records: Iterable[tuple[str, Arrays]], path: Path) -> None:
    """Stream (object id, arrays) to a file, a row group each so that one object can be read alone."""
    schema = pa.schema({"object_id": pa.string(), "arrays": pa.large_binary()})
    with (
        replacing(path) as partial,
        pq.ParquetWriter(partial, schema, compression="zstd", use_dictionary=False, write_statistics=False) as writer,
    ):
        for object_id, arrays in records:
            writer.write_table(pa.table({"object_id": [object_id], "arrays": [pack(arrays)]}, schema))


def shard_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.parquet"))


class Shards(Mapping[str, Arrays]):
    """Arrays by object id, read on demand from shards or folders of them."""

    def __init__(self, *paths: Path) -> None:
        self._rows = {
            object_id: (shard, row)
            for path in paths
            for shard in (shard_paths(path) if path.is_dir() else [path])
            for row, object_id in enumerate(pq.ParquetFile(shard).read(["object_id"])["object_id"].to_pylist())
        }

    def __getitem__(self, object_id: str) -> Arrays:
        shard, row = self._rows[object_id]
        return safetensors.numpy.load(pq.ParquetFile(shard).read_row_group(row, ["arrays"])["arrays"][0].as_py())

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
