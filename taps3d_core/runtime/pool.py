"""Jobs spread over the machine's cores."""

import os
from collections.abc import Callable, Iterable, Sequence

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm


def run_in_pool(
    work: Callable[..., object],
    jobs: Sequence[tuple],
    label: str | None,
    threads: bool = False,
    most: int | None = None,
) -> list:
    """`work(*job)` for each job in order, from `TAPS3D_WORKERS` workers (or one a core), and at `most` so many."""
    workers = min(int(os.environ.get("TAPS3D_WORKERS") or cpu_count()), most or len(jobs), len(jobs)) or 1
    pool = Parallel(workers, "threading" if threads else "loky", return_as="generator")
    return counted(pool(delayed(work)(*job) for job in jobs), len(jobs), label)


def counted(results: Iterable, count: int, label: str | None) -> list:
    return list(tqdm(results, desc=label, total=count, unit="job", mininterval=1, disable=not label))
