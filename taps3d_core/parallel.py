"""Work spread over the machine's cores."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from taps3d_core.files import Arrays, Memo, pack
from taps3d_core.tables import Shards, shard_paths, write_shard

Work = Callable[[str, Arrays], Arrays]


def run_in_pool(work: Callable[..., object], jobs: Sequence[tuple], label: str | None, threads: bool = False) -> list:
    """`work(*job)` for each job in order, from `TAPS3D_WORKERS` workers (by default, one a core)."""
    workers = min(int(os.environ.get("TAPS3D_WORKERS") or cpu_count()), max(len(jobs), 1))
    results = Parallel(workers, "threading" if threads else "loky", return_as="generator")(
        delayed(work)(*job) for job in jobs
    )
    return list(tqdm(results, desc=label, total=len(jobs), unit="job", mininterval=1, disable=not label))


def map_shards(work: Work, source: Path, out: Path, memo: Memo, label: str, threads: bool = False) -> None:
    """Apply `work(object id, arrays)` to every object under `source`, writing shards of the same names to `out`.

    Results are remembered by each object's content, so a collection that has grown costs only its new objects.
    """
    jobs = [(work, shard, out / shard.name, memo) for shard in shard_paths(source)]
    known = {key: found for shard in run_in_pool(_map_shard, jobs, label, threads) for key, found in shard.items()}
    memo.keep_only(known)
    print(f"{label}: {len(known) - sum(known.values())} objects done, {sum(known.values())} kept from before")


def _map_shard(work: Work, shard: Path, out: Path, memo: Memo) -> dict[str, bool]:
    known = {}

    def records() -> Iterator[tuple[str, Arrays]]:
        for object_id, arrays in Shards(shard).items():
            key = object_id + hashlib.sha256(pack(arrays)).hexdigest()
            known[key] = bool((path := memo.path(key)) and path.exists())
            yield object_id, memo(key, partial(work, object_id, arrays))

    write_shard(records(), out)
    return known
