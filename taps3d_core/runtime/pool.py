"""Jobs spread over the machine's cores, and how far they have come."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

LOG_SECONDS = 30  # between the lines that stand for a bar in a log file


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
    return list(progress(results, count, label))


def progress[T](items: Iterable[T], total: int, label: str | None, unit: str = "job", done: int = 0) -> Iterator[T]:
    """The items, with a bar on a terminal. Anywhere else, a line now and then and one at the end. No label, no bar."""
    if not label or sys.stderr.isatty():
        yield from tqdm(items, label, total, initial=done, unit=unit, mininterval=1, disable=not label)
        return
    start = said = time.monotonic()
    for count, item in enumerate(items, done + 1):
        yield item
        if (now := time.monotonic()) - said >= LOG_SECONDS or count == total:
            print(tqdm.format_meter(count, total, now - start, 0, label, unit=unit, initial=done), file=sys.stderr)
            said = now
