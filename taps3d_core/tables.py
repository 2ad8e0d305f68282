"""Parquet tables, and folders of Parquet shards that hold named arrays an object."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy

FORMAT_VERSION = 1
Arrays = dict[str, np.ndarray]


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table, with the format version in its `attrs`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    table = table.reset_index(drop=True)
    table.attrs = {"taps3d_format": FORMAT_VERSION}
    table.to_parquet(path, compression="zstd", index=False)


def read_table(path: Path) -> pd.DataFrame:
    table = pd.read_parquet(path)
    if (version := table.attrs.get("taps3d_format", FORMAT_VERSION)) > FORMAT_VERSION:
        raise ValueError(f"{path} has format {version}, but this taps3d reads up to {FORMAT_VERSION}: upgrade taps3d")
    return table


def write_shard(records: Iterable[tuple[str, Arrays]], path: Path) -> None:
    """Stream (object id, arrays) to a file, a row group each so that one object can be read alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    schema = pa.schema({"object_id": pa.string(), "arrays": pa.large_binary()})
    with pq.ParquetWriter(path, schema, compression="zstd", use_dictionary=False, write_statistics=False) as writer:
        for object_id, arrays in records:
            blob = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
            writer.write_table(pa.table({"object_id": [object_id], "arrays": [blob]}, schema))


def shard_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.parquet"))


class Shards(Mapping[str, Arrays]):
    """Arrays by object id, read on demand from one shard or a folder of them."""

    def __init__(self, path: Path) -> None:
        self._rows = {
            object_id: (shard, row)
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

    def table(self, *names: str) -> pd.DataFrame:
        """`object_id`, and a column for each named array."""
        rows = [(object_id, *(arrays[name] for name in names)) for object_id, arrays in self.items()]
        return pd.DataFrame(rows, columns=["object_id", *names])
