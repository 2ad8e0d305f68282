"""Jobs on a Dask cluster whose workers share the project's disk."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Taken on import, so it describes the code that a long-lived worker really runs.
CODE = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))).hexdigest()


def on_cluster(address: str, work: Callable[..., object], jobs: Sequence[tuple]) -> Iterator:
    """`work(*job)` for each job in order. Dask gives the jobs of a worker that dies to another."""
    if find_spec("distributed") is None:
        raise ValueError("TAPS3D_SCHEDULER needs Dask: install taps3d with its `cluster` extra")
    with import_module("distributed").Client(address, set_as_default=False) as client:
        if not client.nthreads():
            print(f"waiting for a worker to join {address}", flush=True)
        futures = [client.submit(_checked, CODE, Path.cwd(), work, job, pure=False) for job in jobs]
        for future in futures:
            yield future.result()


def _checked(code: str, folder: Path, work: Callable[..., object], job: tuple) -> Any:
    if Path.cwd() != folder:
        raise ValueError(f"a Dask worker runs in {Path.cwd()}: start each in the project's folder, {folder}")
    if code != CODE:
        raise ValueError(f"a Dask worker has other code than {folder}: restart it there with `python -m dask worker`")
    return work(*job)
