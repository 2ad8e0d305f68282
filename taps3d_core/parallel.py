"""Work spread over the machine's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from taps3d_core.tables import Arrays, Shards, shard_paths, write_shard


def run_in_pool(work: Callable[..., object], jobs: Sequence[tuple], label: str, threads: bool = False) -> Iterator:
    """Yield `work(*job)` for each job in order, from `TAPS3D_WORKERS` workers (by default, one a core)."""
    workers = min(int(os.environ.get("TAPS3D_WORKERS") or cpu_count()), max(len(jobs), 1))
    results = Parallel(workers, "threading" if threads else "loky", return_as="generator")(
        delayed(work)(*job) for job in jobs
    )
    yield from tqdm(results, desc=label, total=len(jobs), unit="job", mininterval=1)


def map_shards(work: Callable[[str, Arrays], Arrays], source: Path, out: Path, label: str) -> None:
    """Apply `work(object id, arrays)` to every object under `source`, writing shards of the same names to `out`."""
    list(run_in_pool(_map_shard, [(work, shard, out / shard.name) for shard in shard_paths(source)], label))


def _map_shard(work: Callable[[str, Arrays], Arrays], shard: Path, out: Path) -> None:
    write_shard(((object_id, work(object_id, arrays)) for object_id, arrays in Shards(shard).items()), out)
