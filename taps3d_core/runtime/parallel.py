"""Work on each object of a collection, shard by shard, here or on a cluster."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from taps3d_core.runtime.cluster import on_cluster
from taps3d_core.runtime.files import Arrays, Memo, pack
from taps3d_core.runtime.pool import counted, run_in_pool
from taps3d_core.runtime.tables import Shards, shard_paths, write_shard

Work = Callable[[str, Arrays], Arrays]


def run_anywhere(work: Callable[..., object], jobs: Sequence[tuple], label: str, threads: bool = False) -> list:
    """As `run_in_pool`, but on the Dask cluster at `TAPS3D_SCHEDULER` if that is set."""
    if address := os.environ.get("TAPS3D_SCHEDULER"):
        return counted(on_cluster(address, work, jobs), len(jobs), label)
    return run_in_pool(work, jobs, label, threads)


def map_shards(
    work: Work, source: Path, out: Path | None, memo: Memo, label: str, threads: bool = False
) -> dict[str, Arrays]:
    """Apply `work(object id, arrays)` to every object under `source`.

    Results go to shards of the same names in `out`, or with none are returned. They are remembered by each object's
    content, so a collection that has grown costs only its new objects.
    """
    jobs = [(work, shard, out and out / shard.name, memo) for shard in shard_paths(source)]
    shards = run_anywhere(_map_shard, jobs, label, threads)
    known = {key: found for keys, _ in shards for key, found in keys.items()}
    memo.keep_only(known)
    print(f"{label}: {len(known) - sum(known.values())} objects done, {sum(known.values())} kept from before")
    return {object_id: arrays for _, records in shards for object_id, arrays in records.items()}


def _map_shard(work: Work, shard: Path, out: Path | None, memo: Memo) -> tuple[dict[str, bool], dict[str, Arrays]]:
    known = {}

    def records() -> Iterator[tuple[str, Arrays]]:
        for object_id, arrays in Shards(shard).items():
            key = object_id + hashlib.sha256(pack(arrays)).hexdigest()
            known[key] = bool((path := memo.path(key)) and path.exists())
            yield object_id, memo(key, partial(work, object_id, arrays))

    if out is None:
        return known, dict(records())
    write_shard(records(), out)
    return known, {}
