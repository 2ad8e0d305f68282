"""`python -m benchmarks [NAME ...]`, after `make`. With no names, or with `gpu`, it rewrites its table in the docs."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.captions import captions
from benchmarks.docs import publish
from benchmarks.generation import generation, tetrahedra
from benchmarks.gpu import gpu
from benchmarks.timing import cells
from benchmarks.training import recipes, step
from benchmarks.views import views
from taps3d_core.runtime.memory import keep_freed_memory

CPU = {work.__name__: work for work in (generation, captions, views, tetrahedra, step, recipes)}
HEADER = ["Work", "Ours", "Baseline", "Its time", "Ratio", "Target", "Remark"]

if __name__ == "__main__":
    names, rows = sys.argv[1:], [HEADER]
    if unknown := set(names) - {*CPU, "gpu"}:
        sys.exit(f"error: there is no benchmark {', '.join(unknown)}: choose from {', '.join(CPU)} and gpu")
    keep_freed_memory()
    with TemporaryDirectory() as scratch:
        for name in names or CPU:
            for row in (CPU | {"gpu": gpu})[name](Path(scratch)):
                rows.append(cells(row))
                print(*rows[-1], sep=" | ", flush=True)
    if not names or (names == ["gpu"] and torch.cuda.is_available()):
        publish("gpu" if names else "cpu", rows)
