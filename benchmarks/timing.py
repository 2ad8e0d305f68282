"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch

SEED = 20_270  # of every input. No setting is tuned on it.


class Row(NamedTuple):
    work: str
    ours: float  # seconds
    baseline: str = ""
    theirs: float | None = None
    target: str = ""
    remark: str = ""


def once(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def median(work: Callable[..., object], jobs: Iterable[tuple]) -> float:
    """The median seconds of a job, after the first has run once more to warm up."""
    jobs = list(jobs)
    once(work, *jobs[0])
    return statistics.median(once(work, *job) for job in jobs)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def cells(row: Row) -> list[str]:
    theirs = ["", ""] if row.theirs is None else [duration(row.theirs), f"{row.theirs / row.ours:.1f}x"]
    return [row.work, duration(row.ours), row.baseline, *theirs, row.target, row.remark]
